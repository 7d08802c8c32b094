#include "analyzer/recordings/notebook_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "analyzer/logs/log_reader.h"
#include "analyzer/model/frame_names.h"
#include "lib/os/files.h"
#include "lib/recording/format/cuda_terms.h"
#include "lib/recording/format/job_files.h"
#include "lib/secrets/secrets.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using recording::Activity;
using Cells = std::map<std::string, int>;

constexpr std::size_t longest_first_line = 80;

std::string name_of_cell(int number) { return fmt::format("In[{}]", number); }

std::string with_cell_names(std::string text, const Cells& cells) {
  for (const auto& [file, number] : cells)
    text = replace_all(std::move(text), file, name_of_cell(number));
  return text;
}

// Also drops the frames outside the outermost cell, which are Jupyter's and always the same.
template <typename Frames>
void name_cells(Frames& frames, const Cells& cells) {
  std::size_t end = frames.size();
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const auto cell = frames[i].python ? cells.find(frames[i].file) : cells.end();
    if (cell != cells.end()) frames[i].file = name_of_cell(cell->second);
    if (is_in_cell(frames[i])) end = i + 1;
  }
  frames.resize(end);
}

void name_cells_in(recording::ProcessStacks& stacks, const Cells& cells) {
  for (recording::ThreadStack& thread : stacks.threads) name_cells(thread.frames, cells);
  for (auto* numbered : {&stacks.host_refusals, &stacks.cuda_errors, &stacks.sites}) {
    for (recording::NumberedStack& stack : *numbered) name_cells(stack.frames, cells);
  }
}

bool is_during(const Activity& activity, std::uint64_t time_ns) {
  return time_ns >= activity.since_ns && (activity.until_ns == 0 || time_ns <= activity.until_ns);
}

bool lived_during(const Activity& activity, const recording::Process& process) {
  std::uint64_t end_ns = process.exit_code ? process.exit_ns : process.heap.gone_ns;
  if (!process.crashes.empty()) end_ns = process.crashes.front().time_ns;
  if (end_ns != 0 && end_ns < activity.since_ns) return false;
  return activity.until_ns == 0 || process.created_ns <= activity.until_ns;
}

bool is_fault(const recording::Failure& error) {
  return recording::is_kernels_fault(error.error, error.runtime_version);
}

// A CUDA kernel's fault spoils the context for all later cells, but explains only the cells in
// which a CUDA call failed.
void keep_cuda_errors_of(const Activity& activity, recording::Process& process) {
  const bool has_met_it = std::ranges::any_of(process.calls, [&](const recording::Call& call) {
    return is_during(activity, call.time_ns) && call.result != 0;
  });
  std::erase_if(process.cuda_errors.kept, [&](const recording::Failure& error) {
    return !is_during(activity, error.time_ns) &&
           !(has_met_it && error.time_ns < activity.since_ns && is_fault(error));
  });
  for (recording::DeviceTensors& tensors : process.tensors) {
    if (tensors.oom && !is_during(activity, tensors.oom->time_ns)) tensors.oom.reset();
  }
}

// Empty if no GPU kernel has faulted.
std::string note_on_fault(const Activity& activity, const recording::Process& process) {
  const auto fault = std::ranges::find_if(process.cuda_errors.kept, is_fault);
  if (fault == process.cuda_errors.kept.end()) return "";
  const bool is_earlier = fault->time_ns < activity.since_ns;
  const std::string when = is_earlier ? "A GPU kernel faulted before this cell." : "";
  if (activity.until_ns == 0) return activity.is_running ? when : "";
  return when + (is_earlier ? " " : "") +
         "CUDA calls will fail until you restart Jupyter's kernel.";
}

// Drops the signals and OOM kills from before the cell. Their times count back from the job's end.
void drop_earlier_events(const Activity& activity, Evidence& evidence) {
  const std::uint64_t end_ns = evidence.metadata.ended_ns;
  const double length = static_cast<double>(end_ns - std::min(end_ns, activity.since_ns)) / 1e9;
  std::erase_if(evidence.events, [&](const Event& event) {
    // Jupyter interrupts with SIGINT, and the process goes on.
    if (event.kind == "outside_signal" && event.fields.at("signal") == Value("SIGINT")) return true;
    return (event.kind == "outside_signal" || event.kind == "oom_victim") && end_ns != 0 &&
           number_of(event, "seconds_before_end").value_or(0) > length + 1;
  });
}

}  // namespace

