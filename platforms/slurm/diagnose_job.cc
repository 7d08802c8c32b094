#include "platforms/slurm/diagnose_job.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <stdexcept>

#include "lib/os/files.h"
#include "lib/os/units.h"
#include "lib/recording/reader/rank.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"
#include "pipeline/analysis.h"
#include "pipeline/output.h"
#include "platforms/slurm/logs.h"
#include "platforms/slurm/recordings.h"

namespace cutriage::slurm {
namespace {

using Ending = Recording::Ending;
using Texts = std::vector<std::string>;

constexpr const char* time_form = "%Y-%m-%dT%H:%M:%S";
constexpr std::time_t clock_slack = 300;  // between the controller, a node and a file server
constexpr std::time_t end_slack = 2;      // Slurm gives whole seconds
constexpr std::size_t most_named = 8;
constexpr std::size_t most_tried = 100;

// The job, or one task of an array.
struct Task {
  SlurmRecord record;
  std::vector<Recording> recordings;  // of its latest run
  std::vector<Recording> earlier;

  [[nodiscard]] std::string get(const char* column) const { return cell_of(record.job, column); }
  [[nodiscard]] bool is_waiting() const {
    return get("State") == "PENDING" || get("State").starts_with("REQUEUE");
  }
  [[nodiscard]] bool has_bad_state() const {
    static const RE2 bad("FAILED|CANCELLED.*|TIMEOUT|OUT_OF_MEMORY|\\w+_FAIL|PREEMPTED|DEADLINE");
    return RE2::FullMatch(get("State"), bad);
  }
  [[nodiscard]] bool has_failed() const {
    const Recording* deciding = deciding_recording(recordings);
    return has_bad_state() || (deciding != nullptr && (deciding->ending == Ending::failed ||
                                                       deciding->ending == Ending::stopped));
  }
};

struct Search {
  Paths folders;
  Paths given_logs;
  Paths possible_logs;
  std::string why_no_accounting;
};

std::optional<std::time_t> time_of(const std::string& text) {
  std::tm time{.tm_isdst = -1};
  if (strptime(text.c_str(), time_form, &time) == nullptr) return std::nullopt;
  return std::mktime(&time);
}

std::time_t start_of(const Recording& recording) {
  return static_cast<std::time_t>(recording.started_ns / os::second);
}

std::string text_of(std::time_t time) {
  std::tm local{};
  std::array<char, 32> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), time_form, localtime_r(&time, &local))};
}

std::string listed(const Texts& items) {
  if (items.size() <= most_named) return join(items, ", ");
  return fmt::format("{} and {} more", join({items.data(), most_named}, ", "),
                     items.size() - most_named);
}

void add_folder(const fs::path& folder, Search& search) {
  std::error_code missing;
  const fs::path real = fs::canonical(folder, missing);
  if (!missing && std::ranges::count(search.folders, real) == 0) search.folders.push_back(real);
}

Search search_for(const Records& records, const Texts& paths) {
  Search search{.why_no_accounting = records.why_no_accounting};
  for (const std::string& path : paths) {
    struct stat file{};
    if (stat(path.c_str(), &file) != 0) os::throw_errno("read " + path);
    if (S_ISDIR(file.st_mode)) {
      add_folder(path, search);
    } else {
      search.given_logs.emplace_back(path);
    }
  }
  if (!records.jobs.empty()) add_folder(cell_of(records.jobs.front().job, "WorkDir"), search);
  add_folder(".", search);
  search.possible_logs = possible_logs(search.folders);
  return search;
}

// Several runs can have one id: Slurm reuses ids, and a requeued job keeps its id.
void set_aside_earlier_runs(Task& task) {
  int latest = task.is_waiting() ? 0 : recording::parse_rank(task.get("Restarts")).value_or(0);
  const std::time_t start = task.is_waiting() ? 0 : time_of(task.get("Start")).value_or(0);
  if (!task.recordings.empty()) latest = std::max(latest, task.recordings.back().restarts);
  const auto earlier = std::ranges::stable_partition(task.recordings, [&](const Recording& each) {
    return each.restarts == latest && start_of(each) + clock_slack >= start;
  });
  task.earlier.assign(earlier.begin(), earlier.end());
  task.recordings.erase(earlier.begin(), earlier.end());
}

