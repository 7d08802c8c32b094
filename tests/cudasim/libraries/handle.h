// What the stand-ins for cuBLAS, cuDNN and NCCL share: handles, and the launch of a named kernel.
#pragma once

#include <string>

struct CUstream_st;

#pragma GCC visibility push(hidden)
namespace cudasim {

// Also of a descriptor that a table creates.
struct [[gnu::visibility("default")]] Handle {
  CUstream_st* stream = nullptr;
  unsigned long long memory = 0;
};

// Like the real ones it takes device memory, outside any framework's pool. Null if there is none.
Handle* create_handle();
void destroy_handle(Handle* handle);

// The kernel's handle comes from enumerating a library, so no call has its name.
bool launch(const std::string& kernel, CUstream_st* stream);

}  // namespace cudasim
#pragma GCC visibility pop
