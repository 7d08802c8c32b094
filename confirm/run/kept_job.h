// A supervised job that leaves no process behind, even if this one is killed.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <string>

#include "lib/os/files.h"
#include "supervisor/supervise.h"

namespace cutriage::confirm {

// Holds back Ctrl-C, SIGTERM and SIGHUP, so that they end the inquiry rather than the process.
class Interruptions {
 public:
  Interruptions();
  Interruptions(const Interruptions&) = delete;
  Interruptions& operator=(const Interruptions&) = delete;
  ~Interruptions();

  [[nodiscard]] int descriptor() const { return signals_.get(); }
  [[nodiscard]] bool has_come() const;
  void restore() const;

 private:
  sigset_t before_{};
  os::Descriptor signals_;
};

// A keeper process stands between us and the supervisor. The job's orphans become its children, so
// it finds them whatever group or session they have moved to, and has no others.
class KeptJob {
 public:
  struct Streams {
    std::filesystem::path output;
    std::filesystem::path errors;
  };

  // The job reads nothing, and has no terminal.
  KeptJob(const supervisor::Job& job, const std::map<std::string, std::string>& environment,
          const Streams& streams, const Interruptions& interruptions);
  KeptJob(const KeptJob&) = delete;
  KeptJob& operator=(const KeptJob&) = delete;
  ~KeptJob();

  // Readable once all of the job has ended.
  [[nodiscard]] int descriptor() const { return line_.get(); }

  struct End {
    int status = 0;             // the supervisor's, as wait gives it
    bool left_nothing = false;  // a process that is stuck in a driver cannot be killed
  };
  // Ends what is still running: with SIGTERM, so that a launcher can end its remote ranks, and
  // after a few seconds with SIGKILL.
  End finish();

 private:
  pid_t keeper_ = 0;
  os::Descriptor line_;
};

}  // namespace cutriage::confirm
