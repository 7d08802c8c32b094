#include "platforms/slurm/logs.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <set>
#include <sstream>

#include "lib/os/files.h"
#include "lib/text/regex.h"
#include "platforms/slurm/file_patterns.h"

namespace cutriage::slurm {
namespace {

constexpr std::size_t most_read = 64 << 10;
// Limits on the search, since a data set may lie beside the logs.
constexpr std::size_t most_entries = 200'000;
constexpr std::size_t most_other_entries = 256;

bool is_file(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing);
}

void add_logs_in(const fs::path& folder, bool go_down, Paths& logs) {
  static const RE2 name(R"(\d.*\.(?:out|err|log|stdout|stderr)$|\.[oe]\d+(?:[_.-]\d+)?$)");
  const std::size_t before = logs.size();
  std::size_t count = 0;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (++count > (go_down || logs.size() > before ? most_entries : most_other_entries)) return;
    std::error_code broken_link;
    if (!entry->is_directory(broken_link)) {
      if (RE2::PartialMatch(entry->path().filename().native(), name)) logs.push_back(entry->path());
    } else if (go_down) {
      add_logs_in(entry->path(), false, logs);
    }
  }
}

std::string unquoted(std::string word) {
  std::erase_if(word, [](char each) { return each == '"' || each == '\''; });
  return word;
}

// The script may have been edited since it was submitted. Empty if the file is no script.
std::string script_at(const fs::path& path) {
  try {
    std::string text = is_file(path) ? os::read_file(path, most_read) : "";
    return text.starts_with("#!") ? text : "";
  } catch (const std::system_error&) {
    return "";
  }
}

struct Submission {
  std::string options;  // of sbatch itself
  std::string script;
};

Submission submission_of(const SlurmRow& job) {
  const fs::path folder = cell_of(job, "WorkDir");
  Submission submission;
  std::istringstream words(cell_of(job, "SubmitLine"));
  std::string word;
  for (words >> word; words >> word && !word.starts_with("--wrap");) {
    submission.script = script_at(folder / word);
    if (!submission.script.empty()) return submission;
    submission.options += " " + word;
  }
  submission.script = script_at(cell_of(job, "Command"));
  return submission;
}

// The value of an sbatch option: from the command line, or else from the last #SBATCH line with it.
std::string option_of(const SlurmRow& job, char letter, const std::string& name) {
  const std::string option =
      std::string(R"(\s(?:-)") + letter + R"([ \t]*|--)" + name + R"([= \t]+)("[^"\n]*"|\S+))";
  std::string value;
  const Submission submission = submission_of(job);
  if (!RE2::PartialMatch(submission.options, RE2(option), &value))
    RE2::PartialMatch(submission.script, RE2(R"((?ms).*^#SBATCH(?:[ \t][^#\n]*?)?)" + option),
                      &value);
  return unquoted(value);
}

// In slurm-800_12.out, 12 is no job. But a job's name may end in a number, as in gpt2_812.out.
bool is_task_number(const std::string& before, const std::string& rest,
                    const std::string& job_name) {
  static const RE2 array(R"(([A-Za-z]?)(\d+)([_.+-])$)");
  std::string letter;
  std::string number;
  std::string mark;
  if (!RE2::PartialMatch(before, array, &letter, &number, &mark) ||
      (!job_name.empty() && before.ends_with(job_name + mark)))
    return false;
  return (letter.empty() && (mark == "_" || mark == "+")) ||
         std::strtoull(number.c_str(), nullptr, 10) > std::strtoull(rest.c_str(), nullptr, 10);
}

// What `id` captures, at the first whole number of the file's name where a job's id can stand.
std::optional<std::string> find_id(const fs::path& log, const RE2& id,
                                   const std::string& job_name = "") {
  constexpr const char* digits = "0123456789";
  const std::string name = log.filename();
  for (std::size_t at = name.find_first_of(digits); at != name.npos;
       at = name.find_first_of(digits, name.find_first_not_of(digits, at))) {
    re2::StringPiece rest(name.data() + at, name.size() - at);
    if (std::string found; RE2::Consume(&rest, id, &found) &&
                           !is_task_number(name.substr(0, at), name.substr(at), job_name))
      return found;
  }
  return std::nullopt;
}

