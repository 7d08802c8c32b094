#include "pipeline/triage_output.h"

#include "analyzer/reports/anonymizer.h"
#include "analyzer/reports/ci/ci_reports.h"
#include "lib/os/files.h"
#include "lib/secrets/secrets.h"
#include "pipeline/output.h"

namespace cutriage::pipeline {
namespace {

// The repository around the working directory, or else that directory.
fs::path checkout() {
  std::error_code unknown;
  fs::path here = fs::current_path(unknown);
  for (fs::path folder = here; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", unknown)) return folder;
  }
  return here;
}

}  // namespace

void make_shareable(analyzer::Triage& triage, const Output& output) {
  analyzer::for_each_text(triage,
                          [](std::string& text) { text = secrets::masked(std::move(text)); });
  if (!output.anonymize) return;
  analyzer::Anonymizer anonymizer;
  for (const std::string& host : triage.hosts) anonymizer.add_host(host);
  for (const analyzer::Group& group : triage.groups)
    anonymizer.learn(
        analyzer::Report{.first_failure = group.example.origin, .diagnoses = {group.example}});
  analyzer::for_each_text(triage, [&](const std::string& text) { anonymizer.learn(text); });
  analyzer::for_each_text(triage, [&](std::string& text) { text = anonymizer(text); });
}

std::string render(const analyzer::Triage& triage, const Output& output) {
  if (output.format == "json") return analyzer::render_json(triage);
  if (output.format == "junit") return analyzer::render_junit(triage);
  if (output.format == "sarif") return analyzer::render_sarif(triage, checkout(), CUTRIAGE_VERSION);
  if (output.format == "github") return analyzer::render_github(triage, checkout());
  return render(analyzer::triage_document(triage), {output.format, output.file});
}

}  // namespace cutriage::pipeline
