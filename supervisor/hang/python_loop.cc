#include "supervisor/hang/python_loop.h"

#include <span>
#include <string>
#include <vector>

#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor::hang {
namespace {

using Lines = std::span<const std::string_view>;

// A blank line or a comment ends no block.
std::size_t depth_of(std::string_view line) {
  const std::size_t depth = line.find_first_not_of(" \t\r");
  return depth != std::string_view::npos && line[depth] != '#' ? depth : std::string_view::npos;
}

bool is_told_to_stop(std::string_view condition) {
  static const RE2 told(
      R"(\b(?:is_set|wait|is_alive|poll|waitpid|getppid)\(|exitcode|(?i:stop|shutdown))");
  return RE2::PartialMatch(piece(condition), told);
}

// None unless the first of `lines` starts a loop.
std::optional<bool> has_end(Lines lines) {
  static const RE2 loop(R"(^\s*(for|while)\b([^:]*))");
  static const RE2 endless(R"(\b(?:count|repeat|cycle)\()");
  static const RE2 flag(R"(\s*\(?(?:not )?[\w.]+\)?\s*)");
  static const RE2 leaves(
      R"((?:^|[:;])\s*(?:break|return)\b|(?:\.release|exit|interrupt_main|\bos\.kill)\()");
  std::string keyword;
  std::string condition;
  if (!RE2::PartialMatch(piece(lines[0]), loop, &keyword, &condition)) return std::nullopt;
  if (keyword == "for" ? !RE2::PartialMatch(condition, endless)
                       : !RE2::FullMatch(condition, flag) && !is_told_to_stop(condition))
    return true;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (i != 0 && depth_of(lines[i]) <= depth_of(lines[0])) break;
    const bool is_alone = i != 0 && !contains(lines[i], ":");
    if (RE2::PartialMatch(piece(lines[i]), leaves) && !is_told_to_stop(lines[is_alone ? i - 1 : i]))
      return true;
  }
  return false;
}

}  // namespace

std::optional<bool> loop_has_end(std::string_view source, int line) {
  const std::vector<std::string_view> lines = split(source, '\n');
  if (line < 1 || line > std::ssize(lines)) return std::nullopt;
  std::size_t depth = std::string_view::npos;
  for (std::size_t i = line; i-- > 0 && depth != 0;) {
    if (depth_of(lines[i]) >= depth) continue;
    depth = depth_of(lines[i]);
    if (trim(lines[i]).starts_with("def ")) break;
    if (const auto ends = has_end(Lines(lines).subspan(i))) return ends;
  }
  return std::nullopt;
}

}  // namespace cutriage::supervisor::hang
