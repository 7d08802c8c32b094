// What the sections of a report hold, as lines of printable text or as parts of a document. Each is
// empty where there is no data.
#pragma once

#include "analyzer/reports/content/report_parts.h"
#include "analyzer/reports/document/document.h"

namespace cutriage::analyzer {

Lines fix_lines(const Report& report, std::size_t width);
Lines evidence_lines(const Report& report, std::size_t width);
Parts evidence_parts(const Report& report);
Parts suspect_list(const Report& report);
Lines note_lines(const Report& report, std::size_t width);
Parts bounded_list(Lines items);
// The diagnoses after the best: either those of failed tests, or the rest.
Parts other_diagnoses(const Report& report, bool of_tests);
Lines other_test_lines(const Report& report, std::size_t width);
// "ranks 0-36,38-511: finished (node1, node2, node3 and 61 more)". A lone host is not named.
Lines rank_lines(const Report& report, std::size_t width);
Parts rank_table(const Report& report);
// The chain of waits that leads to the odd ranks, a sentence a link.
Lines wait_lines(const Report& report, std::size_t width);
Parts wait_list(const Report& report);

// For a report with no diagnosis: "no failure found", and how far that holds.
std::string all_clear_text(const Report& report);
// A row for each run but the last. Of many runs, only those that failed.
Parts earlier_runs(const Report& report);
Parts survived_list(const Report& report, bool at_ending);
// "step 120 of 500, epoch 2, last finite loss 0.31, after 4 min, last checkpoint out/100".
std::string progress_text(const Report& report);
Lines explanation_lines(const Report& report, std::size_t width);

// For a classified stack. Frames that every crash has are left out, and runs of frames that
// repeat, or that have no names, are folded.
Lines stack_lines(const Stack& stack, std::size_t width);
// The stacks of all threads. Threads with the same stack are shown as one.
Lines thread_lines(const Report& report, std::size_t width);

// The processes on each branch, and below them its innermost frames. Empty for a lone thread, whose
// stack says the same.
Lines tree_lines(const StackTree& tree, std::size_t width, std::size_t most_branches = 7);

// The lines of the user's code that hold the most, summed over the processes.
Lines holder_lines(const std::vector<Process>& processes, std::size_t width);
// The last large allocations of the largest process that was cut short, the newest first.
Lines allocation_lines(const Report& report, std::size_t width);

// Whether the process had freed most of its memory when this was recorded, as JAX does at exit.
bool is_only_leftovers(const DeviceMemory& device);
// The lines that made the most of these tensors, by class.
Lines tensor_lines(const std::vector<MemorySite>& sites, std::size_t width);

struct GpuPart {
  std::string name;
  std::uint64_t bytes = 0;
  std::string style;  // its class in the HTML report
};
bool is_in_framework(const Frame& frame);
// "optimizer state" for "optimizer".
std::string class_title(std::string_view name);
// What the process has of the GPU, with tensors by class.
std::vector<GpuPart> own_parts(const DeviceMemory& device);
// A row for each part of the whole GPU. Empty unless its tensors are known.
Lines gpu_part_lines(const DeviceMemory& device);
// The same for the GPU that ran out.
Lines failed_gpu_lines(const Report& report, std::size_t width);
// The lines of the user's code that hold the most of the GPU that ran out.
Lines device_holder_lines(const Report& report, std::size_t width);
// The other processes on that GPU.
Lines sharer_lines(const Report& report, std::size_t width);
// The kernels that were launched since the last clean synchronization, the newest first.
Lines kernel_lines(const Report& report, std::size_t width);
Table pending_kernels(const Process& process);
// The newest first.
Table last_calls(const Process& process, std::size_t most);
Parts call_parts(const Report& report);

// Each experiment with its verdict.
Lines experiment_lines(const Report& report, std::size_t width);
Lines untested_lines(const Report& report, std::size_t width);
// A table of the experiments, and then the untested suspects.
Parts experiment_parts(const Report& report);
// "profiler confirmed, pool ruled-out".
std::string experiment_verdicts(const Report& report);
// The command that would test the diagnosis, in lines that can be pasted into a shell together.
Lines proving_lines(const Report& report, std::size_t width);
// The whole text report of a dry run, or of a confirm whose job never failed.
Document experiment_plan(const Report& report);

// The path of the HTML report, or else of the run folder; unbroken, so that it can be copied.
Lines details_line(const Report& report, std::size_t width);
// Each log under a title of its own, with ">" before the lines that are evidence.
Parts log_excerpts(const Report& report);
Parts environment_parts(const Report& report);
// Quoted for a shell.
std::string command_of(const Report& report);
Properties job_properties(const Report& report);
Table gpu_table(const Report& report);

}  // namespace cutriage::analyzer
