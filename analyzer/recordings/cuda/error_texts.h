// What CUDA's error numbers mean.
#pragma once

#include <cstdint>
#include <string_view>

namespace cutriage::analyzer {

// The words of cudaGetErrorString, or nothing for a number that is not known.
// `runtime_version` is like CUDART_VERSION, or 0 for the driver.
std::string_view cuda_error_text(int error, std::uint32_t runtime_version);

}  // namespace cutriage::analyzer
