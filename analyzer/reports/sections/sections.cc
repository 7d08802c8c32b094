#include "analyzer/reports/sections/sections.h"

#include <algorithm>
#include <array>

#include "analyzer/reports/content/content.h"
#include "analyzer/reports/views/views.h"
#include "lib/text/escaping.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

bool is_diagnosed(const Report& report) { return !report.diagnoses.empty(); }
bool is_gpu_oom(const Report& report) {
  return best_diagnosis(report).cause.starts_with("gpu-oom");
}

bool kernels_matter(const Report& report) {
  const Diagnosis& best = best_diagnosis(report);
  return !is_gpu_oom(report) && (best.cause.starts_with("kernel") || !best.in_flight.empty());
}

// The OOM killer may have taken the supervisor along with the job.
bool ended_unseen(const Report& report) {
  return !report.host_memory.has_ended &&
         std::ranges::any_of(report.processes, &Process::is_cut_short);
}

bool host_memory_matters(const Report& report) {
  return is_diagnosed(report) ? best_diagnosis(report).cause.starts_with("host-oom")
                              : ended_unseen(report);
}

bool is_hang(const Report& report) {
  return is_one_of(best_diagnosis(report).cause, {"job.hang", "dist.timeout"});
}

Parts sentence(const std::string& text) { return {Paragraph{text}}; }

using enum Region;

// clang-format off
constexpr auto all_sections = std::to_array<Section>({
    {.label = "test", .title = "Test", .region = verdict,
     .content = [](const Report& r) { return sentence(best_diagnosis(r).test); }},
    {.label = "process", .title = "Process", .region = verdict, .when = is_diagnosed,
     .content = [](const Report& r) { return sentence(origin_text(r.first_failure)); }},
    {.label = "reached", .title = "Reached", .region = verdict,
     .content = [](const Report& r) { return sentence(progress_text(r)); }},
    {.title = "Tensors over the steps", .id = "steps", .view = html::step_charts},
    {.title = "Memory over time", .id = "memory", .view = html::memory_charts},
    {.title = "Who held the GPU", .id = "holders", .view = html::device_bars},
    {.title = "Memory by call site", .id = "sites", .view = html::flame_graphs},
    {.label = "ranks", .title = "Ranks", .id = "ranks",
     .when_in_text = [](const Report& r) { return is_diagnosed(r) || r.ranks.size() > 1; },
     .content = rank_table, .lines = rank_lines, .view = html::rank_grid},
    {.label = "waits", .title = "Who waits for whom", .id = "ranks",
     .when_in_text = [](const Report& r) { return r.waits.size() > 1; },
     .content = wait_list, .lines = wait_lines},
    {.label = "in flight", .title = "In flight", .region = verdict,
     .content = [](const Report& r) { return sentence(best_diagnosis(r).in_flight); }},
    {.label = "stack", .title = "Stack", .id = "stack",
     .lines = [](const Report& r, auto w) { return stack_lines(best_diagnosis(r).stack, w); },
     .view = html::stack_view},
    {.label = "threads", .title = "Threads",
     .when = [](const Report& r) { return !is_diagnosed(r) && r.history.size() < 2; },
     .lines = thread_lines},
    {.label = "tree", .title = "Where each process was", .id = "tree", .when_in_text = is_diagnosed,
     .lines = [](const Report& r, auto w) { return tree_lines(r.stack_tree, w); },
     .view = html::stack_tree_view},
    {.label = "holders", .title = "Who holds the host memory", .when = host_memory_matters,
     .lines = [](const Report& r, auto w) { return holder_lines(r.processes, w); }},
    {.label = "latest", .title = "The last large allocations",
     .when = [](const Report& r) { return host_memory_matters(r) && ended_unseen(r); },
     .lines = allocation_lines},
    {.label = "GPU", .title = "What fills the GPU", .when = is_gpu_oom, .lines = failed_gpu_lines},
    {.label = "holders", .title = "Who holds the GPU memory", .when = is_gpu_oom,
     .lines = device_holder_lines},
    {.label = "sharing", .title = "Other processes on that GPU", .when = is_gpu_oom,
     .lines = sharer_lines},
    {.label = "kernels", .when = kernels_matter, .lines = kernel_lines},
    {.title = "The last CUDA calls", .id = "calls", .region = appendix, .content = call_parts,
     .view = html::call_view},
    {.label = "evidence", .title = "Evidence", .id = "evidence", .region = evidence,
     .content = evidence_parts, .lines = evidence_lines, .view = html::evidence_view},
    {.label = "suspects", .title = "Suspects", .id = "evidence", .region = evidence,
     .when_in_text = is_diagnosed, .content = suspect_list},
    {.label = "also", .title = "Also found", .id = "evidence", .region = evidence,
     .content = [](const Report& r) { return other_diagnoses(r, false); }},
    {.label = "earlier", .title = "Earlier runs", .id = "course", .region = evidence,
     .content = earlier_runs},
    {.label = "survived", .title = "Errors that did not end the job", .id = "course",
     .region = evidence, .content = [](const Report& r) { return survived_list(r, false); }},
    {.label = "ending", .title = "Before it exited with 0", .id = "course", .region = evidence,
     .content = [](const Report& r) { return survived_list(r, true); }},
    {.label = "more tests", .title = "Other failed tests", .id = "evidence", .region = evidence,
     .content = [](const Report& r) { return other_diagnoses(r, true); },
     .lines = other_test_lines},

    {.label = "tested", .title = "Experiments", .id = "experiments", .content = experiment_parts,
     .lines = experiment_lines, .starts_block = true},
    {.label = "untested", .lines = untested_lines},
    {.title = "Reruns", .region = verdict, .when = is_diagnosed,
     .content = [](const Report& r) {
       return sentence(r.confirmation ? r.confirmation->summary : "");
     }},
    {.title = "Experiments", .region = verdict, .when = is_diagnosed,
     .content = [](const Report& r) { return sentence(experiment_verdicts(r)); }},

    {.label = "try", .title = "What to try", .id = "fixes", .region = advice,
     .content = [](const Report& r) { return Parts{List{best_diagnosis(r).fixes, true}}; },
     .lines = fix_lines, .view = html::fix_view, .starts_block = true, .ink = Ink::good},
    {.label = "prove it", .title = "To prove the cause", .id = "fixes", .region = advice,
     .when = [](const Report& r) { return is_diagnosed(r) && !r.prove_it.empty(); },
     .content = [](const Report& r) { return Parts{Code{{shell_command(r.prove_it)}}}; },
     .lines = proving_lines, .view = html::proof_view},
    {.label = "retry", .title = "Retry", .region = verdict,
     .when = [](const Report& r) { return best_diagnosis(r).retry; },
     .content = [](const Report&) { return sentence("Running it again unchanged can help."); }},
    {.label = "notes", .title = "Notes", .id = "evidence", .region = evidence,
     .content = [](const Report& r) { return bounded_list(r.notes); }, .lines = note_lines},
    {.label = "details", .lines = details_line},
    {.label = "events", .title = "Events and rules", .id = "events", .region = appendix,
     .lines = explanation_lines},
    {.title = "Logs", .id = "logs", .region = appendix, .content = log_excerpts,
     .view = html::log_view},
    {.title = "Environment", .id = "environment", .region = appendix,
     .content = environment_parts, .view = html::environment_view},
});
// clang-format on

}  // namespace

