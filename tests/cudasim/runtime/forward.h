// A function of the runtime that only passes its arguments on to the driver.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#pragma GCC visibility push(hidden)
namespace cudasim {

struct Forward {
  const char* own_name;
  const char* name = nullptr;  // in the driver; by default cuName for cudaName
  int version = 0;             // to ask for; by default the runtime's
  std::atomic<void*> function = nullptr;

  int operator()(const std::array<std::uintptr_t, 11>& words);
};

}  // namespace cudasim
#pragma GCC visibility pop
