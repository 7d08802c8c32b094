#include <stdexcept>

#include "analyzer/model/report_texts.h"
#include "analyzer/reports/anonymizer.h"
#include "analyzer/reports/comparison_report.h"
#include "analyzer/verdict/judge.h"
#include "cli/analysis.h"
#include "cli/output.h"

namespace cutriage::cli {
namespace {

struct Run {
  analyzer::Report report;
  analyzer::Outline outline;
  std::vector<std::string> unread;
};

Run read_run(const std::string& path, const Options& options) {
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

int compare(const Options& options) {
  if (options.paths.size() != 2) {
    throw std::invalid_argument("compare needs two runs, as in: cutriage compare good.log bad.log");
  }
  if (options.paths[0] == "-" && options.paths[1] == "-")
    throw std::invalid_argument("only one of the two runs can be standard input");
  refuse_to_overwrite_inputs(options);
  Run a = read_run(options.paths[0], options);
  Run b = read_run(options.paths[1], options);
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

}  // namespace cutriage::cli
