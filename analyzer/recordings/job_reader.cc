#include "analyzer/recordings/job_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/recordings/core/gpu_core_reader.h"
#include "analyzer/recordings/cuda/call_events.h"
#include "analyzer/recordings/cuda/gpu_events.h"
#include "analyzer/recordings/cuda/gpu_health.h"
#include "analyzer/recordings/cuda/pending_kernels.h"
#include "analyzer/recordings/dumps/kept_dumps.h"
#include "analyzer/recordings/host/memory_events.h"
#include "analyzer/recordings/host/open_file_events.h"
#include "analyzer/recordings/live/snapshots_reader.h"
#include "analyzer/recordings/notebook_reader.h"
#include "analyzer/recordings/or_note.h"
#include "analyzer/recordings/output_reader.h"
#include "analyzer/recordings/source_lines.h"
#include "analyzer/recordings/thread_events.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/process_format.h"
#include "lib/recording/reader/memory_reader.h"
#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/run_folder.h"
#include "lib/recording/store/run_summary.h"
#include "lib/recording/store/snapshot_file.h"
#include "lib/recording/store/software.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

RecordedProcess load_process(const fs::path& file, const StackNamer& name_stacks,
                             std::vector<std::string>& notes) {
  RecordedProcess recorded{.process = recording::read_process_or_snapshot(file),
                           .source = file.string()};
  const fs::path stacks = recording::stacks_path(file);
  const bool stored = fs::exists(stacks) &&
                      or_note(notes, [&] { recorded.stacks = recording::read_stacks(stacks); });
  if (!stored && recording::has_stacks(recorded.process))
    recorded.stacks = name_stacks(recorded.process);
  return recorded;
}

void add_process_event(ProcessEvents& events) {
  const recording::Process& process = events.process();
  std::string modules;
  for (const recording::Module& module : process.modules) modules += module.path + "\n";
  Event& event = events.add("process", process.created_ns, "");
  event.fields["command"] = join(process.command);
  event.fields["modules"] = modules;
  if (const auto test = process.environment.find("PYTEST_CURRENT_TEST");
      test != process.environment.end())
    event.fields["pytest_test"] = test->second;
  event.fields["ancestors"] = join(process.cuda.ancestors, "\n");
  event.fields["tracer"] = process.cuda.tracer;
  event.fields["has_nvbit"] = process.cuda.has_nvbit;
  if (process.exit_code) event.fields["exit_code"] = static_cast<double>(*process.exit_code);
}

std::uint64_t end_of(const RecordedFolder& folder) { return folder.run ? folder.run->ended_ns : 0; }

void add_gpus(const RecordedFolder& folder, std::span<const RecordedFolder> host,
              std::vector<ProcessEvents>& by_process, Evidence& evidence) {
  recording::GpuSamples samples;
  or_note(evidence.notes, [&] { samples = read_gpu_samples(folder.path); });
  add_machine_gpus(samples, evidence);

  TimedEvents unused;
  std::vector<ProcessEvents> on_host;
  for (const RecordedFolder& each : host) {
    for (const RecordedProcess& recorded : each.processes)
      on_host.emplace_back(recorded, end_of(each), unused);
  }
  add_device_events(by_process, on_host, samples, folder.run ? folder.run->started_ns : 0,
                    std::span(evidence.processes).last(by_process.size()));
}

void add_gpu_trouble(const RecordedFolder& folder, std::span<const RecordedFolder> host,
                     std::span<const ProcessEvents> by_process, Evidence& evidence) {
  const auto uses_cuda = [](const ProcessEvents& each) { return each.process().cuda.used; };
  if (std::ranges::none_of(by_process, uses_cuda)) return;
  std::vector<recording::GpuSamples> samples;
  std::vector<std::string> told_elsewhere;
  for (const RecordedFolder& each : host)
    or_note(told_elsewhere, [&] { samples.push_back(read_gpu_samples(each.path)); });
  std::ranges::move(gpu_trouble_of(by_process, samples, folder.path / recording::gpu_samples_name),
                    std::back_inserter(evidence.events));
}

