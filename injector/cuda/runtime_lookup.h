#pragma once

namespace cutriage::injector::cuda {

// The definition that `caller` would have reached without us, or null. `version` is the symbol
// version that it asked for, or null for none. The library that has it is kept from being unloaded,
// so the result stays valid. Keeps errno.
void* find_runtime_function(const char* name, const char* version, const void* caller);

}  // namespace cutriage::injector::cuda
