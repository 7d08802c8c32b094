// Reads what the injector and the supervisor left in one folder. ranks/job_parts.h reads a job.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>

#include "analyzer/logs/log_formats.h"
#include "analyzer/recordings/recorded_process.h"
#include "lib/recording/store/notebook.h"
#include "lib/recording/store/run_summary.h"

namespace cutriage::analyzer {

// Names the stacks of a process that has none stored, from the binaries on this machine.
using StackNamer = std::function<recording::ProcessStacks(const recording::Process&)>;

struct RecordedFolder {
  std::filesystem::path path;
  std::optional<recording::RunSummary> run;  // a bare preload has none
  std::vector<RecordedProcess> processes;
  std::vector<std::string> notes;
  // Read without stacks, software and source lines, which take megabytes in a PyTorch process.
  bool is_skimmed = false;
  std::optional<recording::Notebook> notebook;  // if the job is a Jupyter kernel
  StackNamer name_stacks;                       // for snapshots that were stored without names
};

// In these three steps, a damaged file is left out with a note. A newer format throws.
RecordedFolder open_folder(const std::filesystem::path& path);
void load_processes(RecordedFolder& folder, const StackNamer& name_stacks);
// `host` has this folder and those of the job's other supervisors on the same host.
void add_folder(const RecordedFolder& folder, std::span<const RecordedFolder> host,
                LogFormats& formats, Evidence& evidence);

bool is_still_recording(const RecordedFolder& folder);

// One process by itself.
void read_process_file(const std::filesystem::path& file, const StackNamer& name_stacks,
                       Evidence& evidence);
void add_process(RecordedProcess recorded, Evidence& evidence);

}  // namespace cutriage::analyzer
