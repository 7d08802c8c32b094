#include "analyzer/bytes/exports/record.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <map>
#include <set>

#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// In the order in which a record's texts are read.
constexpr auto message_names =
    std::to_array<std::string_view>({"log", "message", "msg", "textpayload", "text", "error",
                                     "excinfo", "exception", "stacktrace", "traceback"});

// Other data uses these names too, so they count only beside a time.
constexpr auto vague_names =
    std::to_array<std::string_view>({"line", "body", "raw", "data", "content", "event"});

bool is_time_name(std::string_view name) {
  return name.starts_with("time") || name.ends_with("timestamp") ||
         is_one_of(name, {"ts", "tsns", "t", "date", "datetime", "asctime", "eventtime"});
}

const std::string* value_of(const LogRecord& record, std::string_view name) {
  const auto field = std::ranges::find(record.fields, name, &LogRecord::Field::name);
  return field == record.fields.end() ? nullptr : &field->value;
}

}  // namespace

std::string field_name(std::string_view key) {
  std::string name = lower_case(key.substr(key.rfind('.') + 1));
  std::erase_if(name, [](unsigned char each) { return std::isalnum(each) == 0; });
  return name;
}

bool is_message_name(std::string_view name) { return std::ranges::count(message_names, name) != 0; }

bool has_time_field(const LogRecord& record) {
  return std::ranges::any_of(record.fields, is_time_name, &LogRecord::Field::name);
}

std::optional<std::string> record_text(const LogRecord& record, std::string_view learned) {
  std::optional<std::string> text;
  const auto add = [&](const std::string& value) {
    if (!text || (text->size() < value.size() && contains(value, *text))) {
      text = value;
    } else if (!contains(*text, value)) {
      text->append(text->ends_with('\n') ? "" : "\n").append(value);
    }
  };
  if (const std::string* value = learned.empty() ? nullptr : value_of(record, learned)) add(*value);
  for (const std::string_view name : message_names) {
    for (const LogRecord::Field& field : record.fields) {
      if (field.name == name) add(field.value);
    }
  }
  if (text || !has_time_field(record)) return text;
  for (const std::string_view name : vague_names) {
    const std::string* value = value_of(record, name);
    if (value != nullptr && !whole_number(*value)) return *value;
  }
  return std::nullopt;
}

std::string learn_text_field(std::span<const LogRecord> records) {
  static const RE2 prose(R"([A-Za-z][a-z][:,]? +[a-z'"(\d])", pattern_options());
  std::map<std::string, std::set<std::string_view>> values;
  for (const LogRecord& record : records) {
    if (!has_time_field(record)) continue;
    for (const auto& [name, value] : record.fields) {
      if (!is_time_name(name) && RE2::PartialMatch(value, prose)) values[name].insert(value);
    }
  }
  const auto variety = [](const auto& entry) { return entry.second.size(); };
  const auto best = std::ranges::max_element(values, {}, variety);
  const bool is_varied =
      best != values.end() && variety(*best) >= std::max<std::size_t>(2, records.size() / 4);
  return is_varied ? best->first : "";
}

std::string_view record_stream(const LogRecord& record) {
  for (const char* name : {"logstreamname", "logstream", "podname", "pod"}) {
    if (const std::string* value = value_of(record, name)) return *value;
  }
  return {};
}

std::optional<long double> leading_time(std::string_view line) {
  static const RE2 stamp(
      R"(^\[?(?:(?:[A-Z][a-z]{2} )?(\d{4})[-/](\d\d)[-/](\d\d)(?:T|,? )|\d\d?[-/.]\d\d?[-/.]\d{2,4},? |)"
      R"([A-Z][a-z]{2,8} [ \d]?\d(?:, \d{4})?,? (?:@ )?|\d\d?[ -][A-Z][a-z]{2,8}[ -]\d{2,4},? ))"
      R"((\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?)",
      pattern_options());
  std::array<std::string, 7> parts;
  auto& [year, month, day, hour, minute, second, fraction] = parts;
  if (!RE2::PartialMatch(piece(line), stamp, &year, &month, &day, &hour, &minute, &second,
                         &fraction))
    return std::nullopt;
  long double time = 0;
  for (const std::string& part : std::span(parts).first(6))
    time = (time * 60) + static_cast<long double>(whole_number(part).value_or(0));
  return time + std::strtold(("0." + fraction).c_str(), nullptr);
}

std::optional<long double> record_time(const LogRecord& record) {
  // Since the Unix epoch, or a spreadsheet's days. Another number may be how long a step took.
  static const RE2 epoch(R"(\d{10,19}(?:\.\d+)?|4\d{4}\.\d{5,})", pattern_options());
  std::optional<long double> of_arrival;  // Google Cloud gives one to a whole batch of records
  for (const auto& [name, value] : record.fields) {
    // journald's fields come in any order, and one of them counts from the boot.
    if (!is_time_name(name) || contains(name, "monotonic")) continue;
    const std::optional<long double> time =
        RE2::FullMatch(value, epoch) ? std::strtold(value.c_str(), nullptr) : leading_time(value);
    if (!time) continue;
    if (!name.starts_with("receive") && !name.starts_with("observed")) return time;
    of_arrival = time;
  }
  return of_arrival;
}

}  // namespace cutriage::analyzer
