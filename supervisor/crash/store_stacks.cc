#include "supervisor/crash/store_stacks.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "lib/recording/format/job_files.h"
#include "lib/recording/store/run_folder.h"
#include "lib/recording/store/snapshot_file.h"
#include "lib/recording/store/source_file.h"
#include "supervisor/crash/name_stacks.h"

namespace cutriage::supervisor {
namespace {

void add_growing_lines(const recording::Process& process, recording::ProcessStacks& stacks) {
  std::map<std::string, std::set<std::uint64_t>> wanted;
  for (const recording::DeviceTensors& device : process.tensors) {
    if (!device.growth) continue;
    const auto site = std::ranges::find(stacks.sites, device.growth->sites.front(),
                                        &recording::NumberedStack::number);
    if (site == stacks.sites.end()) continue;
    for (const recording::Frame& frame : site->frames) {
      if (frame.python && frame.line > 0) wanted[frame.file].insert(frame.line);
    }
  }
  for (const auto& [file, numbers] : wanted) {
    for (auto& [number, text] : recording::read_unchanged_lines(file, numbers, process.created_ns))
      stacks.growing_lines.push_back({file, number, std::move(text)});
  }
}

}  // namespace

void store_stacks_of(const recording::Process& process, const std::filesystem::path& process_file,
                     recording::ProcessStacks& stacks) {
  add_growing_lines(process, stacks);
  recording::write_stacks(recording::stacks_path(process_file), stacks);
}

void name_remaining_stacks(const std::filesystem::path& job_folder) {
  auto files = recording::latest_snapshots(job_folder);
  std::ranges::copy(recording::files_with_suffix(job_folder, recording::process_suffix),
                    std::back_inserter(files));
  for (const std::filesystem::path& file : files) {
    if (std::filesystem::exists(recording::stacks_path(file))) continue;
    try {
      const recording::Process process = recording::read_process_or_snapshot(file);
      if (!recording::has_stacks(process)) continue;
      recording::ProcessStacks stacks = name_stacks(process);
      store_stacks_of(process, file, stacks);
    } catch (const std::runtime_error&) {
      continue;  // the analyzer tries again, and says what is wrong with the file
    }
  }
}

}  // namespace cutriage::supervisor
