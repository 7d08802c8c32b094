// What the supervisor saw of a live or dying process. It stands on its own, since the process may
// have no process file. Its stacks are named like those of one.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "lib/recording/reader/process_reader.h"

namespace cutriage::recording {

std::filesystem::path snapshot_path(const std::filesystem::path& job_folder, int pid, bool at_kill);

// One file for each process: the snapshot at its kill, or else the earlier one.
std::vector<std::filesystem::path> latest_snapshots(const std::filesystem::path& job_folder);

// Stores only the process's identity, its modules and `last_seen`.
void write_snapshot(const std::filesystem::path& path, const Process& process);

// The same, as text. `name` is for the message.
std::string snapshot_text(const Process& process);
Process parse_snapshot(std::string_view text, const std::string& name);

// By the suffix of `path`.
Process read_process_or_snapshot(const std::filesystem::path& path);

}  // namespace cutriage::recording