std::vector<Section> sections_of(const Report& report) {
  std::vector<Section> shown;
  std::ranges::copy_if(all_sections, std::back_inserter(shown), [&](const Section& each) {
    return each.when == nullptr || each.when(report);
  });
  return shown;
}

std::vector<Section> page_sections(const Report& report) {
  std::vector<Section> shown = sections_of(report);
  std::erase_if(shown,
                [](const Section& each) { return each.title.empty() || each.region == verdict; });
  for (Section& each : shown) {
    if (each.id == "ranks" && is_hang(report)) each.region = lead;
  }
  // Charts of memory lead only where memory may be the cause.
  if (is_diagnosed(report) && !is_gpu_oom(report) && !host_memory_matters(report)) {
    std::ranges::stable_partition(shown, [](const Section& each) {
      return !is_one_of(each.id, {"steps", "memory", "holders", "sites"});
    });
  }
  std::ranges::stable_sort(shown, {}, &Section::region);
  return shown;
}

Properties verdict_properties(const Report& report) {
  Properties properties;
  for (const Section& each : sections_of(report)) {
    if (each.region != verdict) continue;
    const std::string value = std::get<Paragraph>(each.content(report).at(0)).text;
    properties.items.emplace_back(each.title, brief(value, longest_item));
  }
  return properties;
}

Parts parts_of(const Section& section, const Report& report) {
  if (section.content != nullptr) return section.content(report);
  return section.lines != nullptr ? Parts{Code{section.lines(report, page_width)}} : Parts();
}

}  // namespace cutriage::analyzer
