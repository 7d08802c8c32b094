#include "supervisor/spool/own_files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "lib/os/files.h"

namespace cutriage::supervisor {
namespace {

namespace fs = std::filesystem;

// Those of docs/run-folders.md.
constexpr auto file_names = std::to_array<const char*>(
    {"run.json", "@(stdout|stderr|output).@(log|ring|live)", "ctest.log",
     "+([0-9])-@(+([0-9])|sent).@(rec|rec.at-error|stacks.json)",
     "+([0-9])-@(kill|live).@(seen|stacks.json)", "@(hang|stop|gpus|software|sources).json",
     ".@(spool|verdict|gitignore)", "host.mem", "report.html", "gpu-core-+([0-9]).nvcudmp",
     "confirm.json", "notebook.json", "cells.txt", "last-cell.txt"});
constexpr const char* draft_pattern = "?(?(.+([0-9])).part)";
// Empty files, by which supervisors and kernels settle things between them.
constexpr const char* marks =
    ".@(failed?(-on-*)|report@(ing|ed)|first-is-*|told-*|hang-+([0-9])|rank-*|node-*|"
    "shown|mentioned|judged|dropped|unread)";
constexpr const char* mark_folders = "@(.left|.hang-watch)";

bool fits(const std::string& pattern, const fs::path& name) {
  return fnmatch(pattern.c_str(), name.c_str(), FNM_EXTMATCH) == 0;
}

bool is_our_file(const fs::path& path, const struct stat& status) {
  const fs::path name = path.filename();
  if (status.st_size == 0 && fits(marks, name)) return true;
  if (std::ranges::find(path, ".hang-watch") != path.end())
    return fits("@(progress|rank-*|node-*)", name);
  return std::ranges::any_of(
      file_names, [&](const char* each) { return fits(std::string(each) + draft_pattern, name); });
}

bool is_our_folder(const fs::path& job, const fs::path& path) {
  const fs::path name = path.filename();
  if (fits(mark_folders, name) || path.native().ends_with(".hang-watch/watching") ||
      fits("@(rank-+([0-9])|node-*)", name)) {
    return true;
  }
  // Under confirm: a run folder for each run, with its job.
  std::error_code missing;
  return fs::exists(job / "confirm.json", missing) && fits("run-+([0-9.])", *path.begin());
}

void collect(const fs::path& job, const fs::path& below, OwnFiles& files) {
  for (const fs::directory_entry& entry : fs::directory_iterator(job / below)) {
    const fs::path path = below / entry.path().filename();
    struct stat status{};
    if (lstat(entry.path().c_str(), &status) != 0)
      os::throw_errno("look at " + entry.path().string());
    if (S_ISDIR(status.st_mode) && is_our_folder(job, path)) {
      collect(job, path, files);
    } else if (!S_ISREG(status.st_mode) || !is_our_file(path, status)) {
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

}  // namespace cutriage::supervisor
