#include "analyzer/edit/command_layout.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <stdexcept>

#include "analyzer/edit/patterns.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

bool is_shell(const std::string& word) { return is_whole_match("(ba|z|da|k)?sh", base_name(word)); }

bool is_launcher(const std::string& word) {
  return is_whole_match(
      R"(env|mpi(run|exec)([._]\w+)?|orterun|srun|jsrun|aprun|ibrun|salloc|horovodrun|numactl|)"
      R"(taskset|nice|ionice|timeout|time|stdbuf|nohup|setsid|setarch|exec|xvfb-run|conda|)"
      R"((micro)?mamba|uv|poetry|pixi|singularity|apptainer|docker|podman|then|do|else|\{)",
      base_name(word));
}

// Launchers have too many options to list, so a launcher's words run up to such a word.
bool is_surely_program(const std::string& word) {
  std::error_code missing;
  return is_shell(word) ||
         is_whole_match(R"(python[\d.]*|torchrun|deepspeed|accelerate|ssh|su|.*\.(py|sh))",
                        base_name(word)) ||
         (contains(word, "/") && access(word.c_str(), X_OK) == 0 &&
          std::filesystem::is_regular_file(word, missing));
}

}  // namespace

bool CommandPosition::pass(const std::string& word) {
  const bool follows_option = follows_option_;
  follows_option_ = word.starts_with('-') && word != "--" && !contains(word, "=");
  // mpirun takes several programs, and torchrun can take a program that is not Python.
  if ((word == ":" && behind_launcher_) || word == "--no-python" || word == "--no_python") {
    before_program_ = true;
    return false;
  }
  if (!before_program_ || is_assignment(word) || word.starts_with('-')) return false;
  if (is_launcher(word)) {
    behind_launcher_ = true;
    sets_priority_ = base_name(word).ends_with("nice");
    return false;
  }
  before_program_ = behind_launcher_ && !is_surely_program(word) &&
                    (follows_option || !word.starts_with("./") || word.ends_with(".sif"));
  return !before_program_;
}

Words split_at_spaces(std::string_view text) {
  Words words = split_copy(text, " \t\n\v\f\r");
  std::erase(words, "");
  return words;
}

bool is_script(const Words& words, std::size_t at) {
  return at >= 2 && words[at - 1].starts_with('-') && is_whole_match("-[a-z]*c", words[at - 1]) &&
         std::ranges::any_of(std::span(words).first(at), is_shell);
}

std::vector<SimpleCommand> commands_of(const std::string& script) {
  try {
    return split_shell(script);
  } catch (const std::invalid_argument&) {
    return {};
  }
}

std::vector<Words> all_commands(const Words& command) {
  std::vector<Words> commands(1);
  for (std::size_t at = 0; at < command.size(); ++at) {
    if (!is_script(command, at)) {
      commands.front().push_back(command[at]);
      continue;
    }
    for (const SimpleCommand& inner : commands_of(command[at]))
      std::ranges::move(all_commands(inner.words), std::back_inserter(commands));
  }
  return commands;
}

}  // namespace cutriage::analyzer
