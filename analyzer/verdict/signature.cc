#include "analyzer/verdict/signature.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>

#include "analyzer/model/event_fields.h"
#include "analyzer/model/frame_names.h"
#include "analyzer/model/test_frames.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "lib/text/quantities.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Parts = std::vector<std::string>;

constexpr std::size_t native_frames = 3;
constexpr int deep_recursion = 4;

std::uint64_t fnv1a(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

Parts operator+(Parts parts, const Parts& more) {
  parts.insert(parts.end(), more.begin(), more.end());
  return parts;
}

std::string first_matches(std::string_view text, const RE2& word, int most,
                          std::string_view except) {
  static const RE2 varying(
      "(?i:[kmgtp]?i?b|bytes?|[mun]?s|sec(?:ond)?s?|min(?:ute)?s?|hours?|nan|inf|true|false|[ap]m)|"
      "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun|[a-f]{8,}",
      pattern_options());
  re2::StringPiece rest = piece(text);
  std::string result;
  for (std::string each; most > 0 && RE2::FindAndConsume(&rest, word, &each);) {
    if (each.empty() || each == except || RE2::FullMatch(each, varying)) continue;
    result.append(each) += ' ';
    --most;
  }
  return result;
}

// What stays the same in a message from run to run. These are its first plain words: no number,
// unit, date, path or host, and nothing in quotes or brackets.
std::string wording_of(std::string_view message, std::string_view host = "") {
  static const RE2 data(R"(\B'[^']*'|"[^"]*"|\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|<[^<>]*>)",
                        pattern_options());
  // The word after "host" or "node" is a name, whatever it looks like.
  static const RE2 named(R"((?i)\b(host|node|user)\W+\S+)", pattern_options());
  static const RE2 word(R"(([A-Za-z_\x80-\xff]+)[.,:;!?]*(?:\s|$)|\S+)", pattern_options());
  std::string text(message);
  RE2::GlobalReplace(&text, data, " ");
  RE2::GlobalReplace(&text, named, "\\1");
  return first_matches(text, word, 8, host);
}

// For a message that quotes code, as a failed assertion does: its names, but no number or folder.
std::string names_in(std::string_view message) {
  // What comes before the source file is the program's name, or a logger's time.
  static const RE2 noise(R"(^.*?[\s/](\w+\.\w+:\d+)|\S*/)", pattern_options());
  static const RE2 name(R"(\d\w*|([A-Za-z_]\w*))", pattern_options());
  static const RE2 values(R"(\([^()]* vs\.? [^()]*\).*)", pattern_options());
  std::string text(message);
  RE2::GlobalReplace(&text, noise, "\\1");
  RE2::Replace(&text, values, "");
  return first_matches(text, name, 16, "");
}

// Quotes that cutriage words itself are left out, so rewording them changes no signature.
std::string line_of(const Event& event) {
  return event.quotes.empty() || event.recorded ? "" : event.quotes.front().text;
}

std::string digits_of(const Event& event, const char* field) {
  const auto number = number_of(event, field);
  return number ? format_number(*number) : "";
}

// Empty for a frame that says nothing, or that only some builds have.
std::string stable_name(const Frame& frame) {
  static const RE2 clone(
      R"((?:\.(?:cold|part|isra|constprop|lto_priv|llvm|localalias|_omp_fn|\d+))+$|@.*)");
  if (frame.python || is_machinery(frame) || is_one_of(frame.kind, {"allocator", "libc"}) ||
      frame.file.starts_with("/usr/include/") || frame.file.starts_with("/usr/lib/gcc/")) {
    return "";
  }
  if (frame.function.empty()) {
    const std::string module = base_name(frame.module);
    return module.substr(0, module.find_first_of(".-"));
  }
  std::string name = frame_label(frame);
  RE2::Replace(&name, clone, "");
  // Inlined, a lambda has only the name of the function around it.
  static const RE2 call_operator(R"(^.*?(\w+)(?:::\{lambda\})*::operator\(\)$)");
  RE2::Replace(&name, call_operator, "\\1::operator()");
  return name;
}

Parts native_part(const Stack& stack) {
  Parts names;
  for (const Frame& frame : stack) {
    std::string name = stable_name(frame);
    if (!name.empty() && std::ranges::find(names, name) == names.end())
      names.push_back(std::move(name));
    if (names.size() == native_frames) break;
  }
  return names;
}

std::string python_part(const Stack& stack) {
  const auto own = std::ranges::find_if(stack, is_users_python);
  return own == stack.end() ? "" : own->function;
}

Parts frames_part(const Stack& stack) { return native_part(stack) + Parts{python_part(stack)}; }

// It is chance which function of a recursion overflows the stack, so all that recur are used.
Parts recursion_part(const Stack& stack) {
  std::map<std::string, int> counts;
  for (const Frame& frame : stack) ++counts[frame.python ? frame.function : stable_name(frame)];
  Parts names;
  for (const auto& [name, count] : counts) {
    if (!name.empty() && count >= deep_recursion && names.size() < native_frames)
      names.push_back(name);
  }
  return names.empty() ? frames_part(stack) : names;
}

// A small allocation that fails is only the last straw, and could have been anywhere.
Parts allocation_part(const Event& event) {
  constexpr double large_anywhere = 1U << 30U;
  const double capacity = number_of(event, "capacity").value_or(0);
  const double large = capacity > 0 ? capacity / 4 : large_anywhere;
  return number_of(event, "requested").value_or(large) >= large ? frames_part(event.stack)
                                                                : Parts();
}

Parts crash_parts(const Event& event) {
  const std::string exception = text_field(event, "exception");
  if (exception == "std::bad_alloc") return Parts{"host-oom"} + allocation_part(event);
  const std::string signal =
      event.kind == "uncaught_exception" ? "SIGABRT" : text_field(event, "signal");
  const Parts what{"signal", signal, exception};
  const auto overflowed = event.fields.find("overflowed");
  if (overflowed != event.fields.end() && overflowed->second == Value(true))
    return what + recursion_part(event.stack);
  if (signal != "SIGABRT" || !native_part(event.stack).empty())
    return what + frames_part(event.stack);
  // With no frames, only the last message tells one abort from another.
  return what + frames_part(event.stack) +
         Parts{wording_of(text_field(event, "message")), names_in(text_field(event, "check"))};
}

// The stack of an asynchronous error is only that of the next wait. It is used where nothing
// names the kernel, so that a new bug is not taken for a known one.
Parts cuda_parts(const Event& event) {
  const std::string error = text_field(event, "error");
  if (error == "out-of-memory") return Parts{"device-oom"} + allocation_part(event);
  Parts what{"cuda", error.empty() ? digits_of(event, "code") + wording_of(line_of(event)) : error};
  if (is_one_of(error, {"ecc", "nvlink"})) return what;
  for (const char* field : {"bad_kernel", "unfinished_kernels", "launching"}) {
    if (event.fields.contains(field)) return what + Parts{text_field(event, field)};
  }
  return what + frames_part(event.stack);
}

Parts exception_parts(const Event& event) {
  static const RE2 quoted_name(R"('([A-Za-z_][\w.]*)'(?:[^']*'([A-Za-z_][\w.]*)')?)");
  static const RE2 quoted_key(R"('([A-Za-z_][A-Za-z_.]*)')");  // one with digits is likely an id
  std::string type = text_field(event, "exception");
  type.erase(0, type.rfind('.') + 1);
  if (type == "KeyboardInterrupt") return {"signal", "SIGINT"};
  if (type == "RecursionError") return Parts{"python", type} + recursion_part(event.stack);
  const std::string message = text_field(event, "message");
  Parts parts = Parts{"python", type, wording_of(message, event.origin.host), "", ""};
  // What these quote is a name in the code, and not data.
  if (type == "KeyError") RE2::PartialMatch(message, quoted_key, &parts[3]);
  if (is_one_of(type, {"AttributeError", "NameError", "ModuleNotFoundError", "ImportError"}))
    RE2::PartialMatch(message, quoted_name, &parts[3], &parts[4]);
  // Many tests have one name, and many share the function that compares their results.
  const std::string test = bare_test_name(text_field(event, "test"));
  if (!test.empty() &&
      (type == "AssertionError" || test.ends_with("::" + python_part(event.stack))))
    parts.push_back(test);
  // Every script has a <module>, and many a forward that fails with no message.
  const auto own = std::ranges::find_if(event.stack, is_users_python);
  if (own != event.stack.end() && (own->function == "<module>" || message.empty())) {
    std::string file = base_name(own->file);
    std::erase_if(file, [](char each) { return each >= '0' && each <= '9'; });
    parts.push_back(file);
  }
  return parts + frames_part(event.stack);
}

Parts test_parts(const Event& event) {
  const std::string message = text_field(event, "message");
  constexpr std::string_view thrown = "C++ exception with description \"";
  if (message.starts_with(thrown)) return {"thrown", wording_of(message.substr(thrown.size()))};
  return {"test", bare_test_name(text_field(event, "test")), text_field(event, "stopped")};
}

// A signal with no stack, or an exit code with what was printed last.
Parts ending_parts(const Event& event) {
  const std::string signal = event.kind == "killed" ? "SIGKILL" : text_field(event, "signal");
  if (is_one_of(signal, {"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT"}))
    return crash_parts(event);
  if (!signal.empty()) return {"signal", signal, bare_test_name(text_field(event, "test"))};
  return {"exit", digits_of(event, "exit_code"),
          wording_of(text_field(event, "last_words"), event.origin.host)};
}

Parts parts_of(const Event& event) {
  const std::string& kind = event.kind;
  if (is_one_of(kind, {"crash", "stack", "uncaught_exception"})) return crash_parts(event);
  if (is_one_of(kind,
                {"job", "process", "exit_status", "killed", "outside_signal", "told_to_stop"}))
    return ending_parts(event);
  if (kind == "python_error") return exception_parts(event);
  if (is_one_of(kind, {"cuda_error", "gpu_fault"})) return cuda_parts(event);
  if (kind == "kernel_assertion")
    return {kind, text_field(event, "kernel"), text_field(event, "condition")};
  if (const std::string bug = text_field(event, "bug"); !bug.empty()) return {"device-oom", bug};
  if (kind == "device_oom") return Parts{"device-oom"} + allocation_part(event);
  if (is_one_of(kind, {"host_refusal", "host_memory_error"}))
    return Parts{"host-oom"} + allocation_part(event);
  // Which of these is the first to show a kill is a matter of timing.
  if (is_one_of(kind, {"oom_kill", "oom_victim", "host_use"})) return {"oom-kill"};
  if (is_one_of(kind, {"failed_check", "failed_test"})) return test_parts(event);
  if (kind == "fatal_line") return {"check", names_in(line_of(event))};
  if (kind == "error_line")
    return {"line", wording_of(line_of(event), event.origin.host), python_part(event.stack)};
  if (is_one_of(kind, {"peer_gone", "xid", "gpu_trouble"})) return {kind, digits_of(event, "code")};
  Parts parts{kind, digits_of(event, "code"), base_name(text_field(event, "library"))};
  for (const char* field : {"signal", "error", "status", "symbol", "state", "reason"}) {
    const std::string text = text_field(event, field);
    parts.push_back(text.substr(0, text.find(' ')));
  }
  return parts + frames_part(event.stack);
}

}  // namespace

std::string signature_of(const Event& event) {
  std::string text;
  for (const std::string& part : parts_of(event)) text.append(part) += '\n';
  return fmt::format("v1:{:012x}", fnv1a(text) >> 16U);
}

}  // namespace cutriage::analyzer
