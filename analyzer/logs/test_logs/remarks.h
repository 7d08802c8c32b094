// Lines of a log that may show a failure besides those of its tests. Each is a TestResult with
// Outcome::remark, whose `ending` is one of these kinds.
#pragma once

#include <string_view>

namespace cutriage::analyzer::remark {

inline constexpr std::string_view broke_off = "broke off";
inline constexpr std::string_view cut_off = "cut off";  // the log, amid the reports of failures
inline constexpr std::string_view not_collected = "not collected";
inline constexpr std::string_view coverage = "coverage";
// A runner reports failures that have no TestResult.
inline constexpr std::string_view unnamed = "unnamed";
inline constexpr std::string_view outside_tests = "outside tests";
// A step of a CI job failed, and no test had failed in that step.
inline constexpr std::string_view other_step = "other step";
// What follows the last runner's output: an error, or any other line.
inline constexpr std::string_view later_error = "later error";
inline constexpr std::string_view later_output = "later output";
// The end of a stderr that has no tests. Whether it came before or after them is not known.
inline constexpr std::string_view error_on_stderr = "error on stderr";
// pytest's --maxfail, which is no failure, but explains an exit code of 2.
inline constexpr std::string_view stopped_early = "stopped early";

}  // namespace cutriage::analyzer::remark