fs::path file_at_end_of(const Activity& activity, const fs::path& process_file) {
  const fs::path copy = process_file.string() + std::string(recording::at_error_suffix);
  std::error_code unknown;
  return activity.until_ns != 0 && fs::exists(copy, unknown) ? copy : process_file;
}

void keep_to_activity(const Activity& activity, RecordedFolder& folder) {
  std::erase_if(folder.processes, [&](const RecordedProcess& recorded) {
    return !lived_during(activity, recorded.process);
  });
  const Cells cells = recording::read_cell_files(folder.path);
  for (RecordedProcess& recorded : folder.processes) {
    recording::Process& process = recorded.process;
    std::erase_if(process.host_refusals.kept, [&](const recording::Failure& refusal) {
      return !is_during(activity, refusal.time_ns);
    });
    if (folder.notebook && process.pid == folder.notebook->pid) {
      if (std::string note = note_on_fault(activity, process); !note.empty())
        folder.notes.push_back(std::move(note));
    }
    keep_cuda_errors_of(activity, process);
    name_cells_in(recorded.stacks, cells);
  }
}

std::string read_cell_output(const Activity& activity, const RecordedFolder& folder,
                             LogFormats& formats, Evidence& evidence) {
  const std::string text = recording::output_during(activity, folder.path);
  return text.empty()
             ? ""
             : read_log_text(text, folder.path / recording::last_output_name, formats, evidence);
}

void add_notebook(const recording::Notebook& notebook, Evidence& evidence) {
  drop_earlier_events(notebook.activity, evidence);
  evidence.events.push_back({.kind = "notebook", .recorded = true});
  if (notebook.activity.until_ns != 0) return;
  const std::string of = notebook.name.empty() ? "" : " of " + base_name(notebook.name);
  evidence.notes.insert(evidence.notes.begin(),
                        "The Jupyter kernel" + of + activity_text(notebook.activity));
}

std::string activity_text(const Activity& activity) {
  if (!activity.is_running) return " was running no cell.";
  if (activity.cell == 0) return " was running code that has no cell number.";
  std::string line = secrets::masked(activity.first_line);
  if (line.size() > longest_first_line)
    line = fmt::format("{}…", first_bytes(line, longest_first_line));
  return fmt::format(" was running {}, which starts with: {}", name_of_cell(activity.cell), line);
}

Evidence read_cell_error(const fs::path& path, const recording::CellError& error,
                         LogFormats& formats, const StackNamer& name_stacks) {
  RecordedFolder folder = open_folder(path);
  if (!folder.notebook || !folder.run)
    throw std::runtime_error("the Jupyter kernel's recording is gone from " + path.string());
  folder.notebook->activity = error.activity;
  folder.run->ended_ns = error.activity.until_ns;
  load_processes(folder, name_stacks);

  Evidence evidence;
  add_folder(folder, {&folder, 1}, formats, evidence);
  // The cell has failed, and the job has not ended.
  std::erase_if(evidence.events, [](const Event& event) {
    return event.kind == "job" || event.kind == "outside_signal";
  });
  evidence.failed = true;
  evidence.folder.clear();
  for (Process& process : evidence.processes) process.is_cut_short = false;
  const Cells cells = recording::read_cell_files(path);
  read_log_text(with_cell_names(error.traceback, cells), "traceback", formats, evidence);
  // Jupyter's traceback is whole, even if the log reader does not recognize the exception's name.
  std::erase_if(evidence.events, [](const Event& event) { return event.kind == "cut_traceback"; });
  for (Event& event : evidence.events) name_cells(event.stack, cells);
  for (const recording::GpuVariable& variable : error.variables) {
    evidence.events.push_back(
        {.kind = "gpu_variable",
         .fields = {{"name", variable.name}, {"bytes", static_cast<double>(variable.bytes)}},
         .recorded = true});
  }
  return evidence;
}

}  // namespace cutriage::analyzer
