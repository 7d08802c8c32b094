#include "analyzer/reports/sections/sections.h"
#include "lib/text/plain_text.h"
#include "lib/text/regex.h"

#include <gmock/gmock.h>
#include <re2/re2.h>

#include <algorithm>

#include "analyzer/reports/content/content.h"
#include "analyzer/reports/content/package_names.h"
#include "analyzer/reports/reports.h"
#include "analyzer/reports/rule_listing.h"

namespace cutriage::analyzer {
namespace {

using testing::HasSubstr;
using testing::Not;

Report failed_job(const std::string& summary) {
  return {.failed = true,
          .first_failure = {.rank = 2},
          .diagnoses =
              {{.cause = "crash.native", .retry = true, .summary = summary, .fixes = {"Mend it."}}},
          .suspects = {{"profiler", "It was attached."}},
          .notes = {"A log was cut."}};
}

TEST(Sections, EveryFormatShowsThoseThatHaveContent) {
  const Report report = failed_job("It crashed.");
  for (const std::string& text :
       {render_text(report), render_markdown(report), render_html(report)}) {
    for (const char* part :
         {"rank 2", "Mend it.", "It was attached.", "A log was cut.", "can help"})
      EXPECT_THAT(text, HasSubstr(part));
    EXPECT_THAT(text, Not(HasSubstr("Experiments")));
  }
}

TEST(Sections, ChartsOfMemoryComeBeforeTheStackOnlyIfMemoryRanOut) {
  const auto leads_with_memory = [](const std::string& cause) {
    const auto page = page_sections({.failed = true, .diagnoses = {{.cause = cause}}});
    return std::ranges::find(page, "memory", &Section::id) <
           std::ranges::find(page, "stack", &Section::id);
  };
  EXPECT_TRUE(leads_with_memory("host-oom.killed"));
  EXPECT_TRUE(leads_with_memory("gpu-oom"));
  EXPECT_FALSE(leads_with_memory("app.error"));
}

TEST(Sections, AnInstalledFileIsShownWithItsPackage) {
  const auto place = [](const std::string& file) {
    return place_in_package({{.function = "f", .file = file, .line = 3, .python = true}});
  };
  EXPECT_EQ(place("/e/lib/python3.13/site-packages/safetensors/torch.py"),
            "safetensors/torch.py:3");
  EXPECT_EQ(place("/usr/lib/python3/dist-packages/torch/nn/init.py"), "torch/.../init.py:3");
  EXPECT_EQ(place("/usr/lib64/python3.9/json/__init__.py"), "json/__init__.py:3");
  EXPECT_EQ(place("/e/lib/python3.13/site-packages/six.py"), "six.py:3");
  EXPECT_EQ(place("/home/a/net/train.py"), "train.py:3");
}

TEST(Sections, APackageGivesWayToTheFileAndLine) {
  const Stack stack{
      {{.function = "f", .file = "/e/site-packages/long_name/a.py", .line = 3, .python = true}}};
  EXPECT_EQ(stack_lines(stack, 19), Lines{"f  long_name/a.py:3"});
  EXPECT_EQ(stack_lines(stack, 18), Lines{"f  a.py:3"});
}

TEST(Sections, ALabelFitsItsColumnAndHasSomethingToShow) {
  for (const Section& section : sections_of(failed_job(""))) {
    EXPECT_LT(section.label.size(), label_width - 2);
    EXPECT_TRUE(section.content || section.lines || (section.view && section.label.empty()));
  }
}

TEST(Sections, ColourChangesNothingButColour) {
  for (const std::size_t length : {0, 10, 80, 200}) {
    const Report report = failed_job(std::string(length, 'x'));
    std::string text = render_text(report, true);
    EXPECT_THAT(text, HasSubstr("\x1b[1;31mcrash.native, possible\x1b[0m\n"));
    EXPECT_THAT(text, HasSubstr("\x1b[1;32m  try        \x1b[0m1. Mend it."));
    RE2::GlobalReplace(&text, "\x1b\\[[\\d;]*m", "");
    EXPECT_EQ(text, render_text(report));
  }
}

TEST(RuleListing, ItsJsonHoldsNoCommandForACiRunner) {
  EXPECT_THAT(check_json({.problems = {"##[error]x"}}), HasSubstr("\\u0023#[error]x"));
}

}  // namespace
}  // namespace cutriage::analyzer
