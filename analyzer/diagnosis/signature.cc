#include "analyzer/diagnosis/signature.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>

#include "analyzer/diagnosis/frame_kinds.h"
#include "analyzer/evidence/frame_names.h"
#include "analyzer/evidence/quantities.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t native_frames = 3;

// A small allocation that fails is only the last straw, and could have been anywhere.
constexpr double telling_request = 64.0 * 1024 * 1024;

std::uint64_t fnv1a(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

// The stack of an asynchronous error is only that of the next wait.
bool stack_tells(const Event& event) {
  if (event.fields.contains("bad_kernel")) return false;
  return number_of(event, "requested").value_or(telling_request) >= telling_request;
}

std::vector<std::string> telling_frames(const Stack& stack) {
  std::vector<std::string> names;
  for (const Frame& frame : stack) {
    if (frame.python || is_machinery(frame) || frame.kind == "allocator" || frame.kind == "libc")
      continue;
    const std::string module = base_name(frame.module);
    const std::string name =
        frame.function.empty() ? module.substr(0, module.find('.')) : frame_label(frame);
    if (name.empty() || std::ranges::find(names, name) != names.end()) continue;
    if (names.size() < native_frames) names.push_back(name);
  }
  const auto own = std::ranges::find_if(stack, is_users_python);
  if (own != stack.end()) names.push_back(own->function);
  return names;
}

}  // namespace

std::string signature_of(const Event& event) {
  std::vector<std::string> parts{event.kind};
  for (const char* name : {"signal", "exception", "error", "code", "exit_code", "bad_kernel"}) {
    const auto field = event.fields.find(name);
    if (field == event.fields.end()) continue;
    const auto* text = std::get_if<std::string>(&field->second);
    const auto* number = std::get_if<double>(&field->second);
    if (text != nullptr || number != nullptr)
      parts.push_back(text != nullptr ? *text : format_number(*number));
  }
  if (stack_tells(event)) std::ranges::move(telling_frames(event.stack), std::back_inserter(parts));
  return fmt::format("v1:{:012x}", fnv1a(fmt::format("{}", fmt::join(parts, "\n"))) >> 16U);
}

}  // namespace cutriage::analyzer
