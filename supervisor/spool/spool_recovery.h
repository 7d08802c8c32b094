// A kill that takes all of cutriage leaves its spool behind. The next start on that disk moves it
// to the run folder.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "lib/os/clock.h"
#include "lib/os/files.h"

namespace cutriage::supervisor {

inline constexpr std::string_view spool_prefix = "cutriage-";

// Notes where the spool belongs, if that is known. The spool counts as live while any process holds
// the descriptor. On a file system without locks it gets no mark, and is never recovered.
os::Descriptor mark_spool(const std::filesystem::path& spool,
                          const std::filesystem::path& destination);

// Makes a new job folder in this start's run folder.
using FolderMaker = std::function<std::filesystem::path(const std::string& name)>;

// Recovers this user's dead spools while the job runs, and prints a line for each. A spool whose
// destination is gone gets a new folder.
class SpoolRecovery {
 public:
  void start(const std::filesystem::path& folder, const FolderMaker& make_folder);
  void child_ended(pid_t child) {
    if (child == child_) child_ = 0;
  }
  // For when the job has ended. Takes a bounded time, and names a spool that it has to leave.
  void finish(bool is_hurried);

  struct Progress;

 private:
  std::shared_ptr<Progress> progress_;  // in memory that the child shares
  pid_t child_ = 0;
  os::Clock::time_point started_;
};

}  // namespace cutriage::supervisor
