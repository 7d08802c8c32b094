// What the Markdown and the HTML report both say. Each part is empty where there is no data.
#pragma once

#include <cstdint>
#include <string>

#include "analyzer/model/report.h"
#include "analyzer/reports/document.h"

namespace cutriage::analyzer {

// At most so many columns of printable text.
std::string brief(std::string_view text, std::size_t width);
// "rank 2, pid 4711, host node01".
std::string origin_text(const Origin& origin);

std::string verdict_sentence(const Report& report);
std::string_view meaning_of(Confidence confidence);
// What stands right below the verdict.
Properties verdict_properties(const Report& report);

// The one that failed first, if it has a recording.
const Process* first_failed_process(const Report& report);

// Suspects, further diagnoses and notes, each under a heading of that level.
Parts further_findings(const Report& report, int level);
// The newest first.
Table last_calls(const Process& process, std::size_t most);
Table pending_kernels(const Process& process);
Table rank_table(const Report& report);
Parts experiment_parts(const Report& report);
// Quoted for a shell.
std::string command_of(const Report& report);
Properties job_properties(const Report& report);
Table gpu_table(const Report& report);

// Whether a diagnosis cites that line of that log.
bool is_cited(const Report& report, const Excerpt& log, const LogLine& line);

}  // namespace cutriage::analyzer
