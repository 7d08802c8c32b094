// Finds CUDA's own functions, past our hooks. The look-ups keep errno, and keep the library that
// has the function from being unloaded, so the result stays valid.
#pragma once

#include "injector/cuda/invocation.h"

namespace cutriage::injector::cuda {

void count_modules_at_start();

// The definition that the caller of an export would have reached without us, or null.
void* bind_function(const Route& route, const char* name);
// Null until that has been called for the route's caller.
void* bound_function(const Route& route);

inline void* real_function(const Route& route, const char* name) {
  void* known = bound_function(route);
  return known != nullptr ? known : bind_function(route, name);
}

// The function `name` of a loaded library that has `library` in its path, or null.
void* find_loaded_function(const char* library, const char* name);

}  // namespace cutriage::injector::cuda
