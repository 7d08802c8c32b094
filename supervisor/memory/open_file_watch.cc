#include "supervisor/memory/open_file_watch.h"

#include <sys/resource.h>

#include <algorithm>
#include <span>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/recording/format/descriptor_census.h"
#include "lib/recording/format/job_files.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor::memory {
namespace {

constexpr std::size_t most_processes_near_limit = 8;

recording::OpenFiles open_files_of(int pid, const recording::DescriptorCensus& census) {
  recording::OpenFiles files{pid, census.limit, census.open, census.stride > 1};
  for (const auto& group : std::span(census.groups).first<recording::most_groups_kept>()) {
    if (group.count != 0) files.groups.push_back({std::string(name_of(group)), group.count});
  }
  return files;
}

// The limit is 0 if the text is no census.
recording::OpenFiles parse_census(std::string_view text) {
  const auto lines = split(text, '\n');
  const auto head = split(lines.empty() ? "" : lines.front(), ' ');
  if (head.size() != 4) return {};
  const auto number = [&](std::size_t i) { return whole_number(head[i]).value_or(0); };
  recording::OpenFiles files{static_cast<int>(number(0)), number(1), number(2), number(3) > 1};
  for (const std::string_view line : std::span(lines).subspan(1)) {
    if (const auto count = leading_number(line))
      files.groups.push_back({std::string(line.substr(line.find(' ') + 1)), *count});
  }
  return files;
}

}  // namespace

void OpenFileWatch::sample(const std::vector<Member>& members) {
  if (os::now() < next_sample_) return;
  const std::uint64_t start = os::processor_time();
  collect_report();
  recording::DescriptorCensus census{};
  for (const Member& member : members) {
    rlimit limit{};
    if (prlimit(member.pid, RLIMIT_NOFILE, nullptr, &limit) == 0 &&
        recording::take_census(os::proc_path(member.pid, "fd/"), limit.rlim_cur, census)) {
      keep(open_files_of(member.own_pid, census));
    }
  }
  next_sample_ = os::now() + std::max(200 * os::millisecond, 500 * (os::processor_time() - start));
}

void OpenFileWatch::collect_report() {
  const fs::path link = fs::path(folder_) / recording::census_link_name;
  std::error_code error;
  const std::string text = fs::read_symlink(link, error);
  if (error) return;
  fs::remove(link, error);
  if (recording::OpenFiles files = parse_census(text); files.limit != 0) keep(std::move(files));
}

void OpenFileWatch::keep(recording::OpenFiles latest) {
  const auto earlier = std::ranges::find(processes_, latest.pid, &recording::OpenFiles::pid);
  if (earlier != processes_.end()) {
    // A process that has failed closes its files, so its fullest census tells most.
    if (earlier->limit == latest.limit && earlier->open >= latest.open) return;
    processes_.erase(earlier);
  }
  if (processes_.size() == most_processes_near_limit) processes_.erase(processes_.begin());
  processes_.push_back(std::move(latest));
  try {
    recording::write_open_files(fs::path(folder_) / recording::open_files_name, processes_);
  } catch (const std::runtime_error&) {
    processes_.pop_back();  // the disk may have room at the next sample
  }
}

}  // namespace cutriage::supervisor::memory