std::string forms_of_id(const SlurmRow& job) {
  const std::string id = cell_of(job, "JobID");
  const std::string array = id.substr(0, id.find_first_of("_+"));
  std::string forms = id == array ? id : array + "[_.+-]0*" + id.substr(array.size() + 1);
  // One task of an array has the array's own number.
  if (const std::string raw = cell_of(job, "JobIDRaw"); !raw.empty() && id != array)
    forms += "|" + raw + (raw == array ? R"(\.[a-z]+$)" : "");
  return "0*(" + forms + R"()(?:\D|$))";
}

std::string pattern_of(const SlurmRow& job, bool is_errors) {
  const std::string pattern = cell_of(job, is_errors ? "StdErr" : "StdOut");
  return pattern.empty() ? option_of(job, is_errors ? 'e' : 'o', is_errors ? "error" : "output")
                         : pattern;
}

std::string end_of(const fs::path& log) {
  std::ifstream file(log, std::ios::ate | std::ios::binary);
  std::string text(std::clamp<std::streamoff>(file.tellg(), 0, most_read), '\0');
  file.seekg(-std::ssize(text), std::ios::end).read(text.data(), std::ssize(text));
  return text;
}

std::string start_of_log(const fs::path& log) {
  try {
    return os::read_file(log, most_read);
  } catch (const std::system_error&) {
    return "";
  }
}

// By Slurm's own lines, by a variable that the script printed, or by cutriage's report.
bool names_job(const fs::path& log, const SlurmRow& job) {
  if (!is_file(log)) return false;
  const std::string text = start_of_log(log) + "\n" + end_of(log);
  const auto says = [&](const std::string& words, const std::string& number) {
    return !number.empty() &&
           RE2::PartialMatch(text, RE2("(?:" + words + ")" + RE2::QuoteMeta(number) + R"(\b)",
                                       pattern_options()));
  };
  const std::string id = cell_of(job, "JobID");
  const std::string own = R"(\*\*\* (?:JOB|STEP) |StepId=|srun: job |Granted job allocation |)"
                          R"((?i:\b(?:slurm[ _])?job[ _]?id)[ :=]+|(?i:slurm job) |)"
                          R"( details +\S*/slurm-)";
  const std::size_t bar = id.find('_');
  return says(own, id) || says(own, cell_of(job, "JobIDRaw")) ||
         (bar != id.npos && says("SLURM_ARRAY_JOB_ID[ :=]+", id.substr(0, bar)) &&
          says("SLURM_ARRAY_TASK_ID[ :=]+", id.substr(bar + 1)));
}

// Slurm writes slurm-%j.out, or slurm-%A_%a.out for an array. Its stderr is often put beside that.
bool has_default_name(const fs::path& log, const SlurmRow& job) {
  return (log.extension() == ".out" || log.extension() == ".err") &&
         (log.stem() == "slurm-" + cell_of(job, "JobID") ||
          log.stem() == "slurm-" + cell_of(job, "JobIDRaw"));
}

// Those of `possible` that are the job's, where the file that Slurm names is not known or is gone.
Paths found_among(const SlurmRow& job, const Paths& possible) {
  const Paths numbered = logs_with_id(job, possible);
  const fs::path work = cell_of(job, "WorkDir");
  const auto is_default = [&](const fs::path& each) { return has_default_name(each, job); };
  auto usual = std::ranges::find_if(numbered, [&](const fs::path& each) {
    return is_default(each) && each.parent_path() == work;
  });
  if (usual == numbered.end()) usual = std::ranges::find_if(numbered, is_default);
  const fs::path moved = fs::path(expanded(pattern_of(job, false), job)).filename();
  std::set<fs::path> stems;
  for (const fs::path& log : usual != numbered.end() ? Paths{*usual} : numbered) {
    if (is_default(log) || log.filename() == moved || names_job(log, job))
      stems.insert(fs::path(log).replace_extension());
  }
  // NAME.out goes with NAME.err.
  Paths logs;
  std::ranges::copy_if(numbered, std::back_inserter(logs), [&](const fs::path& each) {
    return stems.contains(fs::path(each).replace_extension());
  });
  return logs;
}

