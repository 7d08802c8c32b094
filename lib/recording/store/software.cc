#include "lib/recording/store/software.h"

#include "lib/recording/store/json_file.h"

namespace cutriage::recording {

struct SoftwareFile {
  std::vector<Software> software;
};

CUTRIAGE_STORED(Software, kind, name, version, build_id, path)
CUTRIAGE_STORED(SoftwareFile, software)

void write_software(const std::filesystem::path& path, const std::vector<Software>& software) {
  write_json_file(path, SoftwareFile{software});
}

std::vector<Software> read_software(const std::filesystem::path& path) {
  return read_json_file<SoftwareFile>(path).software;
}

}  // namespace cutriage::recording
