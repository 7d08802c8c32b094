#include "analyzer/readers/job_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/evidence/quantities.h"
#include "analyzer/readers/cuda/call_events.h"
#include "analyzer/readers/cuda/gpu_events.h"
#include "analyzer/readers/cuda/pending_kernels.h"
#include "analyzer/readers/cuda/profiler_events.h"
#include "analyzer/readers/host/memory_events.h"
#include "analyzer/readers/log_reader.h"
#include "analyzer/readers/software_events.h"
#include "analyzer/readers/source_lines.h"
#include "analyzer/readers/thread_events.h"
#include "recording/files.h"
#include "recording/output_buffer.h"
#include "recording/process_format.h"
#include "recording/run_folder.h"
#include "recording/run_summary.h"
#include "recording/snapshot_file.h"

namespace cutriage::analyzer {
namespace {

namespace fs = std::filesystem;

template <typename Read>
bool or_note(Evidence& evidence, Read read) {
  try {
    read();
    return true;
  } catch (const recording::NewerFormat&) {
    throw;
  } catch (const std::runtime_error& error) {
    evidence.notes.push_back(fmt::format("Left out: {}.", error.what()));
    return false;
  }
}

RecordedProcess load_process(const fs::path& file, const StackNamer& name_stacks,
                             Evidence& evidence) {
  RecordedProcess recorded{.process = recording::read_process_or_snapshot(file),
                           .source = file.string()};
  const fs::path stacks = recording::stacks_path(file);
  const bool stored = fs::exists(stacks) &&
                      or_note(evidence, [&] { recorded.stacks = recording::read_stacks(stacks); });
  if (!stored && recording::has_stacks(recorded.process))
    recorded.stacks = name_stacks(recorded.process);
  return recorded;
}

void add_process_event(ProcessEvents& events) {
  const recording::Process& process = events.process();
  std::string modules;
  for (const recording::Module& module : process.modules) modules += module.path + "\n";
  Event& event = events.add("process", process.created_ns, "");
  event.fields["command"] = fmt::format("{}", fmt::join(process.command, " "));
  event.fields["modules"] = modules;
  if (const auto test = process.environment.find("PYTEST_CURRENT_TEST");
      test != process.environment.end())
    event.fields["pytest_test"] = test->second;
  event.fields["ancestors"] = fmt::format("{}", fmt::join(process.cuda.ancestors, "\n"));
  event.fields["tracer"] = process.cuda.tracer;
  event.fields["has_nvbit"] = process.cuda.has_nvbit;
  if (process.exit_code) event.fields["exit_code"] = static_cast<double>(*process.exit_code);
}

void add_processes(const std::vector<RecordedProcess>& processes, const fs::path& folder,
                   std::uint64_t job_end_ns, Evidence& evidence) {
  TimedEvents events;
  std::vector<ProcessEvents> by_process;
  for (const RecordedProcess& recorded : processes) {
    const recording::Process& process = recorded.process;
    ProcessEvents& own = by_process.emplace_back(recorded, job_end_ns, events);
    add_process_event(own);
    add_thread_events(own);
    add_call_events(own);
    evidence.processes.push_back({.origin = origin_of(process),
                                  .command = process.command,
                                  .threads = threads_of(recorded),
                                  .calls = process.calls,
                                  .pending_kernels = pending_kernels_of(process),
                                  .driver_log = process.cuda.driver_log});
    add_profiler_events(own, evidence.processes.back());
    evidence.environment.insert(process.environment.begin(), process.environment.end());
    std::ranges::copy(recorded.stacks.notes, std::back_inserter(evidence.notes));
    for (const std::string& loss : process.losses) {
      evidence.notes.push_back(
          fmt::format("The recording of process {} lacks {}.", process.pid, loss));
    }
  }
  recording::GpuLooks looks;
  or_note(evidence, [&] { looks = read_gpu_looks(folder); });
  add_machine_gpus(looks, evidence);
  add_gpu_cores(folder, evidence);
  add_device_events(by_process, looks, std::span(evidence.processes).last(processes.size()));
  or_note(evidence, [&] { add_host_memory_events(folder, by_process, events, evidence); });
  std::ranges::stable_sort(events, {}, &TimedEvent::time_ns);
  for (TimedEvent& timed : events) evidence.events.push_back(std::move(timed.event));
  std::ranges::stable_partition(evidence.processes,
                                [](const Process& each) { return !each.threads.empty(); });
}

// Returns the last words of stderr, or else of stdout.
std::string read_output(const fs::path& folder, LogFormats& formats, Evidence& evidence) {
  std::string last_words;
  for (const fs::path& log : recording::files_with_suffix(folder, recording::output_suffix)) {
    or_note(evidence, [&] {
      std::string words = read_log_text(recording::read_file(log), log.string(), formats, evidence);
      if (last_words.empty()) last_words = std::move(words);
    });
  }
  // These remain if the supervisor was killed.
  for (const fs::path& ring : recording::files_with_suffix(folder, recording::live_output_suffix)) {
    or_note(evidence, [&] {
      read_log_text(recording::OutputBuffer::read(ring), ring.string(), formats, evidence);
    });
  }
  return last_words;
}

Event job_event(const recording::RunSummary& run, const std::string& source) {
  Event job{.kind = "job", .origin = {.pid = run.pid, .host = run.host}, .recorded = true};
  job.fields["command"] = fmt::format("{}", fmt::join(run.command, " "));
  if (run.ended_ns == 0) return job;
  job.fields["ended"] = true;
  job.fields["failed"] = recording::has_failed(run);
  if (run.signal != 0) {
    job.fields["signal"] = signal_name(run.signal);
    job.quotes.push_back({"the job was ended by " + signal_name(run.signal), source});
  } else {
    job.fields["exit_code"] = static_cast<double>(run.exit_code);
    job.quotes.push_back({fmt::format("the job exited with code {}", run.exit_code), source});
  }
  return job;
}

Event signal_event(const recording::OutsideSignal& signal, const recording::RunSummary& run,
                   const std::string& source) {
  const std::string sender =
      signal.sender == 0 ? "the terminal or the kernel" : fmt::format("process {}", signal.sender);
  const auto before_end = static_cast<std::int64_t>(run.ended_ns - signal.time_ns);
  return {.kind = "outside_signal",
          .fields = {{"signal", signal_name(signal.signal)},
                     {"seconds_before_end", static_cast<double>(before_end) / 1e9}},
          .quotes = {{fmt::format("the job got {} from {}", signal_name(signal.signal), sender),
                      source}},
          .origin = {.pid = run.pid, .host = run.host},
          .recorded = true};
}

}  // namespace

void read_job_folder(const fs::path& folder, LogFormats& formats, const StackNamer& name_stacks,
                     Evidence& evidence) {
  evidence.folder = folder.string();
  const fs::path summary_file = folder / recording::summary_name;
  recording::RunSummary run;
  const bool supervised = fs::exists(summary_file) &&
                          or_note(evidence, [&] { run = recording::read_summary(summary_file); });

  std::vector<RecordedProcess> processes;
  for (const fs::path& file : recording::files_with_suffix(folder, recording::process_suffix)) {
    or_note(evidence, [&] { processes.push_back(load_process(file, name_stacks, evidence)); });
  }
  for (const fs::path& file : recording::latest_snapshots(folder)) {
    or_note(evidence, [&] { add_snapshot(load_process(file, name_stacks, evidence), processes); });
  }
  add_processes(processes, folder, run.ended_ns, evidence);
  for (const recording::OutsideSignal& signal : run.outside_signals) {
    evidence.events.push_back(signal_event(signal, run, summary_file.string()));
  }
  or_note(evidence, [&] { add_software_events(folder, evidence); });
  or_note(evidence, [&] { evidence.circumstances.sources = load_source_lines(folder); });
  std::string last_words = read_output(folder, formats, evidence);
  if (!supervised) return;
  add_setting_events(run, evidence);
  evidence.circumstances.started_ns = run.started_ns;
  evidence.circumstances.ended_ns = run.ended_ns;
  evidence.command = run.command;
  evidence.events.push_back(job_event(run, summary_file.string()));
  evidence.events.back().fields["last_words"] = std::move(last_words);
  if (run.ended_ns != 0) evidence.failed = recording::has_failed(run);
}

void read_process_file(const fs::path& file, const StackNamer& name_stacks, Evidence& evidence) {
  add_process(load_process(file, name_stacks, evidence), evidence);
}

void add_process(RecordedProcess recorded, Evidence& evidence) {
  add_processes({std::move(recorded)}, {}, 0, evidence);
}

}  // namespace cutriage::analyzer
