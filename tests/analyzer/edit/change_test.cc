#include "analyzer/edit/change.h"

#include <gmock/gmock.h>

#include <stdexcept>

namespace cutriage::analyzer {
namespace {

using testing::ElementsAre;

Words changed(const Change& change, std::string_view command) {
  Invocation invocation = parse_invocation(command);
  apply_change(change, invocation);
  return invocation.words;
}

TEST(Change, AWrapperGoesBetweenALauncherAndAnyShell) {
  for (const std::string shell : {"sh", "bash", "dash", "ksh", "zsh"}) {
    EXPECT_THAT(changed({.wrap = {"tool"}}, "srun " + shell + " -c train"),
                ElementsAre("srun", "tool", shell, "-c", "train"));
  }
}

TEST(Change, WordsAreAppendedInsideAScriptAndQuoted) {
  EXPECT_THAT(changed({.append = {"it's"}}, "sh -c 'train' name"),
              ElementsAre("sh", "-c", R"(train 'it'\''s')", "name"));
}

TEST(Change, AnOptionThatKeepsItsNameIsNamedOnce) {
  Invocation invocation = parse_invocation("train --batch=8");
  EXPECT_THAT(apply_change(parse_change("--batch=8 => --batch=4"), invocation),
              ElementsAre("--batch=8 => 4"));
  EXPECT_THAT(invocation.words, ElementsAre("train", "--batch=4"));
}

TEST(Change, DroppingOnePreloadKeepsTheOthersAndTheirQuotes) {
  EXPECT_THAT(changed({.drop_preload = "tcmalloc"}, R"(sh -c 'LD_PRELOAD="$A:tcmalloc.so" train')"),
              ElementsAre("sh", "-c", R"(LD_PRELOAD="$A" train)"));
}

TEST(Change, TextInNoneOfTheThreeFormsIsRefusedWithTheForms) {
  EXPECT_THAT([] { parse_change("smaller batch"); },
              testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("NAME=VALUE")));
}

}  // namespace
}  // namespace cutriage::analyzer
