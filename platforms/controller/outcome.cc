#include "platforms/controller/outcome.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "analyzer/model/report.h"
#include "analyzer/reports/anonymizer.h"
#include "analyzer/reports/json/json_values.h"
#include "analyzer/triage/triage.h"
#include "lib/os/child_process.h"
#include "lib/os/files.h"
#include "lib/recording/store/run_summary.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "pipeline/alarms.h"
#include "platforms/controller/failure_hook.h"
#include "supervisor/launch/launch.h"

namespace cutriage::controller {
namespace {

using analyzer::Json;
using analyzer::known;

constexpr int schema_version = 1;
constexpr std::string_view on_stderr = "-";
// The limits on texts below add up to less.
constexpr std::size_t most_bytes = 4096;
// The kubelet divides 12 KiB among a pod's containers, and cuts each termination message to its
// share. This is the share of one in six.
constexpr std::size_t longest_message = 2048;
constexpr std::size_t longest_summary = 1024;
constexpr std::size_t longest_fix = 768;
constexpr std::size_t longest_path = 1024;
constexpr std::size_t longest_name = 128;

// Printable, and cut to `most` bytes as JSON spells it. Empty text becomes null.
Json text_of(std::string_view raw, std::size_t most) {
  const std::string text = printable(raw);
  std::size_t size = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    size += text[i] == '"' || text[i] == '\\' ? 2 : 1;
    if (size > most) return std::string(first_bytes(text, i)) + "...";
  }
  return known(text);
}

Json blank_summary() {
  Json summary{{"schema", schema_version}};
  for (const char* key : {"failed", "cause", "confidence", "summary", "retry", "rank", "host",
                          "gpu", "fix", "signature", "exit_code", "signal", "folder"})
    summary[key] = nullptr;
  return summary;
}

Json summary_of(const recording::RunSummary& run, const std::string& folder) {
  Json summary = blank_summary();
  summary["failed"] = recording::has_failed(run);
  if (run.signal != 0) {
    summary["signal"] = signal_name(run.signal);
  } else {
    summary["exit_code"] = run.exit_code;
  }
  summary["folder"] = text_of(folder, longest_path);
  return summary;
}

std::string line_of(const Json& summary) {
  return summary.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

// Shortens the longer of the two sentences until the line fits a termination message.
std::string message_of(Json summary) {
  constexpr std::size_t step = 16;
  // A path that is already cut leads nowhere, so it gives up its room first.
  if (summary["folder"].is_string() && summary["folder"].get<std::string>().ends_with("..."))
    summary["folder"] = text_of(summary["folder"].get<std::string>(), longest_name);
  for (std::size_t most = longest_summary;
       most != 0 && line_of(summary).size() > longest_message;) {
    most -= step;
    for (const char* key : {"summary", "fix"}) {
      if (summary[key].is_string()) summary[key] = text_of(summary[key].get<std::string>(), most);
    }
  }
  return line_of(summary);
}

// The GPU that ran out in the process that failed first, or else the only one that it used.
Json gpu_of(const analyzer::Report& report) {
  const analyzer::Origin& first = report.first_failure;
  std::vector<const analyzer::DeviceMemory*> devices;
  for (const analyzer::Process& process : report.processes) {
    const bool is_first = (first.host.empty() || process.origin.host == first.host) &&
                          (first.pid ? process.origin.pid == first.pid
                                     : !first.rank || process.origin.rank == first.rank);
    if (!is_first) continue;
    for (const analyzer::DeviceMemory& device : process.devices) devices.push_back(&device);
  }
  if (std::ranges::any_of(devices, &analyzer::DeviceMemory::ran_out))
    std::erase_if(devices, [](const auto* device) { return !device->ran_out; });
  const auto is_other = [&](const auto* device) {
    return device->uuid != devices.front()->uuid || device->device != devices.front()->device;
  };
  if (devices.empty() || std::ranges::any_of(devices, is_other)) return nullptr;
  return {{"device", devices.front()->device},
          {"index", known(devices.front()->index)},
          {"uuid", text_of(devices.front()->uuid, longest_name)}};
}

// A script's loop stops at Ctrl-C only if its command dies of SIGINT.
bool was_interrupted(const recording::RunSummary& run) {
  return (run.signal == SIGINT && !recording::has_stopped_itself(run, SIGINT)) ||
         recording::got_from_outside(run, SIGINT);
}

bool is_jobs_output(const std::string& path) {
  struct stat file{};
  if (path == "/dev/null" || stat(path.c_str(), &file) != 0) return false;
  return std::ranges::any_of(std::array{STDOUT_FILENO, STDERR_FILENO}, [&](int fd) {
    struct stat stream{};
    return fstat(fd, &stream) == 0 && stream.st_dev == file.st_dev && stream.st_ino == file.st_ino;
  });
}

bool holds_other_text(const std::string& path) {
  constexpr std::string_view start = R"({"schema":)";
  try {
    return fs::is_regular_file(path) && !start.starts_with(os::read_file(path, start.size()));
  } catch (const std::system_error&) {
    return true;
  }
}

// To open /dev/stdout anew would truncate the job's log. And by the end, the supervisor has closed
// the descriptors that a path such as /dev/fd/3 goes through.
std::string stable_name(const std::string& path) {
  if (path == on_stderr || is_jobs_output(path)) return std::string(on_stderr);
  std::error_code unresolved;
  const fs::path real = fs::canonical(path, unresolved);
  return unresolved ? path : real.string();
}

}  // namespace

std::string verdict_of(analyzer::Report report, bool anonymize) {
  if (anonymize) analyzer::Anonymizer().apply(report);
  if (!report.failed && report.end_was_seen && report.diagnoses.empty())
    return line_of({{"notice", text_of(pipeline::notice_of(report), longest_summary)}});
  Json verdict{{"retry", analyzer::retry_can_help(analyzer::triage_of_one_job(report))}};
  if (report.diagnoses.empty()) return line_of(verdict);
  const analyzer::Diagnosis& best = report.diagnoses.front();
  const analyzer::Origin& first = report.first_failure;
  const bool has_one_host = first.host.empty() && report.ranks.empty();
  verdict.update({{"cause", text_of(best.cause, longest_name)},
                  {"confidence", name_of(best.confidence)},
                  {"summary", text_of(best.summary, longest_summary)},
                  {"rank", known(first.rank)},
                  {"host", text_of(has_one_host ? report.metadata.host : first.host, longest_name)},
                  {"gpu", gpu_of(report)},
                  {"fix", text_of(best.fixes.empty() ? "" : best.fixes.front(), longest_fix)},
                  {"signature", text_of(report.signature, longest_name)}});
  return line_of(verdict);
}

Outcome::Outcome(const Options& options, bool anonymize)
    : file_(stable_name(options.summary_file)),
      retry_code_(options.retry_exit_code),
      hook_(options.on_failure),
      anonymize_(anonymize) {
  if (!has_listener()) return;
  void* page = mmap(nullptr, most_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page != MAP_FAILED)
    verdict_.reset(static_cast<char*>(page), [](char* start) { munmap(start, most_bytes); });
}

void Outcome::disown_earlier_summary() {
  if (!holds_other_text(file_)) begin({});
}

void Outcome::begin(const fs::path& folder) {
  if (file_.empty()) return;
  Json summary = blank_summary();
  summary["summary"] =
      folder.empty()
          ? "The job's end was not recorded."
          : "The job's end was not recorded. It is still running, or it was killed along with "
            "cutriage, as by an OOM kill of the whole container. Run cutriage analyze on the "
            "folder.";
  summary["folder"] = text_of(shown(folder), longest_path);
  write(line_of(summary), false);
}

void Outcome::take_verdict(std::string_view verdict) const {
  if (verdict_) verdict_.get()[verdict.copy(verdict_.get(), most_bytes - 1)] = '\0';
}

void Outcome::note_ending(const recording::RunSummary& run, const fs::path& folder) {
  if (file_.empty()) return;
  Json summary = summary_of(run, shown(folder));
  if (recording::has_failed(run)) {
    summary["summary"] =
        "The job failed. cutriage has not finished its diagnosis, or was stopped before it could. "
        "Run cutriage analyze on the folder.";
  } else {
    summary["retry"] = false;
  }
  write(line_of(summary), false);
}

std::optional<int> Outcome::end(const recording::RunSummary& run, const fs::path& folder) {
  if (!has_listener()) return std::nullopt;
  Json summary = summary_of(run, shown(folder));
  summary["retry"] = false;
  const Json verdict = Json::parse(verdict_ ? verdict_.get() : "", nullptr, false);
  if (recording::has_failed(run)) {
    summary["summary"] = "The job failed, and there is no diagnosis.";
    if (verdict.is_object() && !verdict.contains("notice")) summary.update(verdict);
  } else if (verdict.contains("notice")) {
    summary["summary"] = verdict["notice"];
  }
  write(message_of(summary), true);
  if (recording::has_failed(run) && !hook_.empty()) {
    supervisor::let_signals_end_us(false);  // the job's own ending is still to be passed on
    pipeline::run_hook_once(folder, run, longest_hook,
                            [&] { run_failure_hook(hook_, line_of(summary)); });
  }
  return summary["retry"] == true && !was_interrupted(run) ? retry_code_ : std::nullopt;
}

void Outcome::end_unstarted(const std::string& why, int exit_code) {
  Json summary = blank_summary();
  summary.update({{"failed", true},
                  {"summary", text_of(shown(why), longest_summary)},
                  {"retry", false},
                  {"exit_code", exit_code}});
  write(line_of(summary), true);
  if (!hook_.empty()) run_failure_hook(hook_, line_of(summary));
}

void Outcome::end_for_bad_usage(const std::string& why, int exit_code) {
  if (file_ == on_stderr || !holds_other_text(file_)) end_unstarted(why, exit_code);
}

std::string Outcome::shown(const std::string& text) const {
  if (!anonymize_) return text;
  analyzer::Anonymizer anonymizer;
  anonymizer.learn(text);
  return anonymizer(text);
}

// In place, since /dev/termination-log is a mounted file that nothing can be renamed over.
void Outcome::write(const std::string& text, bool is_final) {
  if (file_.empty()) return;
  std::error_code missing;
  const bool is_stream = file_ == on_stderr || fs::is_other(file_, missing);
  if (!is_final && is_stream) return;  // an interim summary could not be overwritten
  if (file_ == on_stderr) {
    os::write_all(STDERR_FILENO, text);
    return;
  }
  // A signal after the truncation would leave the file empty.
  sigset_t held;
  sigemptyset(&held);
  if (!is_stream) {
    for (const int signal : {SIGINT, SIGTERM, SIGQUIT}) sigaddset(&held, signal);
  }
  sigset_t before;
  sigprocmask(SIG_BLOCK, &held, &before);
  const os::Descriptor file(
      open(file_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666));
  const bool is_written = file && os::write_all(file.get(), text);
  const std::string reason = std::strerror(errno);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  if (!is_written && !std::exchange(has_complained_, true))
    os::say(printable("cannot write the summary to " + file_ + ": " + reason));
}

}  // namespace cutriage::controller
