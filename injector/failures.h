// Records a call that failed, with its stack, in a process that goes on.
#pragma once

#include <cstdint>
#include <string_view>

#include "lib/recording/format/process_format.h"

namespace cutriage::injector {

struct FailedCall {
  std::string_view function;
  std::uint64_t bytes = 0;
  int error = 0;
  std::uint32_t runtime_version = 0;
  const void* caller = nullptr;  // the hook's return address
};

using FailureLogOfFile = recording::layout::FailureLog recording::layout::ProcessFile::*;

// Null if it was not recorded. Keeps errno, and calls no allocator of the job's.
recording::layout::Failure* record_failure(FailureLogOfFile log, const FailedCall& call);

}  // namespace cutriage::injector