// Expands $NAME: by the job's own variables where they are known, and else by this process's.
std::string expand_variables(std::string word, const SlurmRow& job) {
  static const RE2 variable(R"((\$\{?(\w+)\}?))");
  const std::string id = cell_of(job, "JobID");
  const SlurmRow own{{"SLURM_JOB_ID", cell_of(job, "JobIDRaw")},
                     {"SLURM_JOB_NAME", cell_of(job, "JobName")},
                     {"SLURM_ARRAY_JOB_ID", id.substr(0, id.find('_'))},
                     {"SLURM_ARRAY_TASK_ID", id.substr(id.find('_') + 1)},
                     {"SLURM_SUBMIT_DIR", cell_of(job, "WorkDir")},
                     {"PWD", cell_of(job, "WorkDir")}};
  if (word.starts_with("~/")) word.replace(0, 1, "$HOME");
  std::string result;
  for (std::string whole, name; RE2::PartialMatch(word, variable, &whole, &name);) {
    const char* inherited = std::getenv(name.c_str());
    const std::size_t at = word.find(whole);
    result += word.substr(0, at);
    result += own.contains(name) ? own.at(name) : inherited != nullptr ? inherited : whole;
    word.erase(0, at + whole.size());
  }
  return result + word;
}

}  // namespace

Paths possible_logs(const Paths& folders) {
  Paths logs;
  for (const fs::path& folder : folders) add_logs_in(folder, true, logs);
  std::ranges::sort(logs);
  logs.erase(std::ranges::unique(logs).begin(), logs.end());
  return logs;
}

std::vector<std::string> tasks_named_by(const Paths& logs, const std::string& array) {
  const RE2 name(RE2::QuoteMeta(array) + R"(_0*(\d+))");
  std::vector<std::string> tasks;
  for (const fs::path& log : logs) {
    const auto number = find_id(log, name);
    if (!number) continue;
    const std::string task = array + "_" += *number;
    if (!found_among({{"JobID", task}}, {log}).empty()) tasks.push_back(task);
  }
  return tasks;
}

Paths logs_with_id(const SlurmRow& job, const Paths& possible) {
  const std::string job_name = cell_of(job, "JobName");
  const RE2 forms(forms_of_id(job));
  Paths logs;
  std::ranges::copy_if(possible, std::back_inserter(logs), [&](const fs::path& each) {
    return find_id(each, forms, job_name).has_value();
  });
  return logs;
}

Paths logs_of(const SlurmRow& job, const Paths& possible) {
  Paths logs;
  for (const bool is_errors : {false, true}) {
    const std::string pattern = pattern_of(job, is_errors);
    Paths named = files_named_by(pattern, job);
    if (named.empty() && !is_errors) named = found_among(job, possible);
    for (const fs::path& log : named) {
      if (std::ranges::count(logs, log) == 0) logs.push_back(log);
    }
  }
  return logs;
}

bool has_jobs_id(const SlurmRow& job, const fs::path& log) {
  static const RE2 id_part(R"(%\d*[jJA])");
  const fs::path folder = cell_of(job, "WorkDir");
  for (const bool is_errors : {false, true}) {
    const std::string pattern = pattern_of(job, is_errors);
    if (RE2::PartialMatch(pattern, id_part) &&
        std::ranges::count(files_named_by(pattern, job), log) != 0)
      return true;
  }
  const RE2 forms(forms_of_id(job));
  // scontrol gives logs/%j/out as logs/812/out.
  return find_id(log, forms, cell_of(job, "JobName")) ||
         std::ranges::any_of(log.lexically_relative(folder), [&](const fs::path& part) {
           return part == cell_of(job, "JobID") || part == cell_of(job, "JobIDRaw");
         });
}

Paths run_folders_named_by(const SlurmRow& job, const Paths& logs) {
  static const RE2 option(R"((?:--out[= \t]+|CUTRIAGE_OUT=)((?:"[^"\n]*"|[^\s;"])+))");
  static const RE2 details(R"( details +(\S[^\n]*)/[^/\n]+/report\.html)");
  const fs::path folder = cell_of(job, "WorkDir");
  Paths folders;
  const std::string script = cell_of(job, "SubmitLine") + "\n" + submission_of(job).script;
  std::string word;
  for (re2::StringPiece rest = script; RE2::FindAndConsume(&rest, option, &word);)
    folders.push_back(folder / expand_variables(unquoted(word), job));
  for (const fs::path& log : logs) {
    const std::string text = end_of(log);
    for (re2::StringPiece rest = text; RE2::FindAndConsume(&rest, details, &word);)
      folders.push_back(folder / word);
  }
  return folders;
}

}  // namespace cutriage::slurm
