// Files and folders that are gone when cutriage has done with them. Both throw if they cannot be
// made.
#pragma once

#include <filesystem>

#include "lib/os/files.h"

namespace cutriage::os {

// An open file that has no name.
Descriptor temporary_file(const std::filesystem::path& parent);

// A private folder, removed with its content by the destructor.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace cutriage::os
