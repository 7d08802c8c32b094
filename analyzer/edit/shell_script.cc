#include "analyzer/edit/shell_script.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "lib/text/escaping.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::string_view blanks = " \t";
constexpr std::string_view operators = ";&|()<>\n";

bool is_name_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

class WordReader {
 public:
  WordReader(std::string_view line, std::size_t at) : line_(line), at_(at) {}

  std::string read() {
    while (at_ < line_.size() && !is_in(line_[at_], blanks) && !is_in(line_[at_], operators)) {
      if (line_[at_] == '\'' || line_[at_] == '"') {
        read_quoted();
      } else if (line_.substr(at_).starts_with("$(") || line_[at_] == '`') {
        read_substitution();
      } else {
        if (line_[at_] == '\\' && at_ + 1 < line_.size()) ++at_;
        word_ += line_[at_++];
      }
    }
    return word_;
  }

  [[nodiscard]] std::size_t end() const { return at_; }

 private:
  char take() {
    if (at_ == line_.size())
      throw std::invalid_argument(fmt::format("a quote is not closed in '{}'", line_));
    return line_[at_++];
  }

  void read_quoted() {
    const char quote = take();
    for (char next = take(); next != quote; next = take()) {
      const bool escapes =
          quote == '"' && next == '\\' && at_ < line_.size() && is_in(line_[at_], "\"\\$`");
      word_ += escapes ? take() : next;
    }
  }

  void read_substitution() {
    const bool has_brackets = line_[at_] == '$';
    if (has_brackets) word_ += take();
    word_ += take();
    for (int depth = 1; depth > 0;) {
      word_ += take();
      if (word_.back() == (has_brackets ? ')' : '`')) --depth;
      if (has_brackets && word_.back() == '(') ++depth;
    }
  }

  std::string_view line_;
  std::size_t at_;
  std::string word_;
};

}  // namespace

std::vector<SimpleCommand> split_shell(std::string_view line) {
  std::vector<SimpleCommand> commands;
  bool starts_command = true;
  for (std::size_t at = 0; at < line.size();) {
    if (line.substr(at).starts_with("\\\n")) {
      at += 2;
    } else if (line[at] == '#') {
      at = std::min(line.find('\n', at), line.size());
    } else if (is_in(line[at], blanks) || is_in(line[at], operators)) {
      starts_command = starts_command || is_in(line[at], operators);
      ++at;
    } else {
      WordReader reader(line, at);
      const std::string word = reader.read();
      const std::string_view spelling = line.substr(at, reader.end() - at);
      const bool is_descriptor = spelling.find_first_not_of("0123456789") == std::string::npos &&
                                 reader.end() < line.size() && is_in(line[reader.end()], "<>");
      if (!is_descriptor) {
        if (starts_command) commands.push_back({.begin = at});
        starts_command = false;
        commands.back().words.push_back(word);
        commands.back().spellings.emplace_back(spelling);
        commands.back().end = reader.end();
      }
      at = reader.end();
    }
  }
  return commands;
}

std::string quote_for_shell(std::string_view word) {
  // With its name in quotes, an assignment would be a command.
  const std::size_t name = is_assignment(word) ? word.find('=') + 1 : 0;
  std::string result(word.substr(0, name));
  word.remove_prefix(name);
  const auto is_plain = [](char each) { return is_name_character(each) || is_in(each, "-+=.,:/"); };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return result.append(word);
  return result + single_quoted(word);
}

bool is_assignment(std::string_view word) {
  const std::size_t equals = word.find('=');
  return equals != std::string_view::npos && equals > 0 && !is_in(word[0], "0123456789") &&
         std::ranges::all_of(word.substr(0, equals), is_name_character);
}

}  // namespace cutriage::analyzer
