// Keeps our hooks from making CUDA look present to a program that tests a weak reference.
#pragma once

namespace cutriage::injector::cuda {

// The loader binds a weak reference to our unversioned hook. If CUDA is absent, this makes it null
// again, in the module that holds `address` or else in all modules. Call only from a constructor,
// where this thread holds the loader's locks.
void undo_weak_probes(const void* address = nullptr);

}  // namespace cutriage::injector::cuda
