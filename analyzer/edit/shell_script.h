// Splits a POSIX shell line into simple commands, and quotes words for one. Nothing is expanded.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::analyzer {

using Words = std::vector<std::string>;

// What stands between two operators, such as ; | and >.
struct SimpleCommand {
  Words words;      // without their quotes
  Words spellings;  // of the same words, as they were written
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Throws std::invalid_argument if a quote is not closed.
std::vector<SimpleCommand> split_shell(std::string_view line);

// For a shell to run, so nothing is masked. To show a word, use shell_word.
std::string quote_for_shell(std::string_view word);

// Whether the word has the form NAME=VALUE.
bool is_assignment(std::string_view word);

}  // namespace cutriage::analyzer
