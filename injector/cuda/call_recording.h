// Writes CUDA calls into the calling thread's ring.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "recording/process_format.h"

namespace cutriage::injector::cuda {

struct Function {
  std::uint32_t index;  // of its row in the table
  const char* name;
  std::string_view signature;
  int size_argument;  // or -1
};

void start_call_recording();
void forget_ring();

// Writes the entry, so that the call shows as in flight. Null if this thread does not record.
recording::layout::Call* begin_call(const Function& function,
                                    const std::array<std::uint64_t, 6>& arguments);

void end_call(recording::layout::Call& call, const Function& function, int result,
              std::uint32_t runtime_version, const void* caller);

}  // namespace cutriage::injector::cuda
