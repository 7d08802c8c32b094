// What cutriage compare prints.
#pragma once

#include <string>
#include <vector>

#include "analyzer/compare/comparison.h"
#include "analyzer/reports/document/document.h"

namespace cutriage::analyzer {

Document document_of(const Comparison& comparison);

// The report of one of the runs, with the comparison added: see docs/report.schema.json.
std::string render_json(const Comparison& comparison, const Report& report);

// The differences that may explain why just one of the runs failed, the likeliest first.
std::vector<const Difference*> suspects_of(const Comparison& comparison);

// The words of the cutriage confirm command that tests a suspect. Empty if no command can.
std::vector<std::string> test_of(const Difference& suspect, const Comparison& comparison);

}  // namespace cutriage::analyzer
