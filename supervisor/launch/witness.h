// A signal sent to the supervisor alone must be passed on to the job; one sent to their process
// group has reached the job already. The receiver cannot tell the two apart, so a third process
// sits in the group and says whether it got the signal too.
//
// The witness also passes on SIGKILL, since a job that changes user loses its parent-death signal.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "lib/os/files.h"

namespace cutriage::supervisor {

class Witness {
 public:
  explicit Witness(const std::vector<std::string>& command);
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness();

  // True once for each signal that the witness got. Waits for `grace`, which is under a second.
  bool also_got(int signal, std::chrono::milliseconds grace);

  // For the job's process, before its exec. The witness forgets the signals that came before that
  // process existed.
  void introduce_job() const;

  // For a supervisor that is about to stop along with the job: sends it SIGCONT if the job goes on
  // or ends while it is still stopped.
  void wake_me_with_job();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] int descriptor() const { return socket_.get(); }

 private:
  os::Descriptor socket_;
  pid_t pid_;
  int questions_ = 0;
};

}  // namespace cutriage::supervisor
