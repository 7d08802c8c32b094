#include "platforms/slurm/file_patterns.h"

#include <glob.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <span>

#include "lib/os/files.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::slurm {
namespace {

struct Expansion {
  std::string name;  // if `is_exact`
  std::string glob;
  std::string regex;
  bool is_exact = true;

  void add(const std::string& text) {
    name += text;
    regex += RE2::QuoteMeta(text);
    for (const char each : text) glob.append(is_in(each, "*?[\\") ? "\\" : "") += each;
  }
  void add_any(const char* form) {
    is_exact = false;
    glob += '*';
    regex += form;
  }
};

std::string value_of(char letter, const SlurmRow& job) {
  const std::string id = cell_of(job, "JobID");
  const std::size_t bar = id.find('_');
  // Slurm's number for "no task".
  const std::string task = bar == id.npos ? "4294967294" : id.substr(bar + 1);
  // A batch script runs as task 0, on the job's first node.
  const std::map<char, std::string> values{{'%', "%"},
                                           {'j', cell_of(job, "JobIDRaw")},
                                           {'J', cell_of(job, "JobIDRaw")},
                                           {'A', id.substr(0, id.find_first_of("_+"))},
                                           {'a', task},
                                           {'b', task.substr(task.empty() ? 0 : task.size() - 1)},
                                           {'n', "0"},
                                           {'r', cell_of(job, "Restarts")},
                                           {'t', "0"},
                                           {'u', cell_of(job, "User")},
                                           {'x', cell_of(job, "JobName")}};
  const auto found = values.find(letter);
  return found == values.end() ? "" : found->second;
}

// What a part looks like whose value Slurm's records may lack. Null if it could be anything.
const char* form_of(char letter) {
  switch (letter) {
    case 'N':  // the node
      return "[A-Za-z0-9-]+";
    case 'r':  // the restart count
      return R"(\d+)";
    case 's':  // the step
      return R"((?:batch|\d+))";
    case 'S':  // the SLUID
      return "s[0-9A-Z]{13}";
    default:
      return nullptr;
  }
}

// None if a part is not known and could be anything.
std::optional<Expansion> expansion_of(const std::string& pattern, const SlurmRow& job,
                                      Expansion result = {}) {
  if (contains(pattern, "\\")) {  // which turns all replacement off
    result.add(replace_all(pattern, "\\", ""));
    return result;
  }
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%') {
      result.add(pattern.substr(i, 1));
      continue;
    }
    const std::size_t width = std::min(std::strtoul(&pattern[i + 1], nullptr, 10), 10UL);
    i = pattern.find_first_not_of("0123456789", i + 1);
    if (i == pattern.npos) return std::nullopt;
    const char letter = pattern[i];
    const std::string value = value_of(letter, job);
    if (value.empty()) {
      const char* form = form_of(letter);
      if (form == nullptr) return std::nullopt;
      result.add_any(form);
      continue;
    }
    const std::size_t zeros = is_in(letter, "ux%") ? 0 : width - std::min(width, value.size());
    result.add(std::string(zeros, '0') + value);
    if (letter == 'J') result.add_any(R"((?:\.(?:batch|\d+))?)");
  }
  return result;
}

// scontrol has already put the id in.
bool has_id(const std::string& pattern, const SlurmRow& job) {
  const std::string raw = cell_of(job, "JobIDRaw");
  const std::string array = value_of('A', job);
  return RE2::PartialMatch(pattern,
                           RE2(R"(%\d*[jJA]|(?:^|\D)0*(?:)" + RE2::QuoteMeta(array) +
                               (raw.empty() ? "" : "|" + RE2::QuoteMeta(raw)) + R"()(?:\D|$))"));
}

}  // namespace

std::string expanded(const std::string& pattern, const SlurmRow& job) {
  const std::optional<Expansion> expansion = expansion_of(pattern, job);
  return expansion && expansion->is_exact ? expansion->name : "";
}

std::vector<fs::path> files_named_by(const std::string& pattern, const SlurmRow& job) {
  const fs::path folder = cell_of(job, "WorkDir");
  std::error_code missing;
  // scontrol has done some of the expanding, and a folder's name may have a per cent sign.
  if (fs::is_regular_file(folder / pattern, missing)) return {folder / pattern};
  Expansion start;
  if (!pattern.starts_with('/')) start.add(folder / "");
  const std::optional<Expansion> expansion = expansion_of(pattern, job, start);
  if (!expansion || (!expansion->is_exact && !has_id(pattern, job))) return {};
  std::vector<fs::path> files;
  const RE2 form(expansion->regex, pattern_options());
  glob_t found{};
  if (glob(expansion->glob.c_str(), 0, nullptr, &found) == 0) {
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) {
      if (RE2::FullMatch(path, form) && fs::is_regular_file(path, missing))
        files.emplace_back(path);
    }
  }
  globfree(&found);
  return files;
}

}  // namespace cutriage::slurm
