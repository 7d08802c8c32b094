// What all reports of a triage say of a group. The texts are raw.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analyzer/triage/triage.h"

namespace cutriage::analyzer {

// The note and the link.
std::string remark_of(const KnownFailure& known);

// Names and values, without the summary. Some values may be empty.
std::vector<std::pair<std::string, std::string>> facts_of(const Group& group);

// The summary, the facts and the evidence: printable, a line each.
std::vector<std::string> lines_of(const Group& group);

struct SourceLine {
  std::string file;  // relative if it is in the checkout, or was so in the input
  int line = 0;      // 0 if it is not known
  std::string function;
  bool is_in_checkout = false;  // a source file that the checkout has
};

// The innermost line of the user's code, preferring files in the checkout; else the line of the
// log.
std::optional<SourceLine> source_line_of(const Group& group, const std::filesystem::path& checkout);

}  // namespace cutriage::analyzer