// What Slurm has forgotten may still have left a recording or a log.
std::vector<Task> tasks_of(const std::string& id, const Records& records, const Search& search) {
  std::vector<Task> tasks;
  std::map<std::string, std::size_t> places;
  std::set<std::string> raw_ids;
  const auto task_of = [&](const std::string& name, const std::string& raw) -> Task& {
    const bool is_known_raw = !places.contains(name) && places.contains("#" + raw);
    const auto [place, is_new] = places.try_emplace(is_known_raw ? "#" + raw : name, tasks.size());
    if (is_new) tasks.push_back({.record = {.job = {{"JobID", name}, {"JobIDRaw", raw}}}});
    if (!raw.empty()) places.try_emplace("#" + raw, place->second);
    return tasks[place->second];
  };
  for (const SlurmRecord& record : records.jobs) {
    const std::string& raw = *raw_ids.insert(cell_of(record.job, "JobIDRaw")).first;
    task_of(cell_of(record.job, "JobID"), raw).record = record;
  }
  if (!tasks.empty()) ask_for_details(tasks.front().record);

  Paths folders;
  if (const char* out = std::getenv("CUTRIAGE_OUT")) folders.emplace_back(out);
  for (const fs::path& folder : search.folders)
    std::ranges::copy(run_folders_at(folder), std::back_inserter(folders));
  // One script serves all tasks.
  const SlurmRow first = tasks.empty() ? SlurmRow{{"JobID", id}} : tasks.front().record.job;
  Paths logs = search.given_logs.empty() ? logs_of(first, search.possible_logs) : search.given_logs;
  for (std::size_t i = 0; i < std::max<std::size_t>(tasks.size(), 1); ++i) {
    SlurmRow job = i < tasks.size() ? tasks[i].record.job : first;
    job.insert(first.begin(), first.end());
    std::ranges::copy(run_folders_named_by(job, std::exchange(logs, {})),
                      std::back_inserter(folders));
  }
  for (Recording& each : recordings_of(id, raw_ids, folders)) {
    Task& task = task_of(each.id, each.raw_id);
    task.recordings.push_back(std::move(each));
  }
  for (const std::string& name :
       records.jobs.empty() ? tasks_named_by(search.possible_logs, id) : Texts())
    task_of(name, "");
  if (tasks.empty()) task_of(id, "");
  std::ranges::for_each(tasks, set_aside_earlier_runs);
  std::ranges::sort(tasks, {}, [](const Task& each) {
    return std::pair(each.get("JobID").size(), each.get("JobID"));
  });
  return tasks;
}

// Empty if no file was passed over.
std::string about_unproven_logs(const SlurmRow& job, const Search& search) {
  Texts names;
  for (const fs::path& log : logs_with_id(job, search.possible_logs)) names.push_back(log);
  if (names.empty()) return "";
  return "Not read, since only a number in the name points to this job: " + listed(names) +
         ". To use a log, name it after the id.";
}

