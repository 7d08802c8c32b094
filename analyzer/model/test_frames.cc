#include "analyzer/model/test_frames.h"

#include <algorithm>

#include "analyzer/model/frame_names.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Runner = TestResult::Runner;

bool is_pytest(const Frame& frame) { return frame.python && contains(frame.file, "/_pytest/"); }

bool is_test_body(const Frame& frame) {
  return !frame.python && contains(frame.function, "::TestBody");
}

// "Prefix/Suite/1.Name/2" is the class Suite_Name_Test.
bool is_body_of(const Frame& body, const std::string& test) {
  const std::size_t dot = test.find('.');
  if (dot == std::string::npos) return false;
  const std::string name = test.substr(dot + 1, test.find('/', dot) - dot - 1);
  const std::string function = "::" + short_function(body.function);
  for (std::size_t start = 0, end = 0; start < dot; start = end + 1) {
    end = std::min(test.find('/', start), dot);
    if (function.ends_with("::" + test.substr(start, end - start) + "_" + name + "_Test::TestBody"))
      return true;
  }
  return false;
}

}  // namespace

Runner runner_in(const Stack& stack) {
  if (std::ranges::any_of(stack, is_pytest)) return Runner::pytest;
  const auto is_googletest = [](const Frame& frame) {
    return is_test_body(frame) || frame.function.starts_with("testing::internal::") ||
           frame.function.starts_with("testing::Test::");
  };
  return std::ranges::any_of(stack, is_googletest) ? Runner::googletest : Runner::other;
}

const Frame* test_frame(const Stack& stack) {
  const auto body = std::ranges::find_if(stack, is_test_body);
  if (body != stack.end()) return &*body;
  const auto caller = std::ranges::find_if(stack, is_pytest);
  if (caller == stack.end()) return nullptr;
  // Decorators and unittest come between.
  const auto test = std::find_if(
      std::make_reverse_iterator(caller), stack.rend(),
      [](const Frame& frame) { return frame.python && frame.function.starts_with("test"); });
  return test == stack.rend() ? nullptr : &*test;
}

bool is_in_test(const Stack& stack, const TestResult& test) {
  const Frame* frame = test_frame(stack);
  if (frame == nullptr) return false;
  if (!frame->python) return test.runner == Runner::googletest && is_body_of(*frame, test.name);
  const std::string name = bare_test_name(test.name);
  const std::size_t file_end = name.find("::");
  return test.runner == Runner::pytest &&
         (file_end == std::string::npos || name.substr(0, file_end) == base_name(frame->file)) &&
         name.substr(name.find_last_of(":.") + 1) == frame->function;
}

std::string without_folders(const std::string& test) {
  const std::size_t file_end = test.find(".py::");
  return file_end == std::string::npos ? test : test.substr(test.rfind('/', file_end) + 1);
}

std::string bare_test_name(const std::string& test) {
  static const RE2 googletest(R"((?:\w+/)??(\w+)(?:/\d+)?(\.\w+)(?:/.*)?)", pattern_options());
  std::string suite;
  std::string name;
  if (RE2::FullMatch(test, googletest, &suite, &name) && name != ".py") return suite + name;
  name = without_folders(test);
  return name.substr(0, name.find('['));
}

bool describes_machine(const Event& event) {
  return is_one_of(event.kind, {"gpu", "gpu_process", "machine_gpu", "nvml_failure"});
}

}  // namespace cutriage::analyzer
