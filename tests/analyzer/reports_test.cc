#include "analyzer/reports/reports.h"

#include <gmock/gmock.h>

#include <numeric>

#include "analyzer/reports/anonymizer.h"
#include "analyzer/reports/document/document.h"
#include "lib/text/escaping.h"
#include "lib/text/plain_text.h"

namespace cutriage::analyzer {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::uint64_t week = std::uint64_t{7} * 86400 * 1'000'000'000;
constexpr std::uint64_t gib = std::uint64_t{1} << 30U;

std::vector<MemoryPoint> rising(std::uint64_t count) {
  std::vector<MemoryPoint> points;
  for (std::uint64_t i = 1; i <= count; ++i)
    points.push_back({week + (week / count * i), 79 * gib / count * i});
  return points;
}

Stack deep_stack(const std::string& name, int variant) {
  Stack stack;
  for (int i = 0; i < 128; ++i)
    stack.push_back(
        {{.function = name, .file = name, .line = 1 + i + (128 * variant), .python = true}});
  return stack;
}

// With every table of a recording as full as its format lets it be.
Report week_long_run(const std::string& text) {
  Report report{
      .failed = true,
      .diagnoses = {{.cause = "gpu-oom.leak", .summary = text, .stack = deep_stack(text, 0)}}};
  report.host_memory = {80 * gib, "cgroup v2", rising(512), rising(512), rising(512)};
  report.metadata = {.started_ns = week, .ended_ns = 2 * week, .ending = "SIGKILL"};
  for (int rank = 0; rank < 16; ++rank) {
    Process& process = report.processes.emplace_back(Process{.origin = {rank, 100 + rank}});
    process.threads = {{.frames = deep_stack(text, rank)}};
    process.calls.assign(1024, {.function = "cudaLaunchKernel", .kernel = text});
    process.devices = {
        {.capacity = 80 * gib, .live = 79 * gib, .peak = 79 * gib, .timeline = rising(256)}};
    for (int site = 0; site < (rank == 0 ? 64 : 0); ++site)
      process.host_sites.push_back({.bytes = gib, .stack = deep_stack(text, site)});
    process.devices.front().sites = process.host_sites;
  }
  report.ranks = {{{37}, {"node4"}, text}, {std::vector<int>(16384), {}, text}};
  std::iota(report.ranks.back().ranks.begin(), report.ranks.back().ranks.end(), 0);
  report.metadata.excerpts.assign(6, {"train.log", std::vector<LogLine>(300, {1, text})});
  return report;
}

TEST(HtmlReport, AWeekLongRunFitsTwoMegabytesWithNothingLeftOut) {
  const std::string page =
      render_html(week_long_run("forward_with_a_name_as_long_as_those_of_real_code"));
  EXPECT_LT(page.size(), 2'000'000);
  EXPECT_THAT(page, HasSubstr("Ran for</dt><dd>7 d<"));
  EXPECT_THAT(page, HasSubstr("A cell has 8 ranks"));
  EXPECT_THAT(page, Not(HasSubstr("left out for its size")));
}

TEST(HtmlReport, TextThatIsAllMarkupCostsSectionsAndNotTheBound) {
  const Report report = week_long_run(std::string(400, '"'));
  const std::string page = render_html(report);
  EXPECT_LT(page.size(), 2'000'000);
  EXPECT_THAT(page, HasSubstr("left out for its size"));
  EXPECT_LT(render_markdown(report).size(), 65'536);
}

TEST(Escaping, AShellWordIsQuotedOnlyIfItMustBe) {
  EXPECT_EQ(
      shell_command({"python", "--lr=3", "a b", "it's", "", "$(x)", "a\nb", "--token", "abcd"}),
      R"(python --lr=3 'a b' 'it'\''s' '' '$(x)' $'a\x0ab' --token '***')");
}

TEST(Escaping, MaskingACommandAgainLeavesItsQuotesPaired) {
  const std::string line = printable(shell_command({"\x01 password=\"", "\"\\", "; touch x; '"}));
  EXPECT_THAT(line, Not(HasSubstr(";")));
}

TEST(PlainText, AWideCharacterTakesTwoColumns) {
  EXPECT_EQ(width_of("批次ä"), 5);
  EXPECT_THAT(wrap("批批批批批", 4), testing::ElementsAre("批批", "批批", "批"));
}

TEST(Document, AWideTableWrapsItsCellsAndLosesNothing) {
  const Table table{{{"n", Column::number}, {"what"}}, {{"12", std::string(150, 'x')}}};
  EXPECT_EQ(text_of({table}),
            "   n  what\n  12  " + std::string(94, 'x') + "\n      " + std::string(56, 'x') + "\n");
}

TEST(Anonymizer, ANameIsReplacedWhereverItIsOnceItsPlaceHasShownWhatItIs) {
  Anonymizer anonymizer;
  const std::string text =
      "grace@orion7:~$ ls /home/grace/x /scratch/grace_runs; tcp://vega2.lab.example:29500 vega2 "
      "10.4.0.17 cudnn==10.4.0.27x disgrace https://pytorch.org/docs";
  anonymizer.learn(std::string_view(text));
  EXPECT_THAT(anonymizer(text),
              testing::MatchesRegex(
                  R"(user[0-9]@host[0-9]:~\$ ls /home/user[0-9]/x /scratch/user[0-9]_runs; )"
                  R"(tcp://host[0-9]:29500 host[0-9] host[0-9] cudnn==10.4.0.27x disgrace )"
                  "https://pytorch.org/docs"));
}

}  // namespace
}  // namespace cutriage::analyzer
