#include "pipeline/alarms.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "analyzer/model/event_fields.h"
#include "analyzer/model/test_frames.h"
#include "analyzer/reports/anonymizer.h"
#include "analyzer/test_runs/ctest_record.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/recording/store/run_summary.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"
#include "pipeline/analysis.h"
#include "supervisor/peers/shared_folder.h"

namespace cutriage::pipeline {
namespace {

// Naming frames can take seconds, and those of crashes are named already.
ReportOptions hurried(ReportOptions options) {
  options.naming_deadline = os::Clock::now() + std::chrono::milliseconds(200);
  return options;
}

bool runs_tests(const analyzer::Evidence& job) {
  // A value that the whole job inherited names no test of the job's.
  const std::string inherited = os::variable("PYTEST_CURRENT_TEST");
  const auto is_test = [](const analyzer::TestResult& each) {
    return each.outcome != analyzer::TestResult::Outcome::remark;
  };
  return std::ranges::any_of(job.tests, is_test) ||
         std::ranges::any_of(job.events, [&](const analyzer::Event& each) {
           return !is_one_of(analyzer::text_field(each, "pytest_test"), {"", inherited}) ||
                  analyzer::runner_in(each.stack) != analyzer::TestResult::Runner::other;
         });
}

// One for each different trouble, since a sweep may meet the same in every run.
std::vector<std::string> sentences_of(const analyzer::Report& report) {
  std::vector<std::string> sentences;
  for (const analyzer::Alarm& alarm : report.alarms) {
    const std::string sentence = printable(alarm.summary);
    if (!alarm.was_got_past && std::ranges::count(sentences, sentence) == 0)
      sentences.push_back(sentence);
  }
  return sentences;
}

}  // namespace

supervisor::Kinds parse_fail_on(const std::string& option, const std::string& text) {
  supervisor::Kinds kinds = 0;
  for (const std::string_view word : split(text, ',')) {
    if (!is_one_of(trim(word), {"crash", "oom", "nan"})) {
      throw std::invalid_argument(
          fmt::format("{} needs any of crash, oom and nan, with commas, not '{}'", option, text));
    }
    kinds |= supervisor::kind_named(trim(word));
  }
  return kinds;
}

supervisor::Alarms alarms_in(const fs::path& folder, ReportOptions options) {
  const auto run = recording::summary_in(folder);
  const bool has_ended = run && run->ended_ns != 0;
  if (has_ended) analyzer::keep_ctest_record(folder);
  bool may_be_meant = false;  // only a test's result tells a death test from a crash
  const analyzer::Report report =
      diagnose({folder.string()}, hurried(std::move(options)),
               [&](const auto& job) { may_be_meant = !has_ended && runs_tests(job); });
  supervisor::Alarms alarms;
  for (const analyzer::Alarm& alarm : report.alarms) {
    if (may_be_meant && alarm.kind == "crash") continue;
    alarms.all |= supervisor::kind_named(alarm.kind);
    if (!alarm.was_got_past) alarms.standing |= supervisor::kind_named(alarm.kind);
  }
  return alarms;
}

std::string notice_of(const analyzer::Report& report) {
  const std::vector<std::string> sentences = sentences_of(report);
  return sentences.empty() ? "" : "The job exited with 0, but not all was well. " + join(sentences);
}

void tell_alarms(const fs::path& folder, ReportOptions options, const VerdictChannel& verdicts) {
  constexpr std::size_t most_sentences = 3;
  constexpr std::size_t longest_sentence = 300;
  const bool anonymize = options.output.anonymize;
  analyzer::Report report = diagnose({folder.string()}, hurried(std::move(options)));
  if (verdicts.summarize) verdicts.deliver(verdicts.summarize(report));
  if (anonymize) analyzer::Anonymizer().apply(report);
  const std::vector<std::string> sentences = sentences_of(report);
  const recording::Placement placement =
      recording::read_summary(folder / recording::summary_name).placement;
  if (sentences.empty() || (!placement.job.empty() &&
                            !supervisor::claim(folder.parent_path(), recording::mark::noticed)))
    return;

  const std::size_t shown = std::min(sentences.size(), most_sentences);
  std::string text =
      fmt::format("cutriage: the job exited with 0, but not all was well. Its recording is in {}\n",
                  printable(report.folder));
  for (std::size_t i = 0; i < shown; ++i) {
    const bool has_more = i + 1 == shown && sentences.size() > shown;
    text += inert_line("  " + shorten(sentences[i], longest_sentence)) +
            (has_more ? fmt::format(" And {} more.\n", sentences.size() - shown) : "\n");
  }
  os::write_all(STDERR_FILENO, text);
}

}  // namespace cutriage::pipeline
