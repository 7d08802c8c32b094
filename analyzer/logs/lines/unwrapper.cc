#include "analyzer/logs/lines/unwrapper.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr auto message_keys = std::to_array<std::string_view>(
    {"log", "message", "msg", "MESSAGE", "textPayload", "text", "error", "exc_info", "exception",
     "stack_trace", "stacktrace", "traceback"});

constexpr auto replacements =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"&lt;", "<"},
                                                                  {"&gt;", ">"},
                                                                  {"&quot;", "\""},
                                                                  {"&#39;", "'"},
                                                                  {"&#x27;", "'"},
                                                                  {"&nbsp;", " "},
                                                                  {"&amp;", "&"},
                                                                  {"\xc2\xa0", " "}});

// Text copied from a terminal after a resize has each row padded with spaces.
constexpr std::string_view padding =
    "                                                                ";

bool is_padded(std::string_view text) {
  return contains(text, padding) && !contains(text, "|") && !contains(text, "│");
}

void mend(std::string& text) {
  for (const auto& [from, to] : replacements) text = replace_all(std::move(text), from, to);
  while (is_padded(text)) {
    const std::size_t start = text.find(padding);
    text.erase(start, text.find_first_not_of(' ', start) - start);
  }
}

}  // namespace

Unwrapper::Unwrapper(const std::function<void(const RawLine&)>& take)
    : take_(take), records_([this](const RawLine& line) { take_({line.text, record_number_}); }) {}

bool Unwrapper::read_record(const RawLine& line) {
  const auto is_mentioned = [&](std::string_view key) { return contains(line.text, key); };
  if (std::ranges::none_of(message_keys, is_mentioned)) return false;
  const auto record = nlohmann::json::parse(line.text, nullptr, false);
  if (!record.is_object()) return false;
  record_number_ = line.number;
  bool found = false;
  for (const std::string_view key : message_keys) {
    const auto value = record.find(std::string(key));
    if (value == record.end() || !value->is_string()) continue;
    found = true;
    const auto& text = value->get_ref<const std::string&>();
    records_.feed(text);
    // Docker cuts a long line into records of 16 KiB, and only the last has the newline.
    constexpr std::size_t docker_piece = 16000;
    if (!text.ends_with('\n') && text.size() < docker_piece) records_.feed("\n");
  }
  return found;
}

void Unwrapper::read(const RawLine& line) {
  if (line.text.starts_with("{") && line.text.ends_with('}') && read_record(line)) return;
  if (!contains(line.text, "&") && !contains(line.text, "\xc2\xa0") && !is_padded(line.text)) {
    take_(line);
    return;
  }
  mended_ = line.text;
  mend(mended_);
  take_({mended_, line.number});
}

}  // namespace cutriage::analyzer
