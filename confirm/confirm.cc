#include "confirm/confirm.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "confirm/conclusion.h"
#include "confirm/run/journal.h"
#include "confirm/run/runner.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/writer/environment.h"
#include "lib/secrets/secrets.h"
#include "lib/text/escaping.h"
#include "lib/text/strings.h"
#include "supervisor/launch/preload.h"
#include "supervisor/spool/job_folder.h"

namespace cutriage::confirm {
namespace {

analyzer::Invocation own_invocation(const std::vector<std::string>& command) {
  analyzer::Invocation invocation{command};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    if (const std::size_t equals = variable.find('='); equals != std::string::npos)
      invocation.environment.emplace(variable.substr(0, equals), variable.substr(equals + 1));
  }
  return invocation;
}

fs::path new_folder() {
  return fmt::format("cutriage-runs/confirm-{:%Y%m%d-%H%M%S}-{}",
                     fmt::localtime(std::time(nullptr)), getpid());
}

// A run that was cut off by SIGKILL has left its folder, and the user's own files are not ours.
fs::path create_run_folder(const fs::path& parent, std::size_t number) {
  const std::string name = fmt::format("{}{:0>3}", recording::confirm_run_prefix, number);
  for (int attempt = 1;; ++attempt) {
    fs::path path = parent / (attempt == 1 ? name : fmt::format("{}.{}", name, attempt));
    if (mkdir(path.c_str(), 0700) == 0) {
      supervisor::hide_from_git(path);
      return path;
    }
    if (errno != EEXIST) os::throw_errno("write to " + parent.string());
  }
}

Journal new_journal(const analyzer::Invocation& invocation) {
  Journal journal{.command = shell_command(invocation.words),
                  .directory = shell_word(fs::current_path().string())};
  for (const auto& [name, value] : invocation.environment) {
    // A scheduler's own variables differ from one allocation to the next.
    if (recording::may_record(name + "=") &&
        !analyzer::is_found("^(SLURM|PMI|OMPI|PBS|LSB)|_DEVICES$", name))
      journal.environment[name] = shell_word(value);
  }
  return journal;
}

// Earlier runs count only if they were of the same command, directory and variables.
void require_same_job(const Journal& earlier, const Journal& now, const fs::path& folder) {
  std::string difference;
  for (const auto* variables : {&earlier.environment, &now.environment}) {
    for (const auto& [name, value] : *variables) {
      if (!earlier.environment.contains(name) || !now.environment.contains(name) ||
          earlier.environment.at(name) != now.environment.at(name))
        difference = "with another " + name;
    }
  }
  if (earlier.directory != now.directory) difference = "in another directory, " + earlier.directory;
  if (earlier.command != now.command) difference = "of another command, " + earlier.command;
  if (!difference.empty())
    throw std::invalid_argument(folder.string() + " has runs " + difference + "; give a new --out");
}

class Session {
 public:
  Session(const Request& request, const analyzer::RuleBook& book)
      : request_(&request),
        max_runs_(request.max_runs.value_or(default_max_runs)),
        invocation_(own_invocation(request.job.command)),
        folder_(request.job.run_folder.value_or(new_folder())),
        examiner_(book),
        journal_(new_journal(invocation_)),
        tries_(request.tries) {
    make_plan(invocation_, tries_, {}, {});  // mistakes show before the first run
  }

  analyzer::Report outline() {
    resume();
    const Run* reference = Inquiry({}, journal_.runs).reference();
    return confirm::outline(plan_for(reference), invocation_, reference != nullptr, max_runs_);
  }

  analyzer::Report carry_out() {
    if (os::find_program(invocation_.words.front()).empty())
      throw std::invalid_argument("cannot run '" + invocation_.words.front() +
                                  "': no such program");
    supervisor::preload_for_job();  // throws if there is no injector
    const os::Descriptor lock = claim_folder(folder_);
    resume();
    write_journal(folder_, journal_);

    const Interruptions interruptions;
    Runner runner{invocation_, request_->job, request_->timeout, &examiner_, &interruptions};
    const Pursuit pursuit{
        .max_runs = max_runs_,
        .find_arms = [&](const Run& reference) { return (plan_ = plan_for(&reference)).arms; },
        .make_run = [&](const Arm* arm) { return make_run(runner, arm); },
        .on_run = [&] { write_journal(folder_, journal_); },
        .adapt_arms = [&](std::vector<Arm>& arms) { set_batch_size(arms, true); }};
    std::vector<Arm> arms;
    std::mt19937_64 random(std::random_device{}());
    const Stop stop = pursue(pursuit, arms, journal_.runs, random);
    if (made_ > 0) os::write_all(STDERR_FILENO, "\n");
    set_batch_size(plan_.arms, false);
    return conclude(plan_, journal_.runs, stop, folder_, examiner_);
  }

