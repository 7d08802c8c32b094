#include <fmt/format.h>

#include <stdexcept>

#include "analyzer/inputs/inputs.h"
#include "analyzer/recordings/notebook_reader.h"
#include "analyzer/verdict/judge.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"
#include "pipeline/analysis.h"
#include "pipeline/latest_failure.h"
#include "pipeline/output.h"
#include "platforms/jupyter/dead_kernels.h"
#include "platforms/jupyter/jupyter.h"
#include "supervisor/peers/shared_folder.h"

namespace cutriage::jupyter {
namespace {

using Relation = DeadKernel::Relation;

// How long a dead kernel of an unknown notebook may pass for this notebook's.
constexpr std::uint64_t longest_restart = 10 * os::minute;

bool may_be_ours(const DeadKernel& kernel) {
  const bool is_recent = os::excess(os::wall_clock_ns(), kernel.died_ns) < longest_restart;
  return kernel.relation == Relation::same_notebook ||
         (kernel.relation == Relation::unknown && is_recent);
}

bool shows_death(const DeadKernel& kernel, const analyzer::Report& report) {
  return !kernel.is_cut_off || pipeline::explains_cut_off(report, kernel.notebook);
}

std::string paragraph(const std::string& text) {
  std::string lines;
  for (const std::string& line : wrap(printable(text), page_width)) lines += line + "\n";
  return lines;
}

std::string with_heading(const std::string& heading, analyzer::Report report,
                         const pipeline::Output& output) {
  return (output.format == "text" ? paragraph(heading) + "\n" : "") +
         pipeline::render(std::move(report), output);
}

std::string error_text(const fs::path& folder, const pipeline::ReportOptions& options) {
  const recording::CellError error = recording::parse_cell_error(os::read_file("/dev/stdin"));
  const analyzer::RuleBook book = pipeline::load_rules(options);
  analyzer::LogFormats formats(book);
  analyzer::Report report = analyzer::Judge(book).report(analyzer::read_cell_error(
      folder, error, formats, pipeline::input_options(options).name_stacks));
  const std::string heading =
      error.activity.cell == 0 ? "The last error was in a cell that did not get to run."
                               : fmt::format("The last error was in In[{}].", error.activity.cell);
  if (report.diagnoses.empty() && options.output.format == "text")
    return paragraph(heading + " Nothing was recorded that its traceback does not show.");
  return with_heading(heading, std::move(report), options.output);
}

std::string name_of(const DeadKernel& kernel, const pipeline::Output& output) {
  if (kernel.is_restarted) return "This notebook's kernel";
  return "A Jupyter kernel of " +
         (output.anonymize ? "a notebook of this name" : base_name(kernel.notebook.name));
}

std::string death_text(const DeadKernel& kernel, analyzer::Report report,
                       const pipeline::Output& output) {
  const std::string activity = analyzer::activity_text(kernel.notebook.activity);
  if (output.format == "text" && !output.anonymize)
    std::erase_if(report.notes, [&](const std::string& note) { return note.ends_with(activity); });
  const std::string ago = pipeline::time_ago(kernel.died_ns);
  const std::string whose = kernel.relation == Relation::same_notebook
                                ? name_of(kernel, output) + " died " + ago + "."
                                : "A Jupyter kernel in this folder died " + ago +
                                      ". It may have been another notebook's.";
  return with_heading(output.anonymize ? whose : whose + " It" + activity, std::move(report),
                      output);
}

std::string news_of(const DeadKernel& kernel, const pipeline::ReportOptions& options) {
  const std::string ago = pipeline::time_ago(kernel.died_ns);
  if (kernel.relation == Relation::unknown) {
    return paragraph("cutriage: A Jupyter kernel in this folder died " + ago +
                     ". If it was this notebook's, %cutriage shows why.");
  }
  analyzer::Report report = pipeline::diagnose({kernel.folder.string()}, options);
  if (shows_death(kernel, report)) return death_text(kernel, std::move(report), {});
  remove_recording(kernel.folder);
  return paragraph("cutriage: " + name_of(kernel, {}) + " was killed " + ago +
                   " with all its processes, as by a forced restart. Nothing shows a failure. It" +
                   analyzer::activity_text(kernel.notebook.activity));
}

// Reports the latest death that no cell has shown yet. A kernel of an unknown notebook is only
// mentioned, so that its own notebook can still show the verdict.
std::string news_text(const recording::Notebook& own, const pipeline::ReportOptions& options) {
  tidy_after_kernels(own, options);  // a large kernel may still have been exiting at our start
  std::optional<DeadKernel> latest;
  for (DeadKernel& kernel : dead_kernels(own)) {
    const bool is_ours = kernel.relation == Relation::same_notebook;
    if (!may_be_ours(kernel) || supervisor::is_claimed(kernel.folder, recording::mark::shown) ||
        !supervisor::claim(kernel.folder,
                           is_ours ? recording::mark::shown : recording::mark::mentioned)) {
      continue;
    }
    if (!latest || (is_ours && latest->relation == Relation::unknown)) latest = std::move(kernel);
  }
  return latest ? news_of(*latest, options) : "";
}

std::string latest_death_text(const recording::Notebook& own,
                              const pipeline::ReportOptions& options) {
  std::vector<DeadKernel> kernels = dead_kernels(own);
  std::ranges::stable_sort(kernels, {}, &DeadKernel::relation);
  for (const DeadKernel& kernel : kernels) {
    if (!may_be_ours(kernel)) continue;
    analyzer::Report report = pipeline::diagnose({kernel.folder.string()}, options);
    if (shows_death(kernel, report)) return death_text(kernel, std::move(report), options.output);
  }
  return options.output.format == "text" ? "cutriage: No cell of this kernel has failed.\n"
                                         : pipeline::render(analyzer::Report(), options.output);
}

}  // namespace

int answer_kernel(const std::string& question, const fs::path& folder,
                  const pipeline::ReportOptions& options) {
  const std::optional<recording::Notebook> own = recording::read_notebook_state(folder);
  if (!own) throw std::runtime_error("the kernel's recording is gone from " + folder.string());
  if (question == "tidy") {
    tidy_after_kernels(*own, options);
  } else {
    pipeline::write_output(options.output, question == "error"  ? error_text(folder, options)
                                           : question == "news" ? news_text(*own, options)
                                                                : latest_death_text(*own, options));
  }
  return 0;
}

}  // namespace cutriage::jupyter
