// Snapshots for `cutriage dump`. The supervisor takes them if Yama lets nobody else trace the job.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "lib/os/files.h"
#include "lib/recording/store/job_snapshots.h"
#include "supervisor/launch/job_processes.h"

namespace cutriage::supervisor {

struct Dump {
  recording::JobSnapshots snapshots;
  std::vector<std::string> process_files;  // of the processes that have the injector
};

// Of a process and its descendants. Throws if there is no such process, or it cannot be traced.
// With `may_stop`, a running thread that cannot be sampled is stopped for a moment.
Dump dump_process(pid_t pid, bool may_stop);

class DumpService {
 public:
  // `socket_name` is that of the crash service.
  explicit DumpService(const std::string& socket_name);

  // -1 while a dump is being taken: the next one waits its turn.
  [[nodiscard]] int descriptor() const { return server_ == 0 ? listener_.get() : -1; }
  void accept_request(const JobProcesses& job);
  void child_ended(pid_t child) {
    if (child == server_) server_ = 0;
  }
  void finish();

 private:
  os::Descriptor listener_;
  pid_t server_ = 0;
};

}  // namespace cutriage::supervisor
