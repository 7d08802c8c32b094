// Parses the command line, and turns every error into one line and an exit status.

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <boost/stacktrace.hpp>
#include <span>

#include "cli/commands.h"
#include "cli/examples.h"
#include "cli/outcome.h"
#include "cli/run_variables.h"
#include "lib/os/child_process.h"
#include "lib/text/plain_text.h"
#include "supervisor/launch/launch.h"

namespace cutriage::cli {
namespace {

constexpr int bad_usage_or_input = 2;
constexpr int run_itself_failed = 125;  // as env has it; lower codes are the job's

using Command = int (*)(const Options&);

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "cutriage " CUTRIAGE_VERSION);
    app_.require_subcommand(0, 1);
    declare_run();
    declare_analyze();
    declare_triage();
    declare_confirm();
    declare_compare();
    declare_dump();
    declare_rules();
    declare_kernel();
    declare_upkeep();
    app_.add_subcommand("preload-path", "Print the library to name in LD_PRELOAD")
        ->callback([this] { chosen_ = preload_path; });
    CLI::App* report = add(app_, "report-crash", "", report_crash)->group("");
    report->add_option("file", options_.paths)->required();
    add_examples(app_, app_.get_name());
  }

  int execute(const std::vector<std::string>& words) {
    try {
      return parse_and_execute(words);
    } catch (const supervisor::CannotExecute&) {
      throw;
    } catch (const std::exception& error) {
      if (!words.empty() && words.front() == "run" && !is_turned_off())
        tell_controller(error.what());
      throw;
    }
  }

 private:
  // The parser may have stopped before it stored the file's name.
  void tell_controller(const std::string& problem) {
    std::vector<std::string> files =
        app_.get_subcommand("run")->get_option("--summary-file")->results();
    if (files.empty()) files = values_of(variable_of("summary-file"), false);
    if (files.empty()) return;
    options_.summary_file = files.back();
    Outcome(options_).end_for_bad_usage(problem, run_itself_failed);
  }

  int parse_and_execute(std::vector<std::string> words) {
    if (!words.empty() && words.front() == "kernel-run")
      return run_kernel({.command = {words.begin() + 1, words.end()}});
    if (!words.empty() && (words.front() == "run" || words.front() == "confirm"))
      take_job_command(words);
    if (!words.empty() && !words.front().starts_with('-') &&
        app_.get_subcommands([&](const CLI::App* each) { return each->check_name(words.front()); })
            .empty()) {
      throw std::invalid_argument("unknown command '" + words.front() + "'; see cutriage --help");
    }
    std::ranges::reverse(words);
    try {
      app_.parse(words);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      throw std::invalid_argument(explain(error));
    }
    if (chosen_ == nullptr) throw std::invalid_argument("no command given; see cutriage --help");
    if (chosen_ == run && !is_turned_off()) take_variables(*app_.get_subcommand("run"));
    return chosen_(options_);
  }

  static void add_examples(CLI::App& app, const std::string& command) {
    const std::string remark = app.get_footer();
    app.footer((remark.empty() ? "" : remark + "\n\n") + examples_of(command));
    for (CLI::App* each : app.get_subcommands([](CLI::App* /*any*/) { return true; }))
      add_examples(*each, command + " " + each->get_name());
  }

  CLI::App* add(CLI::App& parent, const char* name, const char* description, Command command) {
    CLI::App* subcommand = parent.add_subcommand(name, description);
    subcommand->callback([this, command] { chosen_ = command; });
    subcommand
        ->add_option("--rules", options_.rule_folders, "Also use the rule files in this folder")
        ->type_name("DIR")
        ->allow_extra_args(false);
    return subcommand;
  }

  CLI::App* with_output(CLI::App* subcommand,
                        const std::vector<std::string>& formats = {"text", "json"}) {
    subcommand
        ->add_option("--format", options_.output.format,
                     "The form of the output; text unless given")
        ->check(CLI::IsMember(formats))
        ->type_name("FORM");
    subcommand->add_option("-o,--output", options_.output.file, "Write to this file, not to stdout")
        ->type_name("FILE");
    return subcommand;
  }

  // For every command that reports on jobs.
  CLI::App* with_report(CLI::App* subcommand, std::vector<std::string> more_formats = {}) {
    more_formats.insert(more_formats.begin(), {"text", "json", "markdown", "html"});
    with_output(subcommand, more_formats)
        ->add_flag("--anonymize", options_.output.anonymize,
                   "Replace user names, hosts and home paths in the report");
    return subcommand;
  }

  void add_archive_limit(CLI::App* command) {
    command
        ->add_option("--max-unpacked", options_.max_unpacked,
                     "Read at most this much from one archive; 64GiB unless given")
        ->type_name("SIZE");
  }

  static std::vector<std::string> ci_formats() { return {"junit", "sarif", "github"}; }

  void declare_run() {
    CLI::App* command = with_report(
        add(app_, "run", "Run a command; if it fails, say where and why", run), ci_formats());
    command->get_option("--output")->description("If the job fails, also write the report here");
    command->footer(
        "The command to run follows the options. Each option has a variable, such as\n"
        "CUTRIAGE_HANG_TIMEOUT for --hang-timeout. With CUTRIAGE_OFF=1, it runs unwatched.");
    command
        ->add_option_function<std::string>(
            "--out", [this](const std::string& folder) { options_.run_folder = folder; },
            "Record in this run folder. Without it, a failure is kept in ./cutriage-runs")
        ->type_name("DIR");
    command
        ->add_option_function<std::string>(
            "--spool", [this](const std::string& folder) { options_.spool = folder; },
            "Record in this local folder, and copy to the run folder now and then")
        ->type_name("DIR");
    command
        ->add_option(
            "--trace", options_.trace,
            "How to see where a kill finds the job: auto samples its stacks while memory is "
            "short, and always holds it under ptrace, which can interrupt its calls")
        ->check(CLI::IsMember({"auto", "always", "never"}))
        ->type_name("WHEN");
    command
        ->add_option("--hang-timeout", options_.hang_timeout,
                     "Take the job for hung if nothing makes progress for so long: 90s, 10m, 1h")
        ->type_name("TIME");
    command
        ->add_option(
            "--hang-action", options_.hang_action,
            "After the report of a hang, end the job with 124, or only report; end unless given")
        ->check(CLI::IsMember({"end", "report"}))
        ->type_name("WHAT");
    command->add_flag("--cupti", options_.cupti,
                      "Also use CUPTI, which tells which kernels finished");
    command->add_flag("--gpu-core", options_.gpu_core,
                      "Have the driver write a GPU core dump into the run folder");
    command
        ->add_option("--summary-file", options_.summary_file,
                     "Write how the job ended here, as under 4 KiB of JSON")
        ->type_name("FILE");
    command
        ->add_option("--retry-exit-code", options_.retry_exit_code,
                     "Exit with this code if the job failed and a retry can help")
        ->check(CLI::Range(1, 255))
        ->type_name("N");
    command->add_option("--group", options_.group, "Let this group read the recording")
        ->type_name("GROUP");
  }

  // The parser's own way would read them for every command, and not name the one at fault.
  void take_variables(CLI::App& command) const {
    for (CLI::Option* option : command.get_options()) {
      if (option->count() != 0 || option == command.get_help_ptr()) continue;
      const std::string variable = variable_of(option->get_lnames().front());
      const std::vector<std::string> values = values_of(variable, option->check_lname("rules"));
      try {
        if (!values.empty()) option->add_result(values)->run_callback();
      } catch (const CLI::Error& error) {
        throw std::invalid_argument(variable + " is wrong: " + error.what());
      }
    }
    if (command.count("--hang-action") != 0 && options_.hang_timeout.empty() &&
        values_of(variable_of("hang-action"), false).empty())
      throw std::invalid_argument("--hang-action requires --hang-timeout; see cutriage run --help");
  }

  void declare_analyze() {
    CLI::App* command = with_report(
        add(app_, "analyze", "Diagnose one job from its logs or its run folder", analyze),
        ci_formats());
    command
        ->add_option("--fact", options_.facts,
                     "Add what a log lacks: command, model.parameters, device.memory")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    command
        ->add_option("--slurm", options_.slurm_job,
                     "Find this Slurm job's log and run folder, also in any PATH, and ask sacct")
        ->type_name("JOBID");
    add_archive_limit(command);
    command
        ->add_option("PATH", options_.paths,
                     "Run folders, logs, archives and folders of logs; - is standard input. With "
                     "none, your latest failure")
        ->type_name("");
  }

  void declare_compare() {
    CLI::App* command =
        with_report(add(app_, "compare", "Show what differs between two runs", compare));
    command->add_option("PATH", options_.paths, "Two run folders or logs, A and B")->type_name("");
  }

  void declare_triage() {
    CLI::App* command = with_report(
        add(app_, "triage", "Sort the failures of many jobs into distinct problems", triage),
        ci_formats());
    command->footer("Exits with 1 if a failure is not in the file of known ones.");
    CLI::Option* known =
        command->add_option("--known", options_.triage.known, "A YAML list of known failures")
            ->type_name("FILE");
    command
        ->add_flag("--update-known", options_.triage.update_known,
                   "Add the new failures to that file")
        ->needs(known);
    command->add_option("--also", options_.triage.also, "Write another form of the report too")
        ->type_name("FORM=FILE")
        ->allow_extra_args(false);
    command
        ->add_option("--threads", options_.triage.threads,
                     "How many to use; one a core unless given")
        ->check(CLI::Range(1, 1024))
        ->type_name("N");
    add_archive_limit(command);
    command
        ->add_option("PATH", options_.paths,
                     "Run folders, logs, JUnit XML, and folders or archives of them")
        ->type_name("")
        ->required();
    add(app_, "should-retry", "Exit with 0 if a job failed and a retry can help, and else with 1",
        should_retry)
        ->add_option("PATH", options_.paths, "One job, as for analyze")
        ->type_name("")
        ->required();
  }

  void declare_confirm() {
    CLI::App* command = with_report(
        add(app_, "confirm", "Prove the cause: rerun a command without each suspect", confirm));
    command->footer("It runs the command several times, with its side effects.");
    command
        ->add_option_function<std::string>(
            "--out", [this](const std::string& folder) { options_.run_folder = folder; },
            "Keep the runs here, and go on from any that it has")
        ->type_name("DIR");
    command
        ->add_option(
            "--try", options_.tries,
            "Also test a change of yours: NAME=VALUE, 'unset NAME' or 'OLD WORDS => NEW WORDS'")
        ->type_name("CHANGE")
        ->allow_extra_args(false);
    command
        ->add_option("--max-runs", options_.max_runs,
                     "Make at most this many runs; 80 unless given")
        ->type_name("N");
    command
        ->add_option("--timeout", options_.timeout,
                     "Stop each run after this time, such as 90s or 10m")
        ->type_name("TIME");
    command
        ->add_option("--hang-timeout", options_.hang_timeout,
                     "Take a run for failed if nothing makes progress for so long")
        ->type_name("TIME");
    command->add_flag("--dry-run", options_.dry_run, "Print the plan, and run nothing");
  }

  void declare_dump() {
    CLI::App* command = with_report(
        add(app_, "dump", "Show the stacks and memory of a live process, which goes on", dump));
    command->add_option("PID", options_.id, "The process; its descendants are shown too")
        ->type_name("")
        ->required();
    command->add_flag(
        "--stop", options_.may_stop,
        "Stop running threads that cannot be sampled; this can interrupt their calls");
  }

  void declare_rules() {
    CLI::App& rules = *app_.add_subcommand("rules", "List, show or check the knowledge base");
    rules.require_subcommand(1);
    with_output(add(rules, "list", "List the causes and their rules", list_rules),
                {"text", "json", "markdown"});
    with_output(add(rules, "check", "Run the examples of every rule", check_rules));
    with_output(add(rules, "show", "Show a rule, a cause or a family of causes", show_rules))
        ->add_option("ID", options_.id)
        ->type_name("")
        ->required();
  }

  // For a command that uses no rules.
  CLI::App* add_plain(CLI::App& parent, const char* name, const char* description,
                      Command command) {
    return parent.add_subcommand(name, description)->callback([this, command] {
      chosen_ = command;
    });
  }

  CLI::App* with_python(CLI::App* command) {
    command
        ->add_option("--python", options_.python, "The Python; the first on the PATH unless given")
        ->type_name("PROGRAM");
    return command;
  }

  void declare_kernel() {
    CLI::App& kernel = *app_.add_subcommand("kernel", "Install or remove a watched Jupyter kernel");
    kernel.require_subcommand(1);
    CLI::App* install =
        add_plain(kernel, "install", "Register a kernel that has %cutriage", install_kernel);
    for (CLI::App* command : {install, add_plain(kernel, "remove", "Remove it", remove_kernel)}) {
      with_python(command)
          ->add_option("--name", options_.id,
                       "The kernel's name; after the environment unless given")
          ->type_name("NAME");
    }
    install->add_option("--display-name", options_.display_name, "What Jupyter's menus call it")
        ->type_name("TEXT");
    CLI::App* report = with_report(add(app_, "kernel-report", "", report_kernel))->group("");
    report->add_option("what", options_.id)->required();
    report->add_option("folder", options_.paths)->required();
  }

  void declare_upkeep() {
    CLI::App* command = add_plain(app_, "clean", "Remove the recordings of old jobs", clean);
    command
        ->add_option("--older-than", options_.older_than,
                     "Of those last written so long ago: 12h, 30d")
        ->type_name("TIME")
        ->required();
    command->add_flag("--dry-run", options_.dry_run, "List them, and remove nothing");
    command
        ->add_option("DIR", options_.paths,
                     "Run folders; unless given ./cutriage-runs, CUTRIAGE_OUT and that of kernels")
        ->type_name("");
    with_python(with_output(add_plain(
        app_, "doctor", "Say what will work on this machine, and how to mend the rest", doctor)));
  }

  // The job's words never pass through the parser, which would take some for its own. They start
  // after "--", or at the first word that is neither an option nor an option's value.
  void take_job_command(std::vector<std::string>& words) {
    auto word = words.begin() + 1;
    for (; word != words.end() && word->starts_with('-') && *word != "--"; ++word) {
      const CLI::Option* option = app_.get_subcommand(words.front())->get_option_no_throw(*word);
      if (option == nullptr || option->get_items_expected_min() == 0) continue;
      if (word + 1 != words.end() && *(word + 1) != "--") ++word;
    }
    options_.command.assign(word != words.end() && *word == "--" ? word + 1 : word, words.end());
    words.erase(word, words.end());
  }

  [[nodiscard]] std::string explain(const CLI::ParseError& error) const {
    std::string name = "cutriage";
    for (const CLI::App* app = &app_; !app->get_subcommands().empty();) {
      app = app->get_subcommands().front();
      name += " " + app->get_name();
    }
    const std::vector<std::string> extras = app_.remaining(true);
    const std::string problem = extras.empty() ? error.what()
                                : extras.front().starts_with('-')
                                    ? "unknown option '" + extras.front() + "'"
                                    : "unexpected '" + extras.front() + "'";
    return problem + "; see " + name + " --help";
  }

  CLI::App app_{"Tells you where your GPU job died, why, and what to do.", "cutriage"};
  Options options_;
  Command chosen_ = nullptr;
};

[[noreturn]] void on_own_failure() {
  os::say("internal error; please report it, with this stack:\n" +
          boost::stacktrace::to_string(boost::stacktrace::stacktrace()));
  std::abort();
}

int execute(std::span<char*> arguments) {
  std::set_terminate(on_own_failure);
  const bool is_run = !arguments.empty() && std::string_view(arguments.front()) == "run";
  try {
    return CommandLine().execute({arguments.begin(), arguments.end()});
  } catch (const supervisor::CannotExecute& error) {
    os::say(printable(error.what()));
    return error.exit_code();
  } catch (const std::exception& error) {
    os::say(printable(error.what()));
    return is_run ? run_itself_failed : bad_usage_or_input;
  }
}

}  // namespace
}  // namespace cutriage::cli

int main(int count, char** arguments) {
  return cutriage::cli::execute(std::span(arguments, count).subspan(count > 0 ? 1 : 0));
}
