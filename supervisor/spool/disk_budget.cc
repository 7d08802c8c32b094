#include "supervisor/spool/disk_budget.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "lib/os/files.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/run_folder.h"
#include "lib/recording/writer/holes.h"
#include "lib/text/strings.h"
#include "supervisor/peers/shared_folder.h"
#include "supervisor/spool/job_folder.h"

namespace cutriage::supervisor {
namespace {

// The rest of 64 MiB is for the output, the report, and processes that have only just ended.
constexpr std::uint64_t most_bytes = 40 * os::mib;
constexpr std::size_t most_processes = 128;
constexpr std::ptrdiff_t most_of_memory = 32;  // a loader starts new workers in each epoch
constexpr int first_failures = 8;
constexpr std::size_t most_read_at_once = 32;

std::uint64_t bytes_on_disk(const fs::path& file) {
  struct stat status{};
  return stat(file.c_str(), &status) == 0 ? std::uint64_t{512} * status.st_blocks : 0;
}

EndedProcess::Worth compact(const fs::path& file) {
  try {
    const recording::Process process = recording::read_process(file);
    recording::punch_holes(
        os::Descriptor(open(file.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)).get());
    const bool has_failed = !process.crashes.empty() || process.host_refusals.count != 0;
    if (process.calls.empty() && !has_failed) return EndedProcess::memory;
    return has_failed || process.exit_code != 0 ? EndedProcess::failure : EndedProcess::cuda;
  } catch (const std::runtime_error&) {
    return EndedProcess::cuda;
  }
}

pid_t pid_of(const fs::path& file) {
  return static_cast<pid_t>(leading_number(file.filename().native()).value_or(0));
}

using DatedFile = std::pair<fs::file_time_type, fs::path>;

// Of the files of one live process, oldest first, keeps in the list those from before an exec. The
// newest file may not be mapped yet.
void keep_earlier_images(pid_t pid, std::vector<DatedFile>& files) {
  std::erase_if(files, [](const DatedFile& file) {
    return file.second.extension() != recording::process_suffix;
  });
  if (!files.empty()) files.pop_back();
  if (files.empty()) return;
  const fs::path current =
      fs::path(os::mapped_file_named_for(pid, recording::process_suffix)).filename();
  std::erase_if(files, [&](const DatedFile& file) { return file.second.filename() == current; });
}

}  // namespace

std::vector<EndedProcess> take_over_budget(std::vector<EndedProcess>& ended) {
  std::uint64_t bytes = 0;
  for (const EndedProcess& each : ended) bytes += each.bytes;
  std::vector<EndedProcess> dropped;
  while (bytes > most_bytes || ended.size() > most_processes ||
         std::ranges::count(ended, EndedProcess::memory, &EndedProcess::worth) > most_of_memory) {
    auto least = std::ranges::min_element(ended, {}, &EndedProcess::worth);
    // The last failure may be why the job is about to end.
    if (least->worth == EndedProcess::failure)
      least += std::clamp<std::ptrdiff_t>(std::ssize(ended) - 2, 0, first_failures);
    bytes -= least->bytes;
    dropped.push_back(std::move(*least));
    ended.erase(least);
  }
  return dropped;
}

bool DiskBudget::enforce(const std::function<bool(pid_t)>& is_alive) {
  std::set<fs::path> known;
  for (const EndedProcess& each : ended_) known.insert(each.file);
  std::map<pid_t, std::vector<DatedFile>> by_process;
  for (const fs::path& file : recording::files_with_suffix(folder_, "")) {
    const bool is_of_process = file.extension() == recording::process_suffix ||
                               file.extension() == recording::snapshot_suffix;
    if (std::error_code gone; is_of_process && !known.contains(file))
      by_process[pid_of(file)].emplace_back(last_write_time(file, gone), file);
  }
  std::vector<DatedFile> fresh;
  for (auto& [pid, files] : by_process) {
    std::ranges::sort(files);
    if (is_alive(pid)) keep_earlier_images(pid, files);
    // Holes in a file that is still in use would destroy the injector's tables.
    std::ranges::copy_if(files, std::back_inserter(fresh),
                         [](const DatedFile& file) { return !is_open_for_writing(file.second); });
  }
  std::ranges::sort(fresh);
  const bool is_all = fresh.size() <= most_read_at_once;
  fresh.resize(std::min(fresh.size(), most_read_at_once));
  for (auto& [time, file] : fresh) {
    const auto worth =
        file.extension() == recording::process_suffix ? compact(file) : EndedProcess::cuda;
    const bool is_victim = victims_.contains(pid_of(file));
    ended_.push_back({is_victim ? EndedProcess::failure : worth, 0, std::move(file)});
  }
  // The stacks of a crash come a while after its end.
  for (EndedProcess& each : ended_)
    each.bytes = bytes_on_disk(each.file) + bytes_on_disk(recording::stacks_path(each.file));
  for (const EndedProcess& each : take_over_budget(ended_)) {
    std::error_code gone;
    fs::remove(each.file, gone);
    fs::remove(recording::stacks_path(each.file), gone);
    if (each.worth == EndedProcess::failure) claim(folder_, recording::mark::dropped);
  }
  return is_all;
}

}  // namespace cutriage::supervisor
