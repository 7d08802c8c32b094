// The reports of a triage. The caller must have masked its secrets.
#pragma once

#include <filesystem>
#include <string>

#include "analyzer/reports/document/document.h"
#include "analyzer/triage/triage.h"

namespace cutriage::analyzer {

// For text, Markdown and HTML.
Document triage_document(const Triage& triage);

// As docs/triage.schema.json has it.
std::string render_json(const Triage& triage);

// A test case for each group. A known failure is a skipped case.
std::string render_junit(const Triage& triage);

// Source files are named relative to `checkout` where it has them. Known failures are left out.
std::string render_sarif(const Triage& triage, const std::filesystem::path& checkout,
                         const std::string& version);

// Workflow commands of GitHub Actions: an annotation for each group.
std::string render_github(const Triage& triage, const std::filesystem::path& checkout);

}  // namespace cutriage::analyzer
