// The parts of a command: its launchers, its program, and the scripts that it gives to a shell.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/edit/shell_script.h"

namespace cutriage::analyzer {

// Follows a command word by word, to tell where its program may start.
class CommandPosition {
 public:
  [[nodiscard]] bool may_be_program() const { return before_program_; }

  // Among the options of nice or ionice, whose -n is no count of ranks.
  [[nodiscard]] bool sets_priority() const { return sets_priority_; }

  // Returns whether the word is the program.
  bool pass(const std::string& word);

 private:
  bool before_program_ = true;
  bool behind_launcher_ = false;
  bool follows_option_ = false;
  bool sets_priority_ = false;
};

// Quotes mean nothing here.
Words split_at_spaces(std::string_view text);

// Whether the word at `at` is the script of sh -c.
bool is_script(const Words& words, std::size_t at);

// Empty for a script with shell syntax that split_shell does not know.
std::vector<SimpleCommand> commands_of(const std::string& script);

// The command without its scripts, and then each command of those scripts, at any depth.
std::vector<Words> all_commands(const Words& command);

}  // namespace cutriage::analyzer