// A log with a fixed name holds whichever job wrote it last.
Paths readable_logs(const Task& task, const Search& search, Texts& notes) {
  Paths logs = search.given_logs.empty() ? logs_of(task.record.job, search.possible_logs)
                                         : search.given_logs;
  if (logs.empty()) {
    if (std::string note = about_unproven_logs(task.record.job, search); !note.empty())
      notes.push_back(std::move(note));
  }
  const auto start = task.is_waiting() ? std::nullopt : time_of(task.get("Start"));
  const auto end = task.is_waiting() ? std::nullopt : time_of(task.get("End"));
  std::erase_if(logs, [&](const fs::path& log) {
    struct stat file{};
    if (stat(log.c_str(), &file) != 0 || access(log.c_str(), R_OK) != 0) {
      notes.push_back("Its log " + log.string() + " cannot be read.");
      return true;
    }
    const bool is_given = !search.given_logs.empty();
    const bool is_late =
        !is_given && end && file.st_mtime > *end + end_slack && !has_jobs_id(task.record.job, log);
    // A job that Slurm ends still writes for a while.
    const bool is_of_other_job =
        (!is_given && start && file.st_mtime + clock_slack < *start) ||
        (is_late && (task.get("State") == "COMPLETED" || file.st_mtime > *end + clock_slack));
    if (is_of_other_job) {
      notes.push_back(log.string() + " was left out, since it was last written at another time.");
    } else if (is_late) {
      notes.push_back(
          fmt::format("{} was last written {} s after the job's end and has no job id in its name, "
                      "so it may be a later job's.",
                      log.string(), file.st_mtime - *end));
    }
    return is_of_other_job || (S_ISREG(file.st_mode) && file.st_size == 0);
  });
  return logs;
}

std::string heading_of(const Task& task, const Search& search, const Paths& logs) {
  std::string text =
      (task.record.source.empty() ? "This is Slurm job " : "Slurm job ") + task.get("JobID");
  if (!task.record.source.empty())
    text += " is " + task.get("State") + ", says " + task.record.source;
  text += logs.empty() ? ". No log with any text was found."
                       : ". Its log is " + listed({logs.begin(), logs.end()}) + ".";
  if (!search.why_no_accounting.empty())
    return text + " No accounting: " + search.why_no_accounting + ".";
  return task.record.source.empty() ? text + " sacct does not know it." : text;
}

void note_other_recordings(const Task& task, const Recording* chosen, Texts& notes) {
  Texts others;
  for (const Recording& each : task.recordings) {
    if (&each != chosen && each.ending != Ending::succeeded) others.push_back(each.folder);
  }
  if (!others.empty())
    notes.push_back((chosen != nullptr ? "Other commands" : "Commands") +
                    (" of the job that did not succeed: " + listed(others)) + ".");
  Texts earlier;
  for (const Recording& each : task.earlier) earlier.push_back(each.folder);
  const int restarts = chosen != nullptr ? chosen->restarts
                                         : recording::parse_rank(task.get("Restarts")).value_or(0);
  if (restarts != 0 || !earlier.empty()) {
    notes.push_back((restarts != 0 ? "It was requeued, and this is its latest run."
                                   : "This is the latest run with its id.") +
                    (earlier.empty() ? "" : " Before it: " + listed(earlier) + "."));
  }
  if (task.recordings.empty()) {
    notes.emplace_back(
        "No recording of it was found. If there is one, name its run folder after the id.");
  } else if (chosen == nullptr && others.empty()) {
    notes.emplace_back("Each command that cutriage watched in it succeeded.");
  } else if (chosen != nullptr && chosen != deciding_recording(task.recordings)) {
    notes.emplace_back("The job ran a command with the same words later, which succeeded.");
  }
}

// If the job is FAILED, a failed command counts even if the same command succeeded later, since
// that may have done other work under other variables. Any other bad state has a cause of its own,
// which a failure that the script got over must not hide.
const Recording* recording_to_show(const Task& task) {
  const Recording* deciding = deciding_recording(task.recordings);
  if (deciding == nullptr || deciding->ending != Ending::succeeded || !task.has_bad_state())
    return deciding;
  const auto failed = std::ranges::find_if(
      task.recordings, [](const Recording& each) { return each.ending != Ending::succeeded; });
  return failed != task.recordings.end() && task.get("State") == "FAILED" ? &*failed : nullptr;
}

