// Creates, keeps and removes the folder that one supervisor records in.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "lib/os/files.h"
#include "lib/recording/format/placement.h"
#include "supervisor/spool/spool_recovery.h"

namespace cutriage::supervisor {

inline constexpr const char* default_run_folder = "cutriage-runs";

// With no run folder given, the folder lives among the
// temporary files, where the job does not see it, and is kept only after a failure.
class JobFolder {
 public:
  // The job records in a spool if `spool` is given or the run folder is on a network. Throws if a
  // folder cannot be made.
  explicit JobFolder(const std::optional<std::filesystem::path>& run_folder,
                     recording::Placement placement = {},
                     const std::optional<std::filesystem::path>& spool = {},
                     std::optional<gid_t> group = {});

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // Where the recording will be in the end, if that is known.
  [[nodiscard]] const std::filesystem::path& destination() const { return destination_; }
  // Its job is empty unless other supervisors share the folder above the destination.
  [[nodiscard]] const recording::Placement& placement() const { return placement_; }
  // What to give to `analyze`, as an absolute path.
  [[nodiscard]] std::filesystem::path whole_job() const;
  // Must stay open while the job runs.
  [[nodiscard]] int descriptor() const { return spool_mark_.get(); }

  // Recovers the spools that killed runs have left beside this run's spool.
  void start_recovery();
  void finish_recovery(bool is_hurried) { recovery_.finish(is_hurried); }

  // Keeps the destination up to date, and open to the group, while the job runs.
  void start_copying();
  void child_ended(pid_t child);

  // Moves a spool to the run folder, and a temporary folder to ./cutriage-runs. Where that fails,
  // it stays where it is.
  void keep();
  // Lets the group read what has been written since.
  void share() const;
  void remove();

 private:
  void stop_copying();

  std::string name_;
  recording::Placement placement_;
  std::optional<gid_t> group_;
  std::filesystem::path run_folder_;
  std::filesystem::path destination_;
  std::filesystem::path path_;
  os::Descriptor spool_mark_;
  pid_t copier_ = 0;
  SpoolRecovery recovery_;
};

// Makes a job's folder again if somebody has deleted it, so that a failure can still be reported.
void restore_job_folder(const std::filesystem::path& folder);

// Best effort. For a folder that we have just made.
void hide_from_git(const std::filesystem::path& folder);

// Or mapped, by any process, even in another container. False if the file system cannot tell.
bool is_open_for_writing(const std::filesystem::path& file);

std::string host_name();

// $TMPDIR if that is a writable folder, else /tmp.
std::filesystem::path temporary_files();

}  // namespace cutriage::supervisor
