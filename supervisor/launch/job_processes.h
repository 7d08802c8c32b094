// Which processes are the job's. Its orphans are adopted as they would be without us, by init or by
// a subreaper above the supervisor, so descent alone does not tell.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace cutriage::supervisor {

// Pids with their start times, since a pid may be reused.
using StartedProcesses = std::map<pid_t, std::uint64_t>;

class JobProcesses {
 public:
  // `socket_name` is that of the crash service, which the job has in its environment.
  JobProcesses(pid_t supervisor, std::string socket_name);

  // A copy that also recognizes an orphan by its process file in `job_folder`.
  [[nodiscard]] JobProcesses recording_in(std::string job_folder) const {
    JobProcesses copy = *this;
    copy.folder_ = std::move(job_folder);
    return copy;
  }

  // Children that the supervisor inherited across exec, such as a logger, are not the job's. Call
  // it before the job starts.
  void leave_out_present_children();

  [[nodiscard]] pid_t supervisor() const { return supervisor_; }
  [[nodiscard]] const std::string& socket_name() const { return socket_name_; }

  // Whether `pid` is the command, one of the job's orphans, or a helper of the supervisor's.
  [[nodiscard]] bool is_root(pid_t pid) const;
  // Whether `pid` is a root or descends from a root.
  [[nodiscard]] bool includes(pid_t pid) const;

  // The live processes, largest first, without cutriage's own. Once listed, they stay the job's.
  std::vector<pid_t> list();
  [[nodiscard]] const StartedProcesses& listed() const { return listed_; }
  // Takes a process that another copy has listed. An orphan may show no other sign of the job.
  void add_listed(pid_t pid, std::uint64_t started) { listed_[pid] = started; }

 private:
  pid_t supervisor_;
  std::uint64_t started_;
  std::string socket_name_;
  std::string folder_;
  std::set<pid_t> reapers_;
  StartedProcesses left_out_;
  StartedProcesses listed_;
};

// The live descendants of `ancestor`, largest first, without cutriage's own.
std::vector<pid_t> processes_under(pid_t ancestor);

}  // namespace cutriage::supervisor
