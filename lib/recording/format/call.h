// A recorded CUDA call, as readers decode it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cutriage::recording {

struct Call {
  int tid = 0;
  std::uint64_t time_ns = 0;
  std::string function;
  std::vector<std::pair<std::string, std::uint64_t>> arguments;
  std::optional<int> result;  // none while in flight
  std::string kernel;         // mangled; of a launch, if it is known
};

}  // namespace cutriage::recording
