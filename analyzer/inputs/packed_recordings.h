// A run folder inside an archive. Its few small files are unpacked to a temporary folder, so that
// it is read like any other run folder.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/bytes/byte_stream.h"
#include "analyzer/model/evidence.h"
#include "lib/os/temporary.h"

namespace cutriage::analyzer {

class PackedRecordings {
 public:
  // Unpacks the member and returns null, if job_files.h declares it as evidence and it is small
  // enough. Otherwise returns `content`, which can still be read from its start.
  ByteStream* take(const std::string& name, ByteStream& content);

  // Empty if nothing was unpacked. Its subfolders are numbered: no path from an archive is used.
  [[nodiscard]] std::filesystem::path folder() const { return folder_ ? folder_->path() : ""; }
  // Replaces the paths of the temporary subfolders with their names in the archive.
  void restore_names(std::string& text) const;
  void restore_names(Evidence& evidence) const;

 private:
  std::filesystem::path subfolder_for(const std::string& name);

  std::optional<os::TemporaryFolder> folder_;
  std::map<std::string, std::filesystem::path> subfolders_;
  std::vector<std::string> names_;  // by the numbers of the subfolders
};

}  // namespace cutriage::analyzer
