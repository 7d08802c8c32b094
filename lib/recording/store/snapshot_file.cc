#include "lib/recording/store/snapshot_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "lib/recording/format/job_files.h"
#include "lib/recording/store/json_file.h"

namespace cutriage::recording {

CUTRIAGE_STORED(PythonFrame, function, file, line, evaluation)
CUTRIAGE_STORED(PythonStack, frames, unread_version)
CUTRIAGE_STORED(RawStack, addresses, python)
CUTRIAGE_STORED(SeenThread, tid, name, is_running, page_faults, stack)
CUTRIAGE_STORED(LastSeen, time_ns, at_kill, threads, problem)
CUTRIAGE_STORED(Module, path, build_id, start, end, bias, modified_ns)
CUTRIAGE_STORED(Process, pid, host, architecture, command, environment, created_ns, modules,
                last_seen)

std::filesystem::path snapshot_path(const std::filesystem::path& job_folder, int pid,
                                    bool at_kill) {
  return job_folder / fmt::format("{}-{}{}", pid, at_kill ? "kill" : "live", snapshot_suffix);
}

std::vector<std::filesystem::path> latest_snapshots(const std::filesystem::path& job_folder) {
  // "kill" sorts before "live".
  std::vector<std::filesystem::path> files = files_with_suffix(job_folder, snapshot_suffix);
  const auto earlier = std::ranges::unique(files, {}, [](const std::filesystem::path& file) {
    return file.native().substr(0, file.native().rfind('-'));
  });
  files.erase(earlier.begin(), earlier.end());
  return files;
}

void write_snapshot(const std::filesystem::path& path, const Process& process) {
  write_json_file(path, process);
}

std::string snapshot_text(const Process& process) { return json_text(process); }

Process parse_snapshot(std::string_view text, const std::string& name) {
  return parse_json<Process>(text, name);
}

Process read_process_or_snapshot(const std::filesystem::path& path) {
  return path.extension() == snapshot_suffix ? read_json_file<Process>(path) : read_process(path);
}

}  // namespace cutriage::recording
