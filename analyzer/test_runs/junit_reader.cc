#include "analyzer/test_runs/junit_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <pugixml.hpp>
#include <stdexcept>
#include <utility>

#include "analyzer/logs/lines/line_splitter.h"
#include "analyzer/logs/test_logs/ctest_log.h"
#include "analyzer/logs/test_logs/googletest_log.h"
#include "analyzer/logs/test_logs/pytest_failure.h"
#include "analyzer/test_runs/junit_failures.h"
#include "lib/os/units.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// Without the passed tests. The parser needs all the rest at once, and a copy of it.
constexpr std::size_t largest_junit = 256 * os::mib;

using Runner = TestResult::Runner;

bool is_failure(const pugi::xml_node& node) { return is_one_of(node.name(), {"failure", "error"}); }

// "tests/test_net.py::TestNet" for "tests.test_net.TestNet": classes start with a capital.
std::string pytest_name(std::string scope, const std::string& name) {
  if (scope.empty())
    return replace_all(name, ".", "/") + ".py";  // a file that pytest could not collect
  std::string rest = "::" + name;
  for (std::size_t dot = 0; (dot = scope.rfind('.')) != std::string::npos &&
                            std::isupper(static_cast<unsigned char>(scope[dot + 1])) != 0;) {
    rest.insert(0, "::" + scope.substr(dot + 1));
    scope.erase(dot);
  }
  return replace_all(scope, ".", "/") + ".py" + rest;
}

Runner runner_of(const pugi::xml_node& test, const pugi::xml_node& failure) {
  if (std::string_view(test.name()) != "testcase") return Runner::other;
  const std::string_view name = test.attribute("name").value();
  if (!test.attribute("result").empty() && !test.attribute("status").empty())
    return Runner::googletest;
  if (!test.attribute("status").empty())
    return name == test.attribute("classname").value() ? Runner::ctest : Runner::googletest;
  const bool is_pytest = std::string_view(test.parent().attribute("name").value()) == "pytest" ||
                         contains(failure.child_value(), "\nE  ");
  return is_pytest ? Runner::pytest : Runner::other;
}

class JUnitFile : public pugi::xml_tree_walker {
 public:
  JUnitFile(const JUnitFailures& failures, FoundTests& found)
      : failures_(&failures), content_(failures.xml()), found_(&found) {}

  bool for_each(pugi::xml_node& node) override {
    // A suite may fail by itself, as when it cannot be set up.
    if (is_one_of(node.name(), {"testcase", "testsuite"})) read_test(node);
    return true;
  }

