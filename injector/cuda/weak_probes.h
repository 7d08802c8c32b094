#pragma once

namespace cutriage::injector::cuda {

// A program may ask whether CUDA is there through a weak reference, and the loader binds that to
// our unversioned hook. Where CUDA is not there, this makes each such reference null again, in the
// module that holds `address`, or with none in all modules. Only for a constructor, where the
// loader's locks are ours.
void undo_weak_probes(const void* address = nullptr);

}  // namespace cutriage::injector::cuda
