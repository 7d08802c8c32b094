#include "pipeline/output.h"

#include <fcntl.h>

#include "analyzer/model/report_texts.h"
#include "analyzer/recordings/source_lines.h"
#include "analyzer/reports/anonymizer.h"
#include "analyzer/reports/reports.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "pipeline/triage_output.h"

namespace cutriage::pipeline {
namespace {

void keep_source_lines(analyzer::Report& report) {
  std::vector<const analyzer::Stack*> stacks;
  if (!report.diagnoses.empty()) stacks.push_back(&report.diagnoses.front().stack);
  for (const analyzer::StackBranch& branch : report.stack_tree) stacks.push_back(&branch.frames);
  analyzer::Metadata& job = report.metadata;
  job.sources = analyzer::read_source_lines(stacks, job.started_ns);
  analyzer::store_source_lines(report.folder, job.sources);
}

analyzer::Report ready_for(const Output& output, analyzer::Report report) {
  analyzer::mask_secrets(report);
  if (output.anonymize) analyzer::Anonymizer().apply(report);
  return report;
}

}  // namespace

bool wants_colour(const Output& output, int terminal) {
  return !output.has_file() && isatty(terminal) != 0 && os::variable("NO_COLOR").empty() &&
         os::variable("TERM") != "dumb";
}

std::string render(analyzer::Report report, const Output& output, int terminal) {
  report = ready_for(output, std::move(report));
  if (output.format == "json") return analyzer::render_json(report);
  if (output.format == "markdown") return analyzer::render_markdown(report);
  if (output.format == "html") return analyzer::render_html(report);
  if (output.format != "text") return render(analyzer::triage_of_one_job(report), output);
  return analyzer::render_text(report, wants_colour(output, terminal));
}

std::string render(analyzer::Document document, const Output& output) {
  if (output.anonymize) analyzer::Anonymizer().apply(document);
  if (output.format == "markdown") return analyzer::render_markdown(document);
  if (output.format == "html") return analyzer::render_html(document);
  return analyzer::render_text(document, wants_colour(output));
}

void refuse_to_overwrite_inputs(const std::vector<std::string>& paths, const Output& output) {
  for (const std::string& path : paths) {
    std::error_code missing;
    if (std::filesystem::is_regular_file(path, missing) &&
        std::filesystem::equivalent(path, output.file, missing)) {
      throw std::invalid_argument("the report would overwrite its input, " + path);
    }
  }
}

void write_output(const Output& output, std::string_view text) {
  if (!output.has_file()) {
    if (!os::write_all(STDOUT_FILENO, text)) os::throw_errno("write to standard output");
    return;
  }
  const os::Descriptor file(
      open(output.file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file || !os::write_all(file.get(), text)) os::throw_errno("write " + output.file);
}

void write_report(analyzer::Report report, const Output& output) {
  write_output(output, render(std::move(report), output));
}

void announce_failure(analyzer::Report report, const Output& output, int terminal) {
  if (!report.folder.empty()) {
    const std::string page = std::filesystem::path(report.folder) / recording::html_report_name;
    try {
      keep_source_lines(report);
      os::replace_file(page, render(report, {"html", page, output.anonymize}));
      report.details = page;
    } catch (const std::system_error& error) {
      report.notes.emplace_back(error.what());
    }
  }
  const Output shown{output.has_file() ? "text" : output.format, "", output.anonymize};
  os::write_all(terminal, "\n" + (shown.format == "text"
                                      ? analyzer::render_after_job(ready_for(shown, report),
                                                                   wants_colour(shown, terminal))
                                      : render(report, shown, terminal)));
  if (output.has_file()) write_report(std::move(report), output);
}

}  // namespace cutriage::pipeline
