#include "lib/recording/store/run_folder.h"

#include <algorithm>
#include <optional>

#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/process_format.h"
#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/run_summary.h"

namespace cutriage::recording {
namespace {

std::vector<fs::path> named_like_parts(const fs::path& folder, std::size_t most) {
  std::vector<fs::path> parts;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (is_named_like_a_part(entry.path()) && entry.is_directory(unreadable))
      parts.push_back(entry.path());
    if (parts.size() == most) break;
  }
  return parts;
}

// The earliest start among a few parts, since there may be thousands. None if the subfolders only
// have the names of parts.
std::optional<std::uint64_t> start_of_parts(const fs::path& folder) {
  constexpr std::size_t most_asked = 16;
  std::optional<std::uint64_t> start;
  for (const fs::path& part : named_like_parts(folder, most_asked)) {
    try {
      const RunSummary run = read_summary(part / summary_name);
      if (!run.placement.job.empty())
        start = std::min(start.value_or(run.started_ns), run.started_ns);
    } catch (const NewerFormat&) {
      throw;
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  return start;
}

// None unless `folder` holds a job. Times come from the content, since copying changes a file's.
std::optional<std::uint64_t> job_start(const fs::path& folder) {
  std::optional<std::uint64_t> start;
  try {
    return read_summary(folder / summary_name).started_ns;
  } catch (const NewerFormat&) {
    throw;
  } catch (const std::runtime_error&) {
    // A bare preload writes no summary, and other tools write a run.json too.
    start = start_of_parts(folder);
  }
  for (const fs::path& file : files_with_suffix(folder, process_suffix)) {
    const std::string header = os::read_file(file, sizeof(layout::Header));
    if (!header.starts_with(process_magic)) continue;
    const std::uint64_t created = parse_process(header, file.string()).created_ns;
    start = std::min(start.value_or(created), created);
  }
  return start;
}

}  // namespace

fs::path stacks_path(const fs::path& process_file) {
  return fs::path(process_file).replace_extension(stacks_suffix);
}

std::vector<fs::path> files_with_suffix(const fs::path& folder, std::string_view suffix) {
  std::vector<fs::path> files;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (entry.path().native().ends_with(suffix) && entry.is_regular_file(unreadable)) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> job_folders(const fs::path& folder) {
  if (job_start(folder)) return {folder};
  std::error_code error;
  std::vector<std::pair<std::uint64_t, fs::path>> jobs;
  const fs::directory_iterator entries(folder, error);
  if (error) throw std::system_error(error, "cannot read " + folder.string());
  for (const fs::directory_entry& entry : entries) {
    if (!entry.is_directory(error)) continue;
    if (const auto start = job_start(entry.path())) jobs.emplace_back(*start, entry.path());
  }
  std::ranges::sort(jobs);
  std::vector<fs::path> folders;
  folders.reserve(jobs.size());
  for (auto& job : jobs) folders.push_back(std::move(job.second));
  return folders;
}

bool is_named_like_a_part(const fs::path& folder) {
  const std::string name = folder.filename();
  return name.starts_with(rank_prefix) || name.starts_with(node_prefix);
}

std::vector<fs::path> part_folders(const fs::path& job) {
  if (!start_of_parts(job)) return {job};
  std::vector<fs::path> parts = named_like_parts(job, std::numeric_limits<std::size_t>::max());
  std::ranges::sort(parts);
  return parts;
}

}  // namespace cutriage::recording
