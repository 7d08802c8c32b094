#include "lib/recording/store/own_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/store/run_folder.h"

namespace cutriage::recording {
namespace {

// A file that os::replace_with() or the Jupyter kernel's Python was still writing.
constexpr std::string_view or_draft = "?(?(.+([0-9])).part)";

bool fits(const std::string& pattern, const fs::path& name) {
  return fnmatch(pattern.c_str(), name.c_str(), FNM_EXTMATCH) == 0;
}

bool is_declared(Entry entry, const fs::path& name, std::string_view more = "") {
  return std::ranges::any_of(job_files, [&](const JobFile& file) {
    return file.entry == entry &&
           fits(fmt::format("{}{}{}{}", file.start, file.middle, file.end, more), name);
  });
}

bool is_our_file(const fs::path& path, const struct stat& status) {
  const fs::path name = path.filename();
  if (status.st_size == 0 && is_declared(Entry::mark, name)) return true;
  if (std::ranges::find(path, hang_watch_name) != path.end())
    return name == progress_name || is_named_like_a_part(name);
  return is_declared(Entry::evidence, name, or_draft) || is_declared(Entry::other, name, or_draft);
}

bool is_our_folder(const fs::path& job, const fs::path& path) {
  const fs::path name = path.filename();
  if (is_declared(Entry::folder, name) || ((name == watchers_name || name == doubters_name) &&
                                           path.parent_path().filename() == hang_watch_name)) {
    return true;
  }
  // Under confirm: a run folder for each run, with its job.
  std::error_code missing;
  return fs::exists(job / journal_name, missing) &&
         fits(fmt::format("{}+([0-9.])", confirm_run_prefix), *path.begin());
}

void collect(const fs::path& job, const fs::path& below, OwnFiles& files) {
  for (const fs::directory_entry& entry : fs::directory_iterator(job / below)) {
    const fs::path path = below / entry.path().filename();
    struct stat status{};
    if (lstat(entry.path().c_str(), &status) != 0)
      os::throw_errno("look at " + entry.path().string());
    if (S_ISDIR(status.st_mode) && is_our_folder(job, path)) {
      collect(job, path, files);
    } else if (S_ISLNK(status.st_mode) ? path.filename() != census_link_name
                                       : !S_ISREG(status.st_mode) || !is_our_file(path, status)) {
      files.foreign = path;
    }
    if (!files.foreign.empty()) return;
    files.paths.push_back(path);
    files.bytes += std::uint64_t{512} * status.st_blocks;
  }
}

// `whole` is for the message.
os::Descriptor open_below(int folder, const fs::path& name, const fs::path& whole) {
  const int below = openat(folder, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (below < 0) os::throw_errno("remove " + whole.string());
  return os::Descriptor(below);
}

void remove_one(const os::Descriptor& top, const fs::path& job, const fs::path& path) {
  os::Descriptor folder = open_below(top.get(), ".", job);
  for (const fs::path& step : path.parent_path())
    folder = open_below(folder.get(), step, job / path);
  const fs::path name = path.filename();
  if (unlinkat(folder.get(), name.c_str(), 0) == 0 || errno == ENOENT) return;
  if (errno == EISDIR && unlinkat(folder.get(), name.c_str(), AT_REMOVEDIR) == 0) return;
  os::throw_errno("remove " + (job / path).string());
}

}  // namespace

bool is_evidence_file(const fs::path& name) { return is_declared(Entry::evidence, name); }

OwnFiles own_files_in(const fs::path& job) {
  OwnFiles files;
  collect(job, "", files);
  return files;
}

void remove_own_files(const fs::path& job, const OwnFiles& files) {
  const os::Descriptor top = open_below(AT_FDCWD, job, job);
  for (const fs::path& path : files.paths) remove_one(top, job, path);
  if (rmdir(job.c_str()) != 0) os::throw_errno("remove " + job.string());
}

}  // namespace cutriage::recording
