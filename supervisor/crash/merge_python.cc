#include "supervisor/crash/merge_python.h"

#include <fmt/format.h>

#include "lib/stacks/python/layout.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor {
namespace {

using recording::Frame;

// An interpreter that is built with tail calls has a function for each instruction.
bool is_named_evaluator(const Frame& frame) {
  return !frame.inlined && (frame.function.starts_with("_PyEval_EvalFrameDefault") ||
                            frame.function.starts_with("_TAIL_CALL_"));
}

// The compiler moves the evaluator's rare paths out of line, and stripping takes their name.
bool is_unnamed_evaluator(const std::vector<Frame>& frames, std::size_t index) {
  if (!frames[index].function.empty() || index + 1 == frames.size()) return false;
  const Frame& caller = frames[index + 1];
  if (caller.module != frames[index].module ||
      !is_one_of(caller.function, {"PyEval_EvalCode", "_PyEval_EvalCodeWithName", "_PyEval_Vector",
                                   "_PyFunction_Vectorcall"})) {
    return false;
  }
  // An unnamed frame may also be a static function on the way to the evaluator.
  while (index > 0 && frames[index].function.empty() && frames[index].module == caller.module) {
    --index;
  }
  return !is_named_evaluator(frames[index]);
}

std::string version_name(std::uint32_t version) {
  const unsigned major = version >> 24U;
  const unsigned minor = (version >> 16U) & 0xffU;
  if (major == 3 && minor < 8) return "a Python older than 3.8";
  const bool is_release = (version & 0xf0U) == 0xf0U;
  const bool is_known = major == 3 && minor <= stacks::python::newest_minor;
  const char* kind = !is_release ? "a pre-release of " : is_known ? "an unusual build of " : "";
  return fmt::format("{}Python {}.{}", kind, major, minor);
}

}  // namespace

void merge_python(std::vector<Frame>& frames, const std::vector<recording::PythonFrame>& python) {
  if (python.empty()) return;
  std::vector<Frame> merged;
  auto next = python.begin();
  const auto add_up_to = [&](unsigned evaluation) {
    for (; next != python.end() && next->evaluation <= evaluation; ++next) {
      merged.push_back(
          {.function = next->function, .file = next->file, .line = next->line, .python = true});
    }
  };
  unsigned evaluation = 0;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const bool is_evaluator = is_named_evaluator(frames[i]) || is_unnamed_evaluator(frames, i);
    merged.push_back(frames[i]);
    if (is_evaluator) add_up_to(evaluation++);
  }
  add_up_to(-1U);
  frames = std::move(merged);
}

std::string unread_python_note(int pid, std::uint32_t version) {
  return fmt::format("Process {} runs {}, whose frames cannot be read: its stacks are native only.",
                     pid, version_name(version));
}

}  // namespace cutriage::supervisor
