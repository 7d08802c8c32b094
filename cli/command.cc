// The only file that includes CLI11, which takes ten seconds to compile.

#include "cli/command.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "pipeline/run_variables.h"
#include "supervisor/launch/launch.h"

namespace cutriage::cli {
namespace {

CLI::Option* bind_to(bool* target, const Option& option, CLI::App& app) {
  return app.add_flag(option.name, *target, option.help);
}

CLI::Option* bind_to(std::optional<std::filesystem::path>* target, const Option& option,
                     CLI::App& app) {
  return app.add_option_function<std::string>(
      option.name, [target](const std::string& path) { *target = path; }, option.help);
}

template <typename Value>
CLI::Option* bind_to(Value* target, const Option& option, CLI::App& app) {
  return app.add_option(option.name, *target, option.help);
}

void declare_option(const Option& option, CLI::App& app) {
  CLI::Option* added =
      std::visit([&](auto* target) { return bind_to(target, option, app); }, option.target);
  added->type_name(option.value_name)->required(option.checks.is_required);
  if (added->nonpositional()) added->allow_extra_args(false);
  if (!option.checks.choices.empty()) added->check(CLI::IsMember(option.checks.choices));
  if (option.checks.most != 0) added->check(CLI::Range(1, option.checks.most));
  if (option.checks.needs != nullptr) added->needs(app.get_option(option.checks.needs));
}

// Parsing sets `chosen`.
void declare(const Command& command, CLI::App& app, const Command*& chosen) {
  app.footer(command.remark + (command.remark.empty() ? "" : "\n\n") +
             "Examples:" + command.examples);
  if (command.description.empty()) app.group("");
  if (command.action) app.callback([&] { chosen = &command; });
  for (const Option& option : command.options) declare_option(option, app);
  for (const Command& each : command.subcommands) {
    CLI::App* added = app.add_subcommand(each.name, each.description);
    if (!each.subcommands.empty()) added->require_subcommand(1);
    declare(each, *added, chosen);
  }
}

// The job's words never pass through CLI11, which would take some for its own. They start after
// "--", or at the first word that is neither an option nor an option's value.
Words take_job_command(const CLI::App& command, Words& words) {
  auto word = words.begin() + 1;
  for (; word != words.end() && word->starts_with('-') && *word != "--"; ++word) {
    const CLI::Option* option = command.get_option_no_throw(*word);
    if (option == nullptr || option->get_items_expected_min() == 0) continue;
    if (word + 1 != words.end() && *(word + 1) != "--") ++word;
  }
  Words job(word != words.end() && *word == "--" ? word + 1 : word, words.end());
  words.erase(word, words.end());
  return job;
}

// CLI11's envname() would read the variables for every command, and not name the one at fault.
void take_variables(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (option->count() != 0 || option == command.get_help_ptr()) continue;
    const std::string& name = option->get_lnames().front();
    const Words values = pipeline::inherited_values(name);
    try {
      if (!values.empty()) option->add_result(values)->run_callback();
    } catch (const CLI::Error& error) {
      throw std::invalid_argument(pipeline::variable_of(name) + " is wrong: " + error.what());
    }
  }
}

std::string explain(const CLI::ParseError& error, const CLI::App& program) {
  std::string name = program.get_name();
  for (const CLI::App* app = &program; !app->get_subcommands().empty();) {
    app = app->get_subcommands().front();
    name += " " + app->get_name();
  }
  const Words extras = program.remaining(true);
  const std::string problem = extras.empty() ? error.what()
                              : extras.front().starts_with('-')
                                  ? "unknown option '" + extras.front() + "'"
                                  : "unexpected '" + extras.front() + "'";
  return problem + "; see " + name + " --help";
}

// The command that the first word names, or else the program itself.
const Command* first_command(const Command& program, const Words& words) {
  if (words.empty() || words.front().starts_with('-')) return &program;
  const auto found = std::ranges::find(program.subcommands, words.front(), &Command::name);
  if (found != program.subcommands.end()) return &*found;
  throw std::invalid_argument("unknown command '" + words.front() + "'; see cutriage --help");
}

}  // namespace

int execute(const Command& program, Words words) {
  CLI::App app(program.description, program.name);
  app.set_version_flag("--version", "cutriage " CUTRIAGE_VERSION);
  app.require_subcommand(0, 1);
  const Command* chosen = nullptr;
  declare(program, app, chosen);
  const Command* first = &program;
  try {
    first = first_command(program, words);
    if (first->job_command != nullptr)
      *first->job_command = take_job_command(*app.get_subcommand(first->name), words);
    std::ranges::reverse(words);
    try {
      app.parse(words);
    } catch (const CLI::Success& request) {
      return app.exit(request);
    } catch (const CLI::ParseError& error) {
      throw std::invalid_argument(explain(error, app));
    }
    if (chosen == nullptr) throw std::invalid_argument("no command given; see cutriage --help");
    if (chosen->has_variables) take_variables(*app.get_subcommand(chosen->name));
    return chosen->action();
  } catch (const supervisor::CannotExecute&) {
    throw;
  } catch (const std::exception& error) {
    if (first->on_error) {
      first->on_error(error.what(), [&](const char* option) {
        return app.get_subcommand(first->name)->get_option(option)->results();
      });
    }
    throw;
  }
}

}  // namespace cutriage::cli
