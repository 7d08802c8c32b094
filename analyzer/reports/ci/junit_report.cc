#include <fmt/format.h>

#include <pugixml.hpp>
#include <sstream>

#include "analyzer/reports/ci/ci_reports.h"
#include "analyzer/reports/ci/group_text.h"
#include "lib/text/plain_text.h"

namespace cutriage::analyzer {
namespace {

void set(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = printable(value).c_str();
}

pugi::xml_node add_case(pugi::xml_node suite, const std::string& scope, const std::string& name) {
  const pugi::xml_node node = suite.append_child("testcase");
  set(node, "classname", scope);
  set(node, "name", name);
  set(node, "time", "0");
  return node;
}

// CI systems follow a test from run to run by its name, so the name must not hold the summary.
void add_group(pugi::xml_node suite, const Group& group) {
  const Diagnosis& example = group.example;
  pugi::xml_node outcome =
      add_case(
          suite, example.cause,
          group.tests.size() == 1 && group.jobs.size() <= 1 ? group.tests.front() : group.signature)
          .append_child(group.known ? "skipped" : "failure");
  set(outcome, "message", group.known ? "Known: " + remark_of(*group.known) : example.summary);
  if (!group.known) set(outcome, "type", example.cause);
  std::string text;
  for (const std::string& line : lines_of(group)) text += line + "\n";
  outcome.text() = text.c_str();
}

}  // namespace

std::string render_junit(const Triage& triage) {
  pugi::xml_document document;
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  set(declaration, "version", "1.0");
  set(declaration, "encoding", "UTF-8");
  pugi::xml_node suites = document.append_child("testsuites");
  const pugi::xml_node suite = suites.append_child("testsuite");
  for (const Group& group : triage.groups) add_group(suite, group);
  for (const KnownFailure& gone : triage.no_longer_seen)
    add_case(suite, gone.cause.empty() ? "unknown" : gone.cause, gone.signature);
  for (const std::string& error : triage.errors)
    set(add_case(suite, "cutriage", error).append_child("error"), "message", error);
  // Some readers take a file with no test for a broken one.
  if (suite.first_child().empty()) add_case(suite, "cutriage", "no failure found");

  const std::size_t failures = count_new(triage);
  const std::string tests = fmt::to_string(std::distance(suite.begin(), suite.end()));
  for (const pugi::xml_node& node : {suites, suite}) {
    set(node, "name", "cutriage");
    set(node, "tests", tests);
    set(node, "failures", fmt::to_string(failures));
    set(node, "errors", fmt::to_string(triage.errors.size()));
    set(node, "time", "0");
  }
  set(suite, "skipped", fmt::to_string(triage.groups.size() - failures));
  std::ostringstream text;
  document.save(text, "  ", pugi::format_default, pugi::encoding_utf8);
  return text.str();
}

}  // namespace cutriage::analyzer
