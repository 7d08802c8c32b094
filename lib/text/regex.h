// RE2 as cutriage uses it: over bytes rather than UTF-8, because logs are not always valid text.
#pragma once

#include <re2/re2.h>

#include <string_view>

#include "lib/text/strings.h"

namespace cutriage::inline text {

// Newer RE2 takes abseil's string_view, which need not be the standard one.
inline re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

inline RE2::Options pattern_options() {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  return options;
}

// Replaces the shorthands of rule files, {size} and {number}.
inline std::string expand_pattern(const std::string& pattern) {
  constexpr std::string_view size =
      R"((?:\d+(?:,\d\d\d)*(?:\.\d+)?(?:e\+?\d+)? ?(?:[KkMGTPE]i?[Bb]?\b|[Bb]ytes?\b|B\b)?))";
  constexpr std::string_view number = R"((?:[-+]?(?:\d+\.?\d*(?:[eE][-+]?\d+)?|(?i:nan|inf)\b)))";
  return replace_all(replace_all(pattern, "{size}", size), "{number}", number);
}

}  // namespace cutriage::inline text
