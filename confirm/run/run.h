// What is kept of one run of the command.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analyzer/model/experiment.h"
#include "confirm/run/kernel_fault.h"

namespace cutriage::confirm {

// How far a run came. The first three are those of the process that came furthest, so that more
// ranks are not more progress.
struct Progress {
  std::uint64_t launches = 0;
  std::uint64_t waits = 0;  // for the GPU, after some work
  std::uint64_t calls = 0;  // into CUDA, other than polls
  std::uint64_t lines = 0;  // of output that show a new step
};

struct FailureFrame {
  std::string name;
  std::string origin;  // "kind function module"
  bool python = false;
};

// What was observed of a failure, without anything that differs from run to run.
struct Failure {
  std::string error;                  // such as the signal or the exception's type
  std::vector<FailureFrame> frames;   // those that tell something, innermost first
  std::vector<std::string> messages;  // its last words, without numbers
};

enum class Ending : std::uint8_t {
  failed,
  completed,
  went_far,     // stopped, well past where the command fails
  ended_early,  // with 0, but well before that
  hid_crash,    // with 0, but a process had crashed
  timed_out,
  stalled,
  kept_growing,  // stopped far past where the command fails, with its GPU memory still growing
};

// The name of the arm that runs the command as it is.
inline const std::string baseline;

struct Run {
  std::string arm;
  // The chances of the arms that this one was drawn from. Empty if it was chosen on purpose.
  std::map<std::string, int> tickets;
  Ending ending = Ending::completed;
  Progress progress;
  double seconds = 0;
  std::string folder;            // of its recording, below that of all the runs
  std::uint64_t batch_size = 0;  // 0 if it is the command's own

  // Only for a run that failed:
  Failure failure;
  Failure unrecorded;  // as it looks without the injector's evidence
  std::string summary;
  std::string place;   // the innermost line of source that is known
  std::string undone;  // how the change did not take effect, if so
  KernelFault kernel_fault;

  // Only with the NaN probe:
  analyzer::FirstNan first_nan;  // with no operation if it found none
  std::vector<std::string> probe_notes;
};

inline bool has_survived(const Run& run) {
  return run.ending == Ending::completed || run.ending == Ending::went_far;
}

}  // namespace cutriage::confirm
