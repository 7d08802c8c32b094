// A run folder inside an archive. Its few small files are unpacked to a temporary folder, so that
// it is read like any other.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/bytes/byte_stream.h"
#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

class PackedRecordings {
 public:
  PackedRecordings() = default;
  PackedRecordings(const PackedRecordings&) = delete;
  PackedRecordings& operator=(const PackedRecordings&) = delete;
  ~PackedRecordings();

  // Unpacks the member if its name is one that a job folder has. If it is not one after all, or is
  // too large for one, returns a stream of all its content; `content` must outlive that.
  std::optional<ByteStream> take(const std::string& name, ByteStream& content);

  // Empty if nothing was unpacked. Its subfolders are numbered: no path from an archive is used.
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  // Puts the archive's names for the unpacked folders back into a path or a message.
  void restore_names(std::string& text) const;
  void restore_names(Evidence& evidence) const;

 private:
  std::filesystem::path subfolder_for(const std::string& name);
  void restore_names(std::vector<Event>& events) const;
  void restore_names(TestResult& test) const;

  std::filesystem::path folder_;
  std::map<std::string, std::filesystem::path> subfolders_;
  std::vector<std::string> names_;  // by the numbers of the subfolders
};

}  // namespace cutriage::analyzer