// None if there is nothing to go by.
std::optional<analyzer::Report> diagnose_task(Task& task, const Search& search,
                                              const pipeline::ReportOptions& options) {
  ask_for_details(task.record);
  const Recording* recording = recording_to_show(task);
  Texts notes;
  const Paths logs = readable_logs(task, search, notes);
  if (recording == nullptr && logs.empty() && task.record.source.empty()) return std::nullopt;
  pipeline::refuse_to_overwrite_inputs({logs.begin(), logs.end()}, options.output);
  notes.insert(notes.begin(), heading_of(task, search, logs));
  note_other_recordings(task, recording, notes);

  // Ranks that wait for one that has crashed run into the time limit, which is then no cause.
  const bool may_slurm_explain = recording == nullptr || recording->ending != Ending::failed;
  const bool has_start = !task.is_waiting() && time_of(task.get("Start"));
  const std::string started = has_start              ? task.get("Start")
                              : recording != nullptr ? text_of(start_of(task.recordings.front()))
                                                     : "";
  Texts paths;
  if (recording != nullptr) paths.push_back(recording->folder);
  std::map<std::string, analyzer::SlurmLogPart> parts;
  for (const fs::path& log : may_slurm_explain ? logs : Paths()) {
    const analyzer::SlurmLogPart part{
        .skipped_lines = fs::is_regular_file(log) ? analyzer::end_of_earlier_runs(log, started) : 0,
        .only_slurms_lines = recording != nullptr && recording->has_output};
    if (part.skipped_lines == 0 && !part.only_slurms_lines) {
      paths.push_back(log);
    } else {
      parts[log] = part;
    }
  }
  analyzer::Report report = pipeline::diagnose(
      paths, options, {}, [&](analyzer::Evidence& evidence, analyzer::LogFormats& formats) {
        for (const auto& [log, part] : parts) analyzer::add_slurm_log(log, part, formats, evidence);
        analyzer::add_slurm_record(task.record, may_slurm_explain, evidence);
      });
  report.failed |= task.has_bad_state();
  report.notes.insert(report.notes.begin(), notes.begin(), notes.end());
  return report;
}

std::string about_array(const std::vector<Task>& tasks, const Task& shown, bool has_failed) {
  Texts others;
  for (const Task& each : tasks) {
    if (&each != &shown && each.has_failed()) others.push_back(each.get("JobID"));
  }
  const std::string text = fmt::format("This is one of {} tasks.", tasks.size());
  if (!others.empty())
    return text + " Others that failed: " + listed(others) + ". Give --slurm one of those.";
  return text +
         (has_failed ? " No other is known to have failed." : " None is known to have failed.");
}

}  // namespace

analyzer::Report diagnose_job(const std::string& id, const Texts& paths,
                              const pipeline::ReportOptions& options) {
  if (!RE2::FullMatch(id, R"([1-9]\d{0,9}(?:[_+]\d{1,10})?)")) {
    throw std::invalid_argument(
        "--slurm needs a job id such as 812, or 800_3 for a task of an array, not '" + id + "'");
  }
  const Records records = ask_slurm(id);
  const Search search = search_for(records, paths);
  std::vector<Task> tasks = tasks_of(id, records, search);
  std::ranges::stable_partition(tasks, &Task::has_failed);

  std::optional<analyzer::Report> best;
  const Task* shown = nullptr;
  std::size_t tried = 0;
  for (Task& task : tasks) {
    if (best && (best->failed || tried == most_tried)) break;
    // Failed tasks come first. So read on only for tasks whose ending only their log can show.
    if (best && (!task.record.source.empty() || !task.recordings.empty())) continue;
    ++tried;
    std::optional<analyzer::Report> report = diagnose_task(task, search, options);
    if (!report || (best && !report->failed)) continue;
    best = std::move(report);
    shown = &task;
  }
  if (!best) {
    const std::string unproven = about_unproven_logs({{"JobID", id}}, search);
    throw std::runtime_error(
        "found nothing of Slurm job " + id + " (" +
        (search.why_no_accounting.empty() ? "sacct does not know it" : search.why_no_accounting) +
        "); name the folder that it was submitted from, or its run folder, after the id" +
        (unproven.empty() ? "" : ". " + unproven));
  }
  if (tasks.size() > 1)
    best->notes.insert(best->notes.begin() + 1, about_array(tasks, *shown, best->failed));
  return std::move(*best);
}

}  // namespace cutriage::slurm
