#include "confirm/run/failure.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "analyzer/edit/change.h"
#include "analyzer/model/event_fields.h"
#include "analyzer/model/frame_names.h"
#include "analyzer/model/report.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "lib/text/quantities.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::confirm {
namespace {

using analyzer::Event;
using analyzer::Frame;

constexpr std::size_t kept_frames = 32;
constexpr std::size_t compared_frames = 3;
constexpr std::size_t kept_messages = 5;
constexpr std::size_t longest_message = 200;

std::string text_of(const Event& event, const char* name) {
  const auto number = analyzer::number_of(event, name);
  return number ? format_number(*number) : analyzer::text_field(event, name);
}

// A shell or a profiler in between turns a signal into an exit code.
std::string signal_of(const Event& event) {
  const int code = static_cast<int>(analyzer::number_of(event, "exit_code").value_or(0));
  if (code > 128 && code < 160) return signal_name(code - 128);
  return event.kind == "killed" ? "SIGKILL" : text_of(event, "signal");
}

std::string without_numbers(std::string text) {
  static const RE2 number(R"(0x[0-9a-f]+|\d+(?:\.\d+)?|\btmp\w+|[^ -~]+)", RE2::Latin1);
  RE2::GlobalReplace(&text, number, "#");
  return text.substr(0, longest_message);
}

std::vector<std::string> last_words(std::string_view errors) {
  std::vector<std::string> lines;
  for (const std::string& line : split_copy(errors, "\n")) {
    // NVIDIA's tools start their own lines with "==".
    if (!line.empty() && !line.starts_with("==")) lines.push_back(without_numbers(line));
  }
  if (lines.size() > kept_messages) lines.erase(lines.begin(), lines.end() - kept_messages);
  return lines;
}

// What lies below an entry point of CUDA changes with whatever hooks it.
bool is_comparable(const Frame& frame) {
  if (frame.python) return analyzer::is_users_python(frame);
  if (frame.kind == "driver" || frame.kind == "runtime")
    return frame.function.empty() || analyzer::is_found("^cu(da)?[A-Z]", frame.function);
  return !analyzer::is_machinery(frame) && frame.kind != "libc" && frame.kind != "allocator";
}

std::vector<FailureFrame> frames_of(const analyzer::Stack& stack) {
  std::vector<FailureFrame> frames;
  for (const Frame& frame : stack) {
    const std::string module = base_name(frame.module);
    const std::string name =
        frame.function.empty() ? module.substr(0, module.find('.')) : analyzer::frame_label(frame);
    if (!is_comparable(frame) || name.empty() || (frames.size() >= kept_frames && !frame.python))
      continue;
    if (std::ranges::find(frames, name, &FailureFrame::name) != frames.end()) continue;
    frames.push_back({name, fmt::format("{} {} {}", frame.kind, name, module), frame.python});
  }
  return frames;
}

std::vector<std::string> names_to_compare(const Failure& failure,
                                          const std::vector<std::string>& ignored) {
  std::vector<std::string> native;
  std::string python;
  for (const FailureFrame& frame : failure.frames) {
    const auto is_tools = [&](const std::string& each) {
      return analyzer::is_found(each, frame.origin);
    };
    if (std::ranges::any_of(ignored, is_tools)) continue;
    if (frame.python && python.empty()) python = frame.name;
    if (!frame.python && native.size() < compared_frames) native.push_back(frame.name);
  }
  native.push_back(python);
  return native;
}

bool ends_with_one_of(const std::vector<std::string>& lines,
                      const std::vector<std::string>& others) {
  return !lines.empty() && std::ranges::find(others, lines.back()) != others.end();
}

}  // namespace

Failure failure_of(const Event& event, const analyzer::Diagnosis& diagnosis,
                   std::string_view errors) {
  // Where memory runs out, or where a hung job is found, is a matter of chance.
  for (const char* cause : {"gpu-oom", "host-oom", "job.hang"}) {
    if (diagnosis.cause.starts_with(cause)) return {cause};
  }
  if (event.kind == "hang") return {"job.hang"};
  // The stack of an asynchronous error is only that of the next wait.
  if (diagnosis.cause.starts_with("kernel.")) {
    const std::string kernel = analyzer::short_function(text_of(event, "bad_kernel"));
    return {diagnosis.cause, kernel.empty() ? std::vector<FailureFrame>()
                                            : std::vector<FailureFrame>{{kernel, kernel}}};
  }
  Failure failure{.error = signal_of(event), .frames = frames_of(diagnosis.stack)};
  const bool has_signal = !failure.error.empty();
  if (!has_signal) failure.error = event.kind;
  for (const char* name : {"exception", "error", "code", "exit_code"}) {
    const std::string text =
        has_signal && name != std::string_view("exception") ? "" : text_of(event, name);
    if (!text.empty()) failure.error += " " + text;
  }
  if (has_signal) return failure;
  if (event.kind == "job") {
    failure.messages = last_words(errors);
  } else if (!event.recorded && !event.quotes.empty()) {
    failure.messages = {without_numbers(event.quotes.front().text)};
  }
  return failure;
}

bool is_same_failure(const Failure& one, const Failure& other,
                     const std::vector<std::string>& ignored_frames) {
  const bool same_words = one.messages == other.messages ||
                          ends_with_one_of(one.messages, other.messages) ||
                          ends_with_one_of(other.messages, one.messages);
  const bool same_place =
      one.frames.empty() || other.frames.empty() ||
      names_to_compare(one, ignored_frames) == names_to_compare(other, ignored_frames);
  return one.error == other.error && same_words && same_place;
}

}  // namespace cutriage::confirm
