#include "analyzer/triage/unread_parts.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/store/own_files.h"
#include "lib/recording/store/run_folder.h"
#include "lib/recording/store/run_summary.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// Other tools write a run.json too, but a whole one.
bool has_cut_summary(const fs::path& folder) {
  const fs::path file = folder / recording::summary_name;
  std::error_code missing;
  if (!fs::is_regular_file(file, missing)) return false;
  constexpr std::size_t largest = 1 << 20;
  if (access(file.c_str(), R_OK) != 0) return true;
  const std::string text = os::read_file(file, largest);
  const std::size_t last = text.find_last_not_of(" \t\r\n");
  return text.size() < largest && (last == std::string::npos || !is_in(text[last], "}]"));
}

bool had_supervisor(const fs::path& folder) {
  std::error_code missing;
  return fs::exists(folder / recording::memory_file_name, missing) ||
         fs::exists(folder / recording::summary_name, missing) ||
         !recording::files_with_suffix(folder, recording::live_output_suffix).empty() ||
         !recording::files_with_suffix(folder, recording::output_suffix).empty();
}

void check_summary(const fs::path& part, UnreadParts& unread) {
  try {
    if (recording::read_summary(part / recording::summary_name).ended_ns == 0)
      unread.without_end.push_back(part.string() + " has no recorded end");
  } catch (const std::runtime_error& error) {
    unread.damaged.emplace_back(error.what());
  }
}

// A rank that succeeds may remove its folder, and leaves a mark instead.
void check_for_lost_parts(const fs::path& job, const std::vector<fs::path>& parts,
                          UnreadParts& unread) {
  const auto run = recording::summary_in(parts.front());
  const std::size_t found =
      parts.size() + recording::files_with_suffix(job / recording::leavers_name, "").size();
  if (run && std::cmp_less(found, run->placement.count)) {
    unread.without_end.push_back(fmt::format("{} has recordings of only {} of its {} parts",
                                             job.string(), found, run->placement.count));
  }
}

// The reader of a folder of logs passes over what it may not enter.
void check_subfolders(const fs::path& folder, UnreadParts& unread) {
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    std::error_code broken_link;
    const int mode = entry.is_directory(broken_link) ? R_OK | X_OK : F_OK;
    if (access(entry.path().c_str(), mode) != 0) {
      unread.damaged.push_back(fmt::format("cannot read {}: {}", entry.path().string(),
                                           std::generic_category().message(errno)));
    }
  }
}

}  // namespace

bool was_recorded_in(const fs::path& folder) {
  const auto is_ours = [](const fs::path& file) {
    const std::string name = file.filename();
    const bool has_telling_name =
        name == recording::memory_file_name || name.ends_with(recording::process_suffix) ||
        name.ends_with(recording::live_output_suffix) || name.ends_with(recording::stacks_suffix);
    return has_telling_name && recording::is_evidence_file(name);
  };
  return has_cut_summary(folder) ||
         std::ranges::any_of(recording::files_with_suffix(folder, ""), is_ours);
}

std::string why_no_summary(const fs::path& folder) {
  UnreadParts unread;
  check_summary(folder, unread);
  return unread.damaged.empty() ? folder.string() + " changed while it was read"
                                : unread.damaged.front();
}

bool is_named_like_evidence(const fs::path& file) {
  static const RE2 name(
      R"((?:(?:^|\.)std(?:out|err)|\.(?:log|out|err|txt|xml))(?:\.(?:gz|bz2|xz|zst|lz4))?$|)"
      R"(\.(?:zip|tgz|tar(?:\.\w+)?)$)",
      pattern_options());
  // a.out is a compiler's program.
  return (RE2::PartialMatch(file.filename().native(), name) && file.filename() != "a.out") ||
         recording::is_evidence_file(file.filename());
}

bool may_be_empty(const fs::path& file) {
  return !is_named_like_evidence(file) || !file.has_extension() ||
         is_one_of(file.extension().native(),
                   {".log", ".out", ".err", ".txt", ".stdout", ".stderr"});
}

bool tells_of_damage(const std::string& note) {
  static const RE2 damage(
      R"(^Left out: | damaged\b| is cut short: |^(?:One file was|\d+ files were) not read: |)"
      R"(the rest was not read)",
      pattern_options());
  return RE2::PartialMatch(note, damage);
}

UnreadParts unread_parts_of(const fs::path& job, const Evidence& evidence) {
  UnreadParts unread;
  if (evidence.folder.empty()) {
    check_subfolders(job, unread);
    return unread;
  }
  const std::vector<fs::path> parts = recording::part_folders(job);
  if (parts.front() == job && !had_supervisor(job)) {
    // Under a bare preload, only a process that calls exit() records its end.
    if (std::ranges::any_of(evidence.events, [](const Event& each) {
          return each.kind == "process" && !each.fields.contains("exit_code");
        }))
      unread.without_end.push_back(job.string() + " has no recorded end");
    return unread;
  }
  for (const fs::path& part : parts) check_summary(part, unread);
  if (parts.front() != job) check_for_lost_parts(job, parts, unread);
  return unread;
}

}  // namespace cutriage::analyzer
