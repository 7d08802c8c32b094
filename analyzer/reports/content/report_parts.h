// Phrases and look-ups that the sections of all reports share.
#pragma once

#include <string>
#include <vector>

#include "analyzer/model/report.h"
#include "lib/text/plain_text.h"

namespace cutriage::analyzer {

using Lines = std::vector<std::string>;

inline constexpr std::size_t body_width = page_width - label_width;
inline constexpr std::size_t longest_paragraph = 4 * body_width;
inline constexpr std::size_t longest_item = 600;  // of a list or a table
inline constexpr std::size_t most_items = 40;

// Printable, and at most `width` columns.
std::string brief(std::string_view text, std::size_t width);
// "and 3 more stacks, with --format json". The noun may be empty.
std::string more_in_json(std::size_t count, std::string_view noun = "");
// The first `most` items, and then such a line for the rest.
Lines at_most(Lines items, std::size_t most, std::string_view noun = "");
// "a, b and 3 more".
std::string first_few(Lines names, std::size_t most);
// Appends after a comma.
void add_to_list(std::string& list, const std::string& item);
// Wraps printable text. Later lines are indented as far as `lead` is long.
void add_paragraph(Lines& lines, std::string lead, std::string_view text, std::size_t width);
// "rank 2, pid 4711, host node01".
std::string origin_text(const Origin& origin);

std::string verdict_sentence(const Report& report);
std::string_view meaning_of(Confidence confidence);
// An empty diagnosis if the report has none.
const Diagnosis& best_diagnosis(const Report& report);
// Null unless the process that failed first has a recording.
const Process* first_failed_process(const Report& report);
// Whether a diagnosis cites that line of that log.
bool is_cited(const Report& report, const Excerpt& log, const LogLine& line);

}  // namespace cutriage::analyzer
