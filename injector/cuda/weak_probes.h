#pragma once

namespace cutriage::injector::cuda {

// A program may ask whether CUDA is there through a weak reference, and the loader binds that to
// our hook for unversioned runtimes. Where no runtime is loaded, this makes each such reference
// null again, in the modules that are loaded by now.
void undo_weak_probes();

}  // namespace cutriage::injector::cuda
