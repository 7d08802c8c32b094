#include "analyzer/model/frame_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// The length of an operator's name at the start of `text`, whose brackets do not nest.
std::size_t operator_length(std::string_view text) {
  constexpr std::string_view keyword = "operator";
  if (!text.starts_with(keyword)) return 0;
  const std::string_view rest = text.substr(keyword.size());
  for (const std::string_view name : {"()", "[]", " new[]", " new", " delete[]", " delete"}) {
    if (rest.starts_with(name)) return keyword.size() + name.size();
  }
  return keyword.size() + std::min(rest.find_first_not_of("<>=-+*/!&|^%~"), rest.size());
}

bool is_punctuation(char each) {
  return each == ' ' || each == '<' || each == '>' || each == '(' || each == ')' || each == '[' ||
         each == ']' || each == '{' || each == '}';
}

}  // namespace

std::string short_function(std::string_view function) {
  if (std::ranges::none_of(function, is_punctuation)) return std::string(function);
  std::string text(function);
  for (const std::string_view noise :
       {"(anonymous namespace)::", "<unnamed>::", " const", " volatile", " &&", " &"}) {
    text = replace_all(std::move(text), noise, "");
  }
  std::string name;
  int depth = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t whole = operator_length(rest);
    const char character = rest.front();
    if (whole != 0) {
      if (depth == 0) name += rest.substr(0, whole);
    } else if (!is_punctuation(character)) {
      if (depth == 0) name += character;
    } else if (is_in(character, "<([{")) {
      if (depth++ == 0 && rest.starts_with("{lambda")) name += "{lambda}";
    } else if (is_in(character, ">)]}")) {
      depth = std::max(depth - 1, 0);
    } else if (depth == 0 && rest.find_first_of("<[(", 1) != 1) {
      name.clear();  // it was the return type
    }
    rest.remove_prefix(std::max<std::size_t>(whole, 1));
  }
  return name.empty() ? std::string(function) : name;
}

std::string frame_label(const Frame& frame) {
  if (!frame.function.empty())
    return frame.python ? frame.function : short_function(frame.function);
  if (frame.module.empty()) return fmt::format("{:#x}", frame.address);
  if (frame.offset == 0) return base_name(frame.module);
  return fmt::format("{}+{:#x}", base_name(frame.module), frame.offset);
}

std::string frame_place(const Frame& frame) {
  if (frame.file.empty()) return frame.function.empty() ? "" : base_name(frame.module);
  if (frame.line == 0) return base_name(frame.file);
  if (is_in_cell(frame)) return fmt::format("{}, line {}", frame.file, frame.line);
  return fmt::format("{}:{}", base_name(frame.file), frame.line);
}

}  // namespace cutriage::analyzer
