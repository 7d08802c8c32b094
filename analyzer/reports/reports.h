// The report of one job, in each format. sections/sections.cc lists what it holds.
#pragma once

#include <string>

#include "analyzer/model/report.h"

namespace cutriage::analyzer {

// One screen of 100 columns, verdict first.
std::string render_text(const Report& report, bool colour);
inline std::string render_text(const Report& report) { return render_text(report, false); }

// The same, below a job's own output. Two lines will do for an error that speaks for itself.
std::string render_after_job(const Report& report, bool colour);

// For a bug report or a CI job's summary.
std::string render_markdown(const Report& report);

// One page, which needs no other file and no network.
std::string render_html(const Report& report);

// As docs/report.schema.json has it.
std::string render_json(const Report& report);

}  // namespace cutriage::analyzer
