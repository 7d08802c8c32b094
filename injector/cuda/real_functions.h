// Finds CUDA's own functions, past our hooks. Both keep errno, and keep the library that has the
// function from being unloaded, so the result stays valid.
#pragma once

namespace cutriage::injector::cuda {

// The definition that `caller` would have reached without us, or null. `version` is the symbol
// version that it asked for, or null for none.
void* find_real_function(const char* name, const char* version, const void* caller);

// In a library that is loaded and has `library` in its path, or null.
void* find_loaded_function(const char* library, const char* name);

}  // namespace cutriage::injector::cuda
