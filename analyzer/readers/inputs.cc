#include "analyzer/readers/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "analyzer/readers/log_reader.h"
#include "recording/files.h"
#include "recording/process_format.h"
#include "recording/run_folder.h"

namespace cutriage::analyzer {
namespace {

namespace fs = std::filesystem;

bool looks_binary(std::string_view start) {
  const auto is_control = [](unsigned char byte) {
    return byte < '\a' || (byte > '\r' && byte < '\x1b');
  };
  return std::ranges::count_if(start, is_control) * 25 > std::ssize(start);
}

void read_log(int fd, const std::string& name, LogFormats& formats, Evidence& evidence) {
  LogReader reader(name, formats);
  std::array<char, 65536> block{};
  for (bool first = true;; first = false) {
    const ssize_t size = read(fd, block.data(), block.size());
    if (size < 0) recording::throw_errno("read " + name);
    if (size == 0 && first) throw std::runtime_error(name + " is empty");
    if (size == 0) break;
    const std::string_view bytes(block.data(), size);
    if (first && looks_binary(bytes))
      throw std::runtime_error(name + " is binary, not a log or a recording");
    reader.feed(bytes);
  }
  reader.finish(evidence);
}

void read_folder(const fs::path& folder, LogFormats& formats, const StackNamer& name_stacks,
                 Evidence& evidence) {
  const std::vector<fs::path> jobs = recording::job_folders(folder);
  if (jobs.empty()) throw std::runtime_error(folder.string() + " holds no recording");
  read_job_folder(jobs.back(), formats, name_stacks, evidence);
  if (jobs.size() == 1) return;
  constexpr std::size_t most_named = 5;
  std::vector<std::string> others;
  for (auto job = jobs.rbegin() + 1; job != jobs.rend() && others.size() < most_named; ++job) {
    others.push_back(job->filename());
  }
  evidence.notes.push_back(fmt::format("This is the newest of {} jobs in {}. Before it: {}.",
                                       jobs.size(), folder.string(), fmt::join(others, ", ")));
}

bool is_process_file(const fs::path& path) {
  return fs::is_regular_file(path) &&
         recording::read_file(path, recording::process_magic.size()) == recording::process_magic &&
         path.extension() == recording::process_suffix;
}

}  // namespace

Evidence read_inputs(const std::vector<std::string>& paths, LogFormats& formats,
                     const StackNamer& name_stacks) {
  Evidence evidence;
  for (const std::string& path : paths) {
    std::error_code unknown;  // opening it will say what is wrong
    if (path == "-") {
      read_log(STDIN_FILENO, "standard input", formats, evidence);
    } else if (fs::is_directory(path, unknown)) {
      read_folder(path, formats, name_stacks, evidence);
    } else if (!unknown && is_process_file(path)) {
      read_process_file(path, name_stacks, evidence);
    } else {
      read_log(recording::open_for_reading(path).get(), path, formats, evidence);
    }
  }
  return evidence;
}

}  // namespace cutriage::analyzer