void add_processes(const RecordedFolder& folder, std::span<const RecordedFolder> host,
                   Evidence& evidence) {
  TimedEvents events;
  std::vector<ProcessEvents> by_process;
  for (const RecordedProcess& recorded : folder.processes) {
    const recording::Process& process = recorded.process;
    ProcessEvents& own = by_process.emplace_back(recorded, end_of(folder), events);
    add_process_event(own);
    add_thread_events(own);
    add_call_events(own);
    add_live_stacks(process, recorded.source, evidence);
    evidence.processes.push_back(
        {.origin = origin_of(process),
         .command = process.command,
         .threads = threads_of(recorded),
         .calls = process.calls,
         .pending_kernels = pending_kernels_of(process, recorded.stacks.sites),
         .launches = process.cuda.launches,
         .driver_log = process.cuda.driver_log});
    add_profiler_events(own, evidence.processes.back());
    evidence.environment.insert(process.environment.begin(), process.environment.end());
    std::ranges::copy(recorded.stacks.notes, std::back_inserter(evidence.notes));
    for (const std::string& loss : process.losses) {
      evidence.notes.push_back(
          fmt::format("The recording of process {} lacks {}.", process.pid, loss));
    }
  }
  add_gpus(folder, host, by_process, evidence);
  add_gpu_cores(folder.path, by_process, events, evidence);
  or_note(evidence.notes,
          [&] { add_host_memory_events(folder.path, by_process, events, evidence); });
  std::ranges::stable_sort(events, {}, &TimedEvent::time_ns);
  for (TimedEvent& timed : events) evidence.events.push_back(std::move(timed.event));
  add_gpu_trouble(folder, host, by_process, evidence);
  std::ranges::stable_partition(evidence.processes,
                                [](const Process& each) { return !each.threads.empty(); });
}

// For settings and software, the job's first supervisor stands for all: see rules/software.yaml.
void add_setting_events(const recording::RunSummary& run, Evidence& evidence) {
  if (!evidence.command.empty()) return;
  for (const auto& [name, value] : run.environment) {
    evidence.events.push_back(
        {.kind = "setting", .fields = {{"name", name}, {"setting", value}}, .recorded = true});
  }
}

void add_software_events(const fs::path& folder, Evidence& evidence) {
  const fs::path file = folder / recording::software_name;
  const auto is_listed = [](const Event& event) {
    return event.recorded && event.kind == "software";
  };
  if (!exists(file) || std::ranges::any_of(evidence.events, is_listed)) return;
  for (const recording::Software& each : recording::read_software(file)) {
    evidence.events.push_back({.kind = "software",
                               .fields = {{"sort", each.kind},
                                          {"name", each.name},
                                          {"version", each.version},
                                          {"build_id", each.build_id},
                                          {"path", each.path}},
                               .recorded = true});
  }
}

Event job_event(const recording::RunSummary& run, const std::string& source) {
  Event job{.kind = "job", .origin = {.pid = run.pid, .host = run.host}, .recorded = true};
  job.fields["command"] = join(run.command);
  if (run.ended_ns == 0) return job;
  job.fields["ended"] = true;
  job.fields["seen_at"] = seconds_between(0, run.ended_ns);
  job.fields["failed_on"] = run.failed_on;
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
  const std::string sender = signal.sender == 0 ? "the terminal or Linux itself"
                                                : fmt::format("process {}", signal.sender);
  return {.kind = "outside_signal",
          .fields = {{"signal", signal_name(signal.signal)},
                     {"seen_at", seconds_between(0, signal.time_ns)},
                     {"from_job", signal.from_job},
                     {"seconds_before_end", seconds_between(signal.time_ns, run.ended_ns)}},
          .quotes = {{fmt::format("the job got {} from {}", signal_name(signal.signal), sender),
                      source}},
          .origin = {.pid = run.pid, .host = run.host},
          .recorded = true};
}

}  // namespace

