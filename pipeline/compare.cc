#include "analyzer/model/report_texts.h"
#include "analyzer/reports/anonymizer.h"
#include "analyzer/reports/comparison_report.h"
#include "pipeline/analysis.h"
#include "pipeline/commands.h"
#include "pipeline/output.h"

namespace cutriage::pipeline {
namespace {

struct Run {
  analyzer::Report report;
  analyzer::Outline outline;
  std::vector<std::string> unread;
};

Run read_run(const std::string& path, const ReportOptions& options) {
  analyzer::Evidence kept;
  analyzer::Report report = diagnose({path}, options, [&](const analyzer::Evidence& evidence) {
    kept = {.events = evidence.events,
            .command = evidence.command,
            .environment = evidence.environment,
            .notes = evidence.notes};
  });
  analyzer::Outline outline = analyzer::outline_of(path, kept, report);
  return {std::move(report), std::move(outline), std::move(kept.notes)};
}

void anonymize(Run& a, Run& b) {
  analyzer::Anonymizer anonymizer;
  for (Run* run : {&a, &b}) {
    anonymizer.learn(run->report);
    for_each_text(run->outline,
                  [&](const std::string& text) { anonymizer.learn(std::string_view(text)); });
  }
  const auto replace = [&](std::string& text) { text = anonymizer(text); };
  for (Run* run : {&a, &b}) {
    for_each_text(run->report, replace);
    for_each_text(run->outline, replace);
    for (std::string& note : run->unread) replace(note);
  }
}

}  // namespace

int compare_runs(const std::string& path_a, const std::string& path_b,
                 const ReportOptions& options) {
  refuse_to_overwrite_inputs({path_a, path_b}, options.output);
  Run a = read_run(path_a, options);
  Run b = read_run(path_b, options);
  if (options.output.anonymize) anonymize(a, b);

  analyzer::Comparison comparison = analyzer::compare(a.outline, b.outline);
  for (const std::string& note : a.unread) comparison.notes.push_back("In A: " + note);
  for (const std::string& note : b.unread) comparison.notes.push_back("In B: " + note);
  const analyzer::Report& report = comparison.bad() == &comparison.a ? a.report : b.report;
  write_output(options.output,
               options.output.format == "json"
                   ? render_json(comparison, report)
                   : render(document_of(comparison), {options.output.format, options.output.file}));
  return 0;
}

}  // namespace cutriage::pipeline