  std::uint64_t line_at(std::ptrdiff_t offset) {
    const std::size_t end = std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(content_));
    const std::size_t from = std::min(end, counted_);
    const std::string_view between = content_.substr(from, std::max(end, counted_) - from);
    const auto breaks = static_cast<std::uint64_t>(std::ranges::count(between, '\n'));
    line_ = end < counted_ ? line_ - breaks : line_ + breaks;
    counted_ = end;
    return line_ + failures_->lines_dropped_before(end);
  }

 private:
  void add_lines(std::string_view text, std::uint64_t first, TestOutput& output,
                 std::string_view first_suffix = "") {
    LineSplitter splitter([&](const RawLine& line) {
      output.add(std::string(line.text).append(line.number == 1 ? first_suffix : ""),
                 first + line.number - 1);
    });
    splitter.feed(text);
    splitter.finish();
  }

  // Adds the node's text, or else its message attribute.
  void add_text(const pugi::xml_node& node, TestOutput& output,
                std::string_view first_suffix = "") {
    const bool has_text = !node.text().empty();
    if (!has_text)
      add_lines(node.attribute("message").value(), line_at(node.offset_debug()), output);
    for (const pugi::xml_node& text : node.children())
      add_lines(text.value(), line_at(text.offset_debug()), output,
                std::exchange(first_suffix, ""));
  }

  void add_printed(const pugi::xml_node& test, TestOutput& output) {
    for (const char* stream : {"system-out", "system-err"}) {
      for (const pugi::xml_node& node : test.children(stream)) add_text(node, output);
    }
  }

  void read_test(const pugi::xml_node& node) {
    const pugi::xml_node failure = node.find_child(is_failure);
    // CTest counts a missing executable as a failure everywhere but in JUnit XML.
    const bool is_missing = std::string_view(node.child("skipped").attribute("message").value()) ==
                            "Unable to find executable";
    if (failure.empty() && !is_missing) return;
    const std::string name = node.attribute("name").value();
    const std::string scope = node.attribute("classname").value();
    TestResult test{.name = scope.empty() || scope == name ? name : scope + "." + name,
                    .runner = runner_of(node, failure)};
    if (test.runner == Runner::pytest) test.name = pytest_name(scope, name);
    if (test.name.empty()) test.name = "(unnamed)";
    test.quote = found_->quote({test.name, line_at(node.offset_debug())});
    if (test.runner == Runner::ctest) {
      test.ending = is_missing ? "Not Run" : failure.attribute("message").value();
      TestOutput output;
      add_printed(node, output);
      read_ctest_output(*found_, output, test);
    } else {
      read_failures(node, failure, test);
    }
    found_->results.push_back(std::move(test));
  }

  void read_failures(const pugi::xml_node& node, const pugi::xml_node& first, TestResult& test) {
    TestOutput output;
    const std::string message = first.attribute("message").value();
    if (test.runner == Runner::googletest) {
      add_printed(node, output);
      for (const pugi::xml_node& each : node.children("failure"))
        add_text(each, output, ": Failure");
      test.events = googletest_events(*found_, test.name, output);
      return;
    }
    add_text(first, output);
    if (test.runner == Runner::pytest) {
      test.worker = found_->source;
      if (contains(message, "crashed while running")) test.ending = "unfinished";
      output.add("- Captured output -", test.quote.line);
      add_printed(node, output);
      read_pytest_failure(*found_, output, test);
    } else {
      add_printed(node, output);
      test.events = found_->events_in(output);
    }
    if (!test.events.empty() || !test.ending.empty() || message.empty()) return;
    // The message may be all that there is.
    TestOutput alone;
    add_lines(message, test.quote.line, alone);
    test.events = found_->events_in(alone);
    const std::string line = message.substr(0, message.find('\n'));
    test.events.push_back(found_->failed_check({line, test.quote.line}, line, {}));
  }

  const JUnitFailures* failures_;
  std::string_view content_;
  FoundTests* found_;
  std::size_t counted_ = 0;
  std::uint64_t line_ = 1;
};

}  // namespace

bool looks_like_junit(std::string_view start) {
  static const RE2 root(R"((?s)^(?:\xef\xbb\xbf)?(?:\s|<\?.*?\?>|<!.*?>)*<testsuites?[\s>/])",
                        pattern_options());
  return RE2::PartialMatch(piece(start), root);
}

void read_junit(ByteStream& text, const std::string& name, LogFormats& formats,
                Evidence& evidence) {
  JUnitFailures failures;
  const std::string& content = failures.xml();
  for (std::string_view block = text.next(); !block.empty(); block = text.next()) {
    failures.feed(block);
    if (content.size() > largest_junit) {
      throw std::runtime_error(fmt::format(
          "{} is JUnit XML with over {} MiB in its failed tests or in one test, which is too much "
          "to read; give the test runner's log instead",
          name, largest_junit / os::mib));
    }
  }
  failures.feed({});
  // pugixml expands no entity that a file declares, and fetches nothing.
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(
      content.data(), content.size(), pugi::parse_default, pugi::encoding_utf8);
  if (parsed.status == pugi::status_out_of_memory)
    throw std::runtime_error(name + " is JUnit XML that does not fit into memory");
  FoundTests found{name, &formats};
  JUnitFile file(failures, found);
  document.traverse(file);
  if (!parsed) {
    const std::string problem = fmt::format("{} is damaged JUnit XML ({}, at line {})", name,
                                            parsed.description(), file.line_at(parsed.offset));
    if (found.results.empty()) throw std::runtime_error(problem);
    evidence.notes.push_back(problem + "; it was read up to there.");
  }
  std::ranges::move(found.results, std::back_inserter(evidence.tests));
}

}  // namespace cutriage::analyzer
