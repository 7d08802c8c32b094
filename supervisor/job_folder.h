#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace cutriage::supervisor {

// The folder that one supervised job records in. With no run folder given, it lives among the
// temporary files, where the job does not see it, and is kept only after a failure.
class JobFolder {
 public:
  // Throws if the folder cannot be made.
  explicit JobFolder(const std::optional<std::filesystem::path>& run_folder);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // Moves a temporary folder to ./cutriage-runs. Where that fails, it stays where it is.
  void keep();
  void remove_if_temporary();
  void remove();

 private:
  std::string name_;
  std::filesystem::path path_;
  bool temporary_;
};

std::string host_name();

// $TMPDIR if that is a writable folder, else /tmp.
std::filesystem::path temporary_files();

}  // namespace cutriage::supervisor