 private:
  void resume() {
    const Journal earlier = read_journal(folder_);
    if (!earlier.runs.empty()) {
      require_same_job(earlier, journal_, folder_);
      journal_.runs = earlier.runs;
      journal_.tries = earlier.tries;
      journal_.fails_on_nan = earlier.fails_on_nan;
    }
    tries_.insert(tries_.begin(), journal_.tries.begin(), journal_.tries.end());
    for (const std::string& text : request_->tries) {
      // One that holds a secret is not stored, and has to be given again.
      if (secrets::masked(text) == text &&
          std::ranges::find(journal_.tries, text) == journal_.tries.end())
        journal_.tries.push_back(text);
    }
  }

  Plan plan_for(const Run* reference) {
    const auto recording =
        reference != nullptr ? std::optional(folder_ / reference->folder) : std::nullopt;
    return examiner_.plan(invocation_, tries_, recording);
  }

  // While the search goes on, the arm has a size that has not run yet, and so runs next.
  void set_batch_size(std::vector<Arm>& arms, bool is_searching) const {
    for (Arm& arm : arms) {
      if (arm.batch_size == 0 || !plan_.batch) continue;
      const BatchSearch search(*plan_.batch, journal_.runs);
      arm =
          search.arm_for(is_searching ? search.next().value_or(search.best()) : search.best(), arm);
    }
  }

  [[nodiscard]] Horizon horizon_for(const Arm* arm) const {
    Horizon horizon(journal_.runs);
    if (arm != nullptr && arm->batch_size != 0 && plan_.batch)
      horizon.extend_for_batch(journal_.runs, plan_.batch->option.size, arm->batch_size);
    if (arm != nullptr && arm->with_nan_probe) horizon.extend_for_probe();
    return horizon;
  }

  void give_notice() const {
    tell(
        fmt::format("This will run the command several times, up to {}. Each run has its side "
                    "effects, such as files written and checkpoints replaced. Ctrl-C gives the "
                    "results so far. The runs and their output are kept in {}",
                    max_runs_, folder_.string()));
    if (!journal_.runs.empty())
      tell(fmt::format("Continuing from {}.", counted(journal_.runs.size(), "earlier run")));
  }

  // Whether this run of the unchanged command shows that the failure is a NaN that is only printed.
  bool lived_through_nan(const Run& run, const fs::path& folder) {
    if (run.ending == Ending::failed || Inquiry({}, journal_.runs).reference() != nullptr)
      return false;
    return std::ranges::any_of(examiner_.report(folder).alarms, [](const analyzer::Alarm& alarm) {
      return alarm.kind == "nan" && !alarm.was_got_past;
    });
  }

  std::optional<Run> make_run(Runner& runner, const Arm* arm) {
    supervisor::Kinds& fail_on = runner.job.alarms.fail_on;
    if (journal_.fails_on_nan) fail_on |= supervisor::kind::nan;
    if (runner.interruptions->has_come()) return std::nullopt;
    if (made_++ == 0) give_notice();
    const std::size_t number = journal_.runs.size() + 1;
    const std::string title =
        fmt::format("run {}, {}", number, arm != nullptr ? arm->name : "unchanged");
    const fs::path folder = create_run_folder(folder_, number);
    std::optional<Run> run;
    {
      RunStatus status(title);
      run = runner.run(arm, folder, horizon_for(arm), status);
    }
    if (!run) {
      fs::remove_all(folder);
      return run;
    }
    if ((fail_on & supervisor::kind::nan) == 0 && lived_through_nan(*run, folder)) {
      tell(title +
           ": its loss went bad, though it did not fail. Starting again with --fail-on nan.");
      journal_.fails_on_nan = true;
      fs::remove_all(folder);
      return make_run(runner, arm);
    }
    const auto survived_before = [&](const Run& other) {
      return other.arm == (arm != nullptr ? arm->name : baseline) && has_survived(other);
    };
    // One good run of each arm is enough to compare with.
    if (has_survived(*run) && std::ranges::any_of(journal_.runs, survived_before)) {
      fs::remove_all(folder);
      run->folder.clear();
    }
    const bool is_news = run->summary != last_summary_ && !run->summary.empty();
    tell(title + ": " + outcome_text(*run) + (is_news ? ". " + run->summary : ""));
    if (is_news) last_summary_ = run->summary;
    return run;
  }

  const Request* request_;
  int max_runs_;
  analyzer::Invocation invocation_;
  fs::path folder_;
  Examiner examiner_;
  Journal journal_;
  std::vector<std::string> tries_;
  Plan plan_;
  int made_ = 0;
  std::string last_summary_;
};

}  // namespace

analyzer::Report confirm(const Request& request, const analyzer::RuleBook& book) {
  Session session(request, book);
  return request.dry_run ? session.outline() : session.carry_out();
}

}  // namespace cutriage::confirm
