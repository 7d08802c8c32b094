// A command and its options as plain data, and the parser that reads a command line by them.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace cutriage::cli {

using Words = std::vector<std::string>;

struct Option {
  using Target = std::variant<bool*, unsigned*, std::optional<int>*, std::string*, Words*,
                              std::optional<std::string>*, std::optional<std::filesystem::path>*,
                              std::vector<std::filesystem::path>*>;
  struct Checks {
    bool is_required = false;
    Words choices;
    int most = 0;                 // if set, the value is a number from 1 to this
    const char* needs = nullptr;  // an option that is declared earlier
  };

  const char* name;        // "-o,--output", or "PATH" for a positional argument
  const char* value_name;  // in the help
  Target target;           // where the value is stored; a bool makes the option a flag
  const char* help = "";
  Checks checks;
};

struct Command {
  std::string name;
  std::string description;  // a command without one is left out of the help
  std::string remark;       // follows the options in the help
  std::string examples;     // each starts with a line break and two spaces
  std::vector<Option> options;
  std::vector<Command> subcommands;
  Words* job_command = nullptr;  // if set, takes the words that follow the options
  bool has_variables = false;    // whether an option that is not given comes from CUTRIAGE_NAME
  // Gets the message of an exception, and a way to ask for the words that were given to an option.
  // The parser may have stopped before it stored them.
  std::function<void(const std::string&, const std::function<Words(const char*)>&)> on_error;
  std::function<int()> action;  // returns the exit code, or throws with a message for the user
};

// Stores the options, runs the chosen action and returns its exit code. Throws for bad usage.
int execute(const Command& program, Words words);

}  // namespace cutriage::cli
