// An arm of the experiment: one variant of the command.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/edit/change.h"

namespace cutriage::analyzer {
struct ExperimentRule;
}

namespace cutriage::confirm {

// As for `run`, this variable stands for --gpu-core.
inline constexpr const char* gpu_core_variable = "CUTRIAGE_GPU_CORE";

// The most that a locating run can show of a kernel's fault.
enum class Shows : std::uint8_t { nothing, kernel, launch, source };

struct Arm {
  std::string name;  // what it changes; no two are alike
  std::string suspect;
  std::vector<analyzer::Change> changes;
  const analyzer::ExperimentRule* rule = nullptr;  // none for --try, or for a joint arm
  std::string summary;                             // of the diagnosis, if this is confirmed
  std::vector<std::string> ignored_frames;         // patterns
  bool without_injector = false;
  bool with_nan_probe = false;
  bool is_fallback = false;
  bool locates = false;
  Shows shows = Shows::nothing;
  std::vector<std::string> members;  // the arms whose changes a joint one makes together
  std::uint64_t batch_size = 0;      // 0 if it is the command's own
  double part_of_share = 1;          // that it may use, of the chance of a false confirmation
};

inline analyzer::Invocation variant_of(const Arm& arm, analyzer::Invocation invocation) {
  for (const analyzer::Change& change : arm.changes) analyzer::apply_change(change, invocation);
  return invocation;
}

}  // namespace cutriage::confirm
