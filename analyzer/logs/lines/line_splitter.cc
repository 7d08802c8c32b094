#include "analyzer/logs/lines/line_splitter.h"

#include <algorithm>

namespace cutriage::analyzer {
namespace {

constexpr char escape = '\x1b';

// The length of the escape sequence at the start of `text`.
std::size_t escape_length(std::string_view text) {
  if (text.size() < 2) return text.size();
  if (text[1] == '[') {
    const auto* last =
        std::find_if(text.begin() + 2, text.end(), [](char c) { return c >= '@' || c < ' '; });
    return std::min<std::size_t>(last - text.begin() + 1, text.size());
  }
  if (text[1] == ']') {  // a title or a link, up to BEL or ESC backslash
    const std::size_t end = text.find_first_of("\a\x1b", 2);
    if (end != std::string_view::npos) return text[end] == escape ? end : end + 1;
  }
  return text[1] == '(' ? std::min<std::size_t>(3, text.size()) : 2;
}

}  // namespace

void LineSplitter::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t newline = std::min(bytes.find('\n'), bytes.size());
    std::string_view line = bytes.substr(0, newline);
    for (std::size_t end = 0; (end = line.find('\r')) != std::string_view::npos;) {
      if (end != 0 || !held_.empty()) {
        emit(line.substr(0, end));
        after_return_ = true;
      }
      line.remove_prefix(end + 1);
    }
    if (newline == bytes.size()) {
      hold(line);
      return;
    }
    if (!after_return_ || !line.empty() || !held_.empty()) emit(line);
    after_return_ = false;
    ++number_;
    bytes.remove_prefix(newline + 1);
  }
}

void LineSplitter::finish() {
  if (!held_.empty()) emit({});
}

void LineSplitter::hold(std::string_view part) {
  held_ += part;
  if (held_.size() <= longest_line) return;
  held_.erase(longest_line / 2, held_.size() - longest_line);
  if (first_cut_line_ == 0) first_cut_line_ = number_;
}

void LineSplitter::emit(std::string_view text) {
  if (!held_.empty() || text.size() > longest_line) {
    hold(text);
    text = held_;
  }
  if (text.find(escape) != std::string_view::npos || text.find('\0') != std::string_view::npos) {
    cleaned_.clear();
    const bool is_nested_bar = text.ends_with("]\x1b[A");
    while (!text.empty()) {
      const std::size_t plain =
          std::ranges::find_if(text, [](char c) { return c == escape || c == '\0'; }) -
          text.begin();
      cleaned_ += text.substr(0, plain);
      text.remove_prefix(plain);
      if (!text.empty()) text.remove_prefix(text.front() == escape ? escape_length(text) : 1);
    }
    if (is_nested_bar) cleaned_ += nested_bar_mark;
    text = cleaned_;
  }
  take_({text, number_});
  held_.clear();
}

}  // namespace cutriage::analyzer
