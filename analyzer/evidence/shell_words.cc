#include "analyzer/evidence/shell_words.h"

namespace cutriage::analyzer {

std::vector<std::string> split_words(std::string_view line) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char each = line[i];
    if (quote == 0 && (each == ' ' || each == '\t')) {
      is_in_word = false;
      continue;
    }
    if (!is_in_word) words.emplace_back();
    is_in_word = true;
    if (each == quote || (quote == 0 && (each == '\'' || each == '"'))) {
      quote = quote == 0 ? each : '\0';
      continue;
    }
    const bool escapes =
        each == '\\' && i + 1 < line.size() &&
        (quote == 0 ||
         (quote == '"' && std::string_view("\"\\$`").find(line[i + 1]) != std::string_view::npos));
    words.back() += escapes ? line[++i] : each;
  }
  return words;
}

}  // namespace cutriage::analyzer
