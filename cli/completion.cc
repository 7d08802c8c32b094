// Shell completion. The scripts in cli/completion know no option: at each Tab they ask
// `cutriage complete-words`, which reads the declarations that the parser reads.

#include "cli/completion.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <string_view>
#include <utility>

#include "cli/commands.h"
#include "lib/text/strings.h"

namespace cutriage::cli {
namespace {

struct ShellScript {
  std::string_view path;
  std::string_view content;
};

constexpr auto shell_scripts = std::to_array<ShellScript>({
#include "completion_scripts.inc"
});

// What the shell lists, by a value's name in the help.
constexpr auto listed_by_shell =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"FILE", "files"},
                                                                  {"PATH", "files"},
                                                                  {"DIR", "folders"},
                                                                  {"PROGRAM", "programs"},
                                                                  {"GROUP", "groups"},
                                                                  {"PID", "processes"}});

bool is_positional(const Option& option) { return *option.name != '-'; }

const Option* option_with_value(const Command& command, std::string_view name) {
  const auto found = std::ranges::find_if(command.options, [&](const Option& option) {
    return !is_positional(option) && !std::holds_alternative<bool*>(option.target) &&
           std::ranges::count(split(option.name, ','), name) != 0;
  });
  return found == command.options.end() ? nullptr : &*found;
}

std::string offer(std::string_view word, std::string_view help, std::string_view begun) {
  if (!word.starts_with(begun)) return "";
  return fmt::format("{}{}{}\n", word, help.empty() ? "" : "\t", help);
}

// `before` is the "--option=" that stands before the value in the same word.
std::string offer_values(const Option& option, std::string_view before, std::string_view begun) {
  const std::string_view name = is_positional(option) ? option.name : option.value_name;
  for (const auto& [value_name, kind] : listed_by_shell) {
    if (name == value_name) return fmt::format("{}\t{}\n", kind, before);
  }
  std::string answer = fmt::format("words\t{}\n", before);
  for (const std::string& choice : option.checks.choices) answer += offer(choice, "", begun);
  return answer;
}

std::string offer_after_dash(const Command& command, bool is_program, std::string_view begun) {
  const std::size_t equals = begun.find('=');
  const Option* named = option_with_value(command, begun.substr(0, equals));
  if (equals != std::string_view::npos && named != nullptr)
    return offer_values(*named, begun.substr(0, equals + 1), begun.substr(equals + 1));
  std::string answer = "words\t\n";
  for (const Option& option : command.options) {
    if (is_positional(option)) continue;
    for (const std::string_view name : split(option.name, ','))
      answer += offer(name, option.help, begun);
  }
  if (is_program) answer += offer("--version", "Print the version", begun);
  return answer + offer("--help", "Print the options, with examples", begun);
}

std::string offer_operands(const Command& command, std::string_view begun) {
  const auto positional = std::ranges::find_if(command.options, is_positional);
  if (positional != command.options.end()) return offer_values(*positional, "", begun);
  std::string answer = "words\t\n";
  for (const Command& each : command.subcommands) {
    if (!each.description.empty()) answer += offer(each.name, each.description, begun);
  }
  return answer;
}

}  // namespace

std::string completions(const Command& program, const Words& words) {
  const Command* command = &program;
  const Option* awaits_value = nullptr;
  bool has_options_ended = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const bool is_current = i + 1 == words.size();
    if (const Option* option = std::exchange(awaits_value, nullptr)) {
      if (is_current) return offer_values(*option, "", word);
    } else if (has_options_ended || !word.starts_with('-')) {
      if (command->job_command != nullptr) return fmt::format("job\t{}\n", i);
      if (is_current) return offer_operands(*command, word);
      if (command->subcommands.empty()) continue;
      const auto found = std::ranges::find(command->subcommands, word, &Command::name);
      if (found == command->subcommands.end()) break;
      command = &*found;
    } else if (is_current) {
      return offer_after_dash(*command, command == &program, word);
    } else {
      has_options_ended = word == "--";
      awaits_value = option_with_value(*command, word);
    }
  }
  return "words\t\n";
}

Command completion_command() {
  static std::string shell;
  const Option::Checks shells{.is_required = true, .choices = {"bash", "zsh", "fish"}};
  const auto print = [] {
    for (const ShellScript& script : shell_scripts) {
      if (script.path.ends_with("." + shell)) std::cout << script.content;
    }
    return 0;
  };
  return {.name = "completion",
          .description = "Print the script that completes these commands in a shell",
          .examples = R"(
  source <(cutriage completion bash)
  source <(cutriage completion zsh)
  cutriage completion fish | source)",
          .options = {{"SHELL", "", &shell, "", shells}},
          .action = print};
}

}  // namespace cutriage::cli
