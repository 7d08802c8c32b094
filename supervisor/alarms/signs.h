// Cheap signs that a job may have met trouble. Only a job that shows one is analyzed, so a sign may
// be false, but trouble that leaves no sign is missed.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "lib/recording/store/run_summary.h"

namespace cutriage::supervisor {

// A set of the kinds of analyzer::Alarm.
using Kinds = unsigned;

namespace kind {
inline constexpr Kinds crash = 1;
inline constexpr Kinds oom = 2;
inline constexpr Kinds nan = 4;
inline constexpr Kinds stop = 8;
inline constexpr Kinds all = crash | oom | nan | stop;
}  // namespace kind

// 0 for any other word.
Kinds kind_named(std::string_view name);
// Of the first in the set.
std::string_view name_of_kind(Kinds kinds);

Kinds signs_in_output(std::string_view text, Kinds wanted);
Kinds signs_in_signals(const recording::RunSummary& run);

// Each number changes with every new sign in the job's process files, and is 0 while there is none.
struct RecordedSigns {
  std::uint64_t crashes = 0;
  std::uint64_t ooms = 0;

  [[nodiscard]] Kinds since(const RecordedSigns& earlier) const {
    return (crashes != earlier.crashes ? kind::crash : 0) | (ooms != earlier.ooms ? kind::oom : 0);
  }
};

// A pool that is refused GPU memory frees its cache and asks again, and gets `time_to_retry` for
// it.
RecordedSigns signs_in_processes(const std::filesystem::path& folder,
                                 std::chrono::nanoseconds time_to_retry);

}  // namespace cutriage::supervisor
