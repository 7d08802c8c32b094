// One entry of an exported log, and which of its fields hold the text, the time and the process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::analyzer {

// Docker cuts a long line into records of 16 KiB, and only the last has the newline.
inline constexpr std::size_t docker_piece = 16000;

struct LogRecord {
  struct Field {
    std::string name;  // as field_name() gives it
    std::string value;
  };
  std::vector<Field> fields;
  std::uint64_t line = 0;  // in the file
  std::uint64_t list = 0;  // tells the lists of a JSON document apart
  std::string raw;         // the line itself, to be read if no field holds text
};

using RecordSink = std::function<void(LogRecord&&)>;

// The last part of a key or a column's title, in lower-case letters and digits: "stacktrace" for
// "error.stack_trace".
std::string field_name(std::string_view key);

// Whether loggers use this name for nothing but a line's text.
bool is_message_name(std::string_view name);
bool has_time_field(const LogRecord& record);

// The message, then any error and stack. `learned` names the field to use if no name is known.
std::optional<std::string> record_text(const LogRecord& record, std::string_view learned = {});
// The name of the field that holds the most varied prose in records that have a time, or nothing.
std::string learn_text_field(std::span<const LogRecord> records);

// The pod or log stream, or nothing.
std::string_view record_stream(const LogRecord& record);

// Numbers that grow with time, in no fixed unit. A date that is not year first is ignored.
std::optional<long double> record_time(const LogRecord& record);
std::optional<long double> leading_time(std::string_view line);

}  // namespace cutriage::analyzer
