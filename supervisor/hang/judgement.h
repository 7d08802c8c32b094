// Whether a job that has done nothing but chores is hung. Nothing here looks at a process.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "lib/recording/store/job_snapshots.h"
#include "supervisor/hang/quiet_time.h"
#include "supervisor/hang/spin_watch.h"

namespace cutriage::supervisor::hang {

struct Judgement {
  enum Kind : std::uint8_t { hung, in_doubt, working };  // the last that any thread shows holds
  Kind kind = hung;
  // A clause. In doubt, what may be work. For a hang, what was not taken for work, if anything.
  std::string reason;
};

// The text of a frame's Python file, or nothing. The pid is the process's.
using SourceReader = std::function<std::string(pid_t, const recording::Frame&)>;

// `sees_whole_job` is false if the job may be waiting for a node that we do not hear from.
Judgement judge(const QuietTime& quiet, const recording::JobSnapshots& snapshots,
                const UnseenThreads& unseen, bool sees_whole_job, const SourceReader& read_source);

}  // namespace cutriage::supervisor::hang