RecordedFolder open_folder(const fs::path& path) {
  RecordedFolder folder{path};
  if (const fs::path file = path / recording::summary_name; fs::exists(file))
    or_note(folder.notes, [&] { folder.run = recording::read_summary(file); });
  or_note(folder.notes, [&] { folder.notebook = recording::read_notebook_state(path); });
  if (std::error_code unknown; fs::exists(path / recording::mark::dropped, unknown))
    folder.notes.emplace_back(
        "So many processes failed that only the first and the latest are recorded.");
  return folder;
}

void load_processes(RecordedFolder& folder, const StackNamer& name_stacks) {
  const auto load = [&](const fs::path& file) -> RecordedProcess {
    if (!folder.is_skimmed) return load_process(file, name_stacks, folder.notes);
    return {.process = recording::read_process_or_snapshot(file), .source = file.string()};
  };
  for (const fs::path& file :
       recording::files_with_suffix(folder.path, recording::process_suffix)) {
    const fs::path wanted =
        folder.notebook ? file_at_end_of(folder.notebook->activity, file) : file;
    or_note(folder.notes, [&] { folder.processes.push_back(load(wanted)); });
  }
  for (const fs::path& file : recording::latest_snapshots(folder.path)) {
    or_note(folder.notes, [&] { add_snapshot(load(file), folder.processes); });
  }
  if (const auto& notebook = folder.notebook)
    or_note(folder.notes, [&] { keep_to_activity(notebook->activity, folder); });
}

void add_folder(const RecordedFolder& folder, std::span<const RecordedFolder> host,
                LogFormats& formats, Evidence& evidence) {
  evidence.folder = folder.path.string();
  std::ranges::copy(folder.notes, std::back_inserter(evidence.notes));
  add_processes(folder, host, evidence);
  const recording::RunSummary run = folder.run.value_or(recording::RunSummary());
  const std::string summary_file = folder.path / recording::summary_name;
  for (const recording::OutsideSignal& signal : run.outside_signals) {
    evidence.events.push_back(signal_event(signal, run, summary_file));
  }
  or_note(evidence.notes, [&] { add_open_file_events(folder.path, evidence); });
  or_note(evidence.notes, [&] { read_snapshots(folder, evidence); });
  read_kept_dumps(folder.path, evidence);
  if (!folder.is_skimmed) {
    or_note(evidence.notes, [&] { add_software_events(folder.path, evidence); });
    or_note(evidence.notes, [&] { evidence.metadata.sources = load_source_lines(folder.path); });
  }
  std::string last_words;
  if (const auto& notebook = folder.notebook) {
    or_note(evidence.notes,
            [&] { last_words = read_cell_output(notebook->activity, folder, formats, evidence); });
  } else {
    last_words = read_output(folder.path, formats, evidence);
  }
  if (!folder.run) return;
  if (!folder.is_skimmed) add_setting_events(run, evidence);
  evidence.metadata.started_ns = run.started_ns;
  evidence.metadata.ended_ns = run.ended_ns;
  evidence.command = run.command;
  evidence.events.push_back(job_event(run, summary_file));
  evidence.events.back().fields["last_words"] = std::move(last_words);
  if (run.ended_ns != 0) evidence.failed = recording::has_failed(run);
  if (std::error_code unknown;
      recording::has_failed(run) && fs::exists(folder.path / recording::mark::unread, unknown)) {
    evidence.notes.emplace_back(
        "The job's stderr was not read, since it is a socket or a device such as /dev/null. Send "
        "it to a file or a pipe.");
  }
  if (folder.notebook) add_notebook(*folder.notebook, evidence);
}

bool is_still_recording(const RecordedFolder& folder) {
  try {
    return recording::read_job_memory(folder.path / recording::memory_file_name).is_being_written;
  } catch (const std::runtime_error&) {
    return false;
  }
}

void read_process_file(const fs::path& file, const StackNamer& name_stacks, Evidence& evidence) {
  add_process(load_process(file, name_stacks, evidence.notes), evidence);
}

void add_process(RecordedProcess recorded, Evidence& evidence) {
  const RecordedFolder alone{.processes = {std::move(recorded)}};
  add_processes(alone, {&alone, 1}, evidence);
}

}  // namespace cutriage::analyzer
