#include <algorithm>
#include <istream>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "analyzer/bytes/exports/record_readers.h"
#include "analyzer/bytes/line_buffer.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// Gives each value to the innermost record around it.
class RecordFinder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  RecordFinder(const LineBuffer& input, const RecordSink& take) : input_(&input), take_(&take) {}

  bool start_object(std::size_t /*size*/) override { return open(false); }
  bool start_array(std::size_t /*size*/) override { return open(true); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(std::string& name) override {
    levels_.back().name = field_name(name);
    return true;
  }
  bool string(std::string& text) override {
    if (levels_.empty()) return false;
    const Level& level = levels_.back();
    const bool is_list_of_lines =
        level.is_list && (levels_.size() == 1 || is_one_of(level.name, {"logs", "lines"}));
    if (is_list_of_lines) {
      (*take_)({.fields = {{"message", std::move(text)}}, .line = input_->line()});
    } else {
      add(level.name, std::move(text));
    }
    return true;
  }
  bool number_unsigned(number_unsigned_t value) override {
    if (levels_.empty()) return false;
    Level& level = levels_.back();
    // journald writes a message that has colour codes as a list of bytes.
    if (level.is_list && level.name == "message") {
      level.bytes += static_cast<char>(value);
      return true;
    }
    return add_number(std::to_string(value));
  }
  bool number_float(number_float_t /*value*/, const std::string& text) override {
    return add_number(text);
  }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    while (!levels_.empty()) close();  // the open record may be the one with the failure
    return false;
  }

 private:
  struct Level {
    bool is_list;
    bool is_record;
    std::uint64_t id;
    std::string name;  // of an object's current key, or of a list
    std::string bytes;
  };

  bool open(bool is_list) {
    constexpr std::size_t deepest = 64;
    const bool is_record = levels_.empty() || levels_.back().is_list;
    if (is_record)
      records_.push_back({.line = input_->line(), .list = levels_.empty() ? 0 : levels_.back().id});
    levels_.push_back({is_list, is_record, ++opened_, is_record ? "" : levels_.back().name, {}});
    return levels_.size() < deepest;
  }

  bool add_number(std::string text) {
    if (levels_.empty()) return false;
    if (!is_message_name(levels_.back().name)) add(levels_.back().name, std::move(text));
    return true;
  }

  void add(const std::string& name, std::string value) {
    constexpr std::size_t most_fields = 512;
    LogRecord& record = records_.back();
    if (is_message_name(name) && record.fields.empty()) record.line = input_->line();
    if (record.fields.size() < most_fields) record.fields.push_back({name, std::move(value)});
  }

  bool close() {
    Level level = std::move(levels_.back());
    levels_.pop_back();
    if (!level.bytes.empty()) add(level.name, std::move(level.bytes));
    if (!level.is_record) return true;
    LogRecord record = std::move(records_.back());
    records_.pop_back();
    auto& fields = record.fields;
    // A field spelled as a pair, as CloudWatch Logs Insights has it.
    if (!records_.empty() && fields.size() == 2 && fields[0].name == "field" &&
        fields[1].name == "value") {
      add(field_name(fields[0].value), std::move(fields[1].value));
      return true;
    }
    // A time and a text with no names, as Loki has them.
    if (level.is_list && fields.size() >= 2 && fields[0].name.empty() && fields[1].name.empty()) {
      fields[0].name = "time";
      const bool is_entry = record_time(record) && !whole_number(fields[1].value);
      if (!is_entry) return true;
      fields[1].name = "message";
    }
    if (!fields.empty()) (*take_)(std::move(record));
    return true;
  }

  const LineBuffer* input_;
  const RecordSink* take_;
  std::vector<Level> levels_;
  std::vector<LogRecord> records_;
  std::uint64_t opened_ = 0;
};

}  // namespace

bool read_json_records(ByteStream& stream, const RecordSink& take) {
  LineBuffer buffer(stream);
  std::istream input(&buffer);
  input.exceptions(std::ios::badbit);
  RecordFinder finder(buffer, take);
  while ((input >> std::ws).good()) {
    if (is_in(static_cast<char>(input.peek()), fence_or_comment)) {
      input.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
      continue;
    }
    if (!nlohmann::json::sax_parse(input, &finder, nlohmann::json::input_format_t::json, false))
      return false;
  }
  return true;
}

std::optional<LogRecord> parse_json_record(std::string_view line) {
  line = trim(line);
  // journalctl's json-seq and json-sse
  for (const std::string_view frame : {"\x1e", "data: "}) {
    if (line.starts_with(frame) && contains(line, R"("__CURSOR":)"))
      line.remove_prefix(frame.size());
  }
  if (!line.starts_with("{\"") && !line.starts_with("{ ")) return std::nullopt;
  if (!line.ends_with('}')) return std::nullopt;
  ByteStream stream([&] { return std::exchange(line, {}); });
  LogRecord last;  // the outermost record ends last
  if (!read_json_records(stream, [&](LogRecord&& record) { last = std::move(record); }))
    return std::nullopt;
  return last.list == 0 ? last : LogRecord{};
}

}  // namespace cutriage::analyzer
