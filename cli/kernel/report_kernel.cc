// Answers the Python in a kernel, which shows the output in a cell.

#include <stdexcept>

#include "analyzer/inputs/inputs.h"
#include "analyzer/model/frame_names.h"
#include "analyzer/recordings/notebook_reader.h"
#include "analyzer/reports/report_parts.h"
#include "analyzer/verdict/judge.h"
#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/kernel/dead_kernels.h"
#include "cli/output.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"
#include "supervisor/peers/shared_folder.h"

namespace cutriage::cli {
namespace {

namespace fs = std::filesystem;
using Kinship = DeadKernel::Kinship;

constexpr std::uint64_t second = 1'000'000'000;
// For a kernel whose notebook cannot be told.
constexpr std::uint64_t longest_restart = 600 * second;

std::uint64_t age_of(const DeadKernel& kernel) {
  return std::max(os::wall_clock_ns(), kernel.died_ns + second) - kernel.died_ns;
}

std::string ago(const DeadKernel& kernel) {
  return duration_text(age_of(kernel) / second * second) + " ago";
}

bool may_be_ours(const DeadKernel& kernel) {
  return kernel.kinship == Kinship::same_notebook ||
         (kernel.kinship == Kinship::unknown && age_of(kernel) < longest_restart);
}

bool shows_death(const DeadKernel& kernel, const analyzer::Report& report) {
  return !kernel.is_cut_off || explains_cut_off(report, kernel.notebook);
}

std::string paragraph(const std::string& text) {
  std::string lines;
  for (const std::string& line : wrap(printable(text), page_width)) lines += line + "\n";
  return lines;
}

std::string with_heading(const std::string& heading, analyzer::Report report,
                         const Output& output) {
  return (output.format == "text" ? paragraph(heading) + "\n" : "") +
         render(std::move(report), output);
}

std::string error_text(const fs::path& folder, const Options& options) {
  const recording::CellError error = recording::parse_cell_error(os::read_file("/dev/stdin"));
  const analyzer::RuleBook book = load_rules(options);
  analyzer::LogFormats formats(book);
  analyzer::Report report = analyzer::Judge(book).report(
      analyzer::read_cell_error(folder, error, formats, input_options(options).name_stacks));
  const std::string heading =
      error.activity.cell == 0
          ? "The last error was in a cell that did not get to run."
          : "The last error was in In[" + std::to_string(error.activity.cell) + "].";
  if (report.diagnoses.empty() && options.output.format == "text")
    return paragraph(heading + " Nothing was recorded that its traceback does not show.");
  return with_heading(heading, std::move(report), options.output);
}

std::string name_of(const DeadKernel& kernel, const Output& output) {
  if (kernel.is_restarted) return "This notebook's kernel";
  return "A kernel of " +
         (output.anonymize ? "a notebook of this name" : base_name(kernel.notebook.name));
}

std::string death_text(const DeadKernel& kernel, analyzer::Report report, const Output& output) {
  const std::string activity = analyzer::activity_text(kernel.notebook.activity);
  if (output.format == "text" && !output.anonymize)
    std::erase_if(report.notes, [&](const std::string& note) { return note.ends_with(activity); });
  const std::string whose = kernel.kinship == Kinship::same_notebook
                                ? name_of(kernel, output) + " died " + ago(kernel) + "."
                                : "A kernel in this folder died " + ago(kernel) +
                                      ". It may have been another notebook's.";
  return with_heading(output.anonymize ? whose : whose + " It" + activity, std::move(report),
                      output);
}

std::string news_of(const DeadKernel& kernel, const Options& options) {
  if (kernel.kinship == Kinship::unknown) {
    return paragraph("cutriage: A kernel in this folder died " + ago(kernel) +
                     ". If it was this notebook's, %cutriage shows why.");
  }
  analyzer::Report report = diagnose({kernel.folder.string()}, options);
  if (shows_death(kernel, report)) return death_text(kernel, std::move(report), {});
  remove_recording(kernel.folder);
  return paragraph("cutriage: " + name_of(kernel, {}) + " was killed " + ago(kernel) +
                   " with all its processes, as by a forced restart. Nothing shows a failure. It" +
                   analyzer::activity_text(kernel.notebook.activity));
}

// Of the latest death that has not been told. A mere mention leaves the verdict to its notebook.
std::string news_text(const recording::Notebook& own, const Options& options) {
  tidy_after_kernels(own, options);  // a large one may have been still on its way out at our start
  std::optional<DeadKernel> latest;
  for (DeadKernel& kernel : dead_kernels(own)) {
    const bool is_ours = kernel.kinship == Kinship::same_notebook;
    if (!may_be_ours(kernel) || supervisor::is_claimed(kernel.folder, recording::mark::shown) ||
        !supervisor::claim(kernel.folder,
                           is_ours ? recording::mark::shown : recording::mark::mentioned)) {
      continue;
    }
    if (!latest || (is_ours && latest->kinship == Kinship::unknown)) latest = std::move(kernel);
  }
  return latest ? news_of(*latest, options) : "";
}

std::string latest_death_text(const recording::Notebook& own, const Options& options) {
  std::vector<DeadKernel> kernels = dead_kernels(own);
  std::ranges::stable_sort(kernels, {}, &DeadKernel::kinship);
  for (const DeadKernel& kernel : kernels) {
    if (!may_be_ours(kernel)) continue;
    analyzer::Report report = diagnose({kernel.folder.string()}, options);
    if (shows_death(kernel, report)) return death_text(kernel, std::move(report), options.output);
  }
  return options.output.format == "text" ? "cutriage: No cell of this kernel has failed.\n"
                                         : render(analyzer::Report(), options.output);
}

}  // namespace

int report_kernel(const Options& options) {
  if (options.paths.size() > 1)
    throw std::invalid_argument("unexpected '" + options.paths[1] + "'; see %cutriage --help");
  const fs::path folder = options.paths.at(0);
  const std::optional<recording::Notebook> own = recording::read_notebook_state(folder);
  if (!own) throw std::runtime_error("the kernel's recording is gone from " + folder.string());
  if (options.id == "tidy") {
    tidy_after_kernels(*own, options);
  } else {
    write_output(options.output, options.id == "error"  ? error_text(folder, options)
                                 : options.id == "news" ? news_text(*own, options)
                                                        : latest_death_text(*own, options));
  }
  return 0;
}

}  // namespace cutriage::cli
