// One recorded process of a run folder, and the builder of its events.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "analyzer/model/evidence.h"
#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/process_stacks.h"

namespace cutriage::analyzer {

struct RecordedProcess {
  recording::Process process;
  recording::ProcessStacks stacks;
  std::string source;
};

Origin origin_of(const recording::Process& process);
// The process neither exited nor crashed: it was killed, or is still running.
bool is_cut_short(const recording::Process& process);
// Empty if the process did not have that environment variable.
std::string variable_of(const recording::Process& process, const char* name);
// Negative if `late_ns` is the earlier time.
double seconds_between(std::uint64_t early_ns, std::uint64_t late_ns);
Stack stack_of(const std::vector<recording::Frame>& frames);
// Empty if there is no stack of that number.
Stack stack_numbered(const std::vector<recording::NumberedStack>& stacks, std::uint64_t number);

struct TimedEvent {
  std::uint64_t time_ns;
  Event event;
};

// References to its events stay valid as more are added.
using TimedEvents = std::deque<TimedEvent>;

// Adds the events of one process to those of the job.
class ProcessEvents {
 public:
  // `job_end_ns` stands in for the end of a process that did not record its own; 0 if that is not
  // known either.
  ProcessEvents(const RecordedProcess& recorded, std::uint64_t job_end_ns, TimedEvents& events);

  [[nodiscard]] const recording::Process& process() const { return recorded_->process; }
  [[nodiscard]] const recording::ProcessStacks& stacks() const { return recorded_->stacks; }
  [[nodiscard]] std::uint64_t end_ns() const { return end_ns_; }

  // `text`, unless empty, is the event's quote.
  Event& add(const char* kind, std::uint64_t time_ns, const std::string& text);
  Event& add_failure(const char* kind, const recording::Failure& failure,
                     const std::string& outcome,
                     const std::vector<recording::NumberedStack>& stacks);

 private:
  const RecordedProcess* recorded_;
  std::uint64_t end_ns_;
  TimedEvents* events_;
};

}  // namespace cutriage::analyzer
