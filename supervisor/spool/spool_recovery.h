// A kill that takes all of cutriage leaves its spool behind. The next start on that disk moves it
// to the run folder.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "lib/os/files.h"

namespace cutriage::supervisor {

inline constexpr std::string_view spool_prefix = "cutriage-";

// Notes where the spool belongs, if that is known. It counts as live while any process holds the
// descriptor. With none, as on a file system that has no locks, it is never recovered.
os::Descriptor mark_spool(const std::filesystem::path& spool,
                          const std::filesystem::path& destination);

// Makes a new job folder in this start's run folder.
using FolderMaker = std::function<std::filesystem::path(const std::string& name)>;

// Recovers this user's dead spools beside the job, with a line for each. One whose own destination
// is gone gets a new one.
class SpoolRecovery {
 public:
  void start(const std::filesystem::path& folder, const FolderMaker& make_folder);
  void child_ended(pid_t child);
  // For when the job has ended. Takes a bounded time, and names a spool that it has to leave.
  void finish(bool is_hurried);

  struct Progress;

 private:
  std::shared_ptr<Progress> progress_;  // in memory that the child shares
  pid_t child_ = 0;
  std::chrono::steady_clock::time_point started_;
};

}  // namespace cutriage::supervisor
