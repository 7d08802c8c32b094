// Gets the stacks of processes that may be about to be killed, into the job's folder.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "lib/os/files.h"

namespace cutriage::supervisor {

enum class SamplerOrder : std::uint8_t {
  sample,
  store,  // a new sample, for a kill that takes the followers too
};

// Each process has a follower, which is a process of its own. Only finish() waits.
class KillTrap {
 public:
  // A follower runs until the process ends or `orders` is shut down. A byte that it receives asks
  // for a stored snapshot. It sends a byte if a third party dismisses it. Its children keep
  // `orders` open.
  using Follower =
      std::function<void(const std::filesystem::path& job_folder, pid_t process, int orders)>;

  KillTrap(std::filesystem::path job_folder, Follower follower)
      : job_folder_(std::move(job_folder)), follower_(std::move(follower)) {}

  // From now on just these processes are followed.
  void follow(const std::vector<pid_t>& processes);

  // Only samplers take orders.
  void order(pid_t process, SamplerOrder what);

  // A crash dismisses a process's tracer, and so does `dump --stop`.
  void replace_dismissed_followers();

  // Releases all processes, and waits a bounded time until the stacks of victims are stored.
  void finish();

 private:
  struct Child {
    pid_t process;
    pid_t pid;
    os::Descriptor orders;
    bool is_following = true;
  };

  Child* follower_of(pid_t process);
  void start_followers(const std::vector<pid_t>& processes);
  void forget_ended_children();

  std::filesystem::path job_folder_;
  Follower follower_;
  std::vector<Child> children_;
  std::vector<pid_t> dismissed_;
};

}  // namespace cutriage::supervisor
