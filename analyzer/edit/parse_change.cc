// Reads the commands and changes that users and rule files write.

#include <fmt/format.h>

#include <stdexcept>

#include "analyzer/edit/change.h"
#include "analyzer/edit/command_layout.h"

namespace cutriage::analyzer {
namespace {

Words words_of_side(const std::string& side) {
  const std::vector<SimpleCommand> commands = split_shell(side);
  if (commands.empty() && split_at_spaces(side).empty()) return {};
  if (commands.size() != 1 || !split_at_spaces(side.substr(0, commands[0].begin)).empty() ||
      !split_at_spaces(side.substr(commands[0].end)).empty())
    throw std::invalid_argument(
        fmt::format("quote any word with ; & | ( ) < > or # in '{}'", side));
  return commands.front().words;
}

}  // namespace

Invocation parse_invocation(std::string_view line) {
  Invocation invocation;
  const std::vector<SimpleCommand> commands = split_shell(line);
  for (const std::string& word : commands.empty() ? Words() : commands.front().words) {
    if (invocation.words.empty() && is_assignment(word)) {
      invocation.environment[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    } else {
      invocation.words.push_back(word);
    }
  }
  return invocation;
}

Change parse_change(const std::string& text) {
  if (const std::size_t arrow = (" " + text + " ").find(" => "); arrow != std::string::npos) {
    const Words before = words_of_side(text.substr(0, arrow));
    const Words after = words_of_side(text.substr(arrow + 2));
    if (before.empty()) return {.append = after};
    return {.old_words = before, .new_words = after};
  }
  const Words words = split_at_spaces(text);
  if (words.size() == 2 && words[0] == "unset" && is_whole_match(R"([A-Za-z_]\w*)", words[1]))
    return {.unset = {words[1]}};
  const std::size_t equals = text.find('=');
  if (is_assignment(text) && text[equals + 1] != '>')
    return {.set = {{text.substr(0, equals), text.substr(equals + 1)}}};
  throw std::invalid_argument(fmt::format(
      "cannot parse the change '{}'; write NAME=VALUE, 'unset NAME' or 'OLD WORDS => NEW WORDS'",
      text));
}

}  // namespace cutriage::analyzer
