#include "lib/recording/store/open_files.h"

#include "lib/recording/store/json_file.h"

namespace cutriage::recording {

struct OpenFilesFile {
  std::vector<OpenFiles> processes;
};

CUTRIAGE_STORED(OpenFileGroup, name, count)
CUTRIAGE_STORED(OpenFiles, pid, limit, open, is_estimate, groups)
CUTRIAGE_STORED(OpenFilesFile, processes)

void write_open_files(const std::filesystem::path& path, const std::vector<OpenFiles>& processes) {
  write_json_file(path, OpenFilesFile{processes});
}

std::vector<OpenFiles> read_open_files(const std::filesystem::path& path) {
  return read_json_file<OpenFilesFile>(path).processes;
}

}  // namespace cutriage::recording
