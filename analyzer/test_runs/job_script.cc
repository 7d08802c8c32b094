#include "analyzer/test_runs/job_script.h"

#include <algorithm>
#include <span>

#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

bool is_pytest_or_ctest(const std::string& word) {
  return is_one_of(base_name(word), {"pytest", "py.test", "ctest"});
}

std::string last_command_of(const std::string& script) {
  static const RE2 branches(R"(\\\n|<<|[^&]&\s*(?:$|[\s;])|\b(?:fi|done|esac|wait|exec)\b|[{}()])");
  static const RE2 runs_tests(R"(\b(?:pytest|ctest)\b|gtest)");
  static const RE2 may_run_tests(R"(\S.*test|\b(?:make|ninja|tox|nox)\b)");
  if (RE2::PartialMatch(script, branches)) return "";
  std::vector<std::string> commands = split_copy(script, ";\n");
  std::erase_if(commands, [](const std::string& each) {
    return trim(each).empty() || trim(each).starts_with('#');
  });
  if (commands.size() < 2 ||
      !RE2::PartialMatch(join(std::span(commands).first(commands.size() - 1)), runs_tests) ||
      RE2::PartialMatch(commands.back(), may_run_tests))
    return "";
  return std::string(trim(commands.back()));
}

}  // namespace

JobScript script_of(const std::vector<std::string>& command) {
  static const RE2 passes_on(R"(\$\{?\?|PIPESTATUS|\btrap\b|\|\||\bexit +["$])");
  static const RE2 stops_at_errors(R"((?:^|\s)-[a-z]*e|errexit)");
  static const RE2 sets_errexit(R"(\bset\s+(?:[^;\n]*\s)?(?:-[a-z]*e|errexit))");
  static const RE2 inline_script(R"(-[a-z]*c[a-z]*)");
  const auto shell = std::ranges::find_if(command, [](const std::string& word) {
    return is_one_of(base_name(word), {"sh", "bash", "dash", "zsh"});
  });
  if (shell == command.end()) {
    const bool has_script =
        std::ranges::any_of(command, [](const std::string& word) { return word.ends_with(".sh"); });
    return {.is_only_a_runner = !has_script && std::ranges::any_of(command, is_pytest_or_ctest)};
  }
  const auto option = std::find_if(shell, command.end(), [](const std::string& word) {
    return RE2::FullMatch(word, inline_script);
  });
  if (command.end() - option < 2) return {};
  const std::string& script = option[1];
  if (RE2::PartialMatch(script, passes_on) || RE2::PartialMatch(script, sets_errexit) ||
      RE2::PartialMatch(join(std::span(shell, option + 1)), stops_at_errors))
    return {};
  return {.command_after_tests = last_command_of(script)};
}

}  // namespace cutriage::analyzer
