#include "analyzer/bytes/exports/log_export.h"

#include <algorithm>
#include <set>
#include <utility>

#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

std::string_view first_lines(std::string_view text, int count) {
  std::size_t end = 0;
  while (count-- > 0 && end < text.size()) end = std::min(text.find('\n', end), text.size()) + 1;
  return text.substr(0, end);
}

std::vector<LogRecord> sample_records(RecordReader read, std::string_view start) {
  ByteStream stream([&] { return std::exchange(start, {}); });
  std::vector<LogRecord> records;
  read(stream, [&](LogRecord&& record) { records.push_back(std::move(record)); });
  return records;
}

// The name of the first field that holds a traceback, in a record with no other text.
std::optional<std::string> traceback_field(const std::vector<LogRecord>& records) {
  for (const LogRecord& record : records) {
    for (const auto& [name, value] : record.fields) {
      if (contains(value, "Traceback (most recent call last)") && !record_text(record)) return name;
    }
  }
  return std::nullopt;
}

bool is_listed_entry(const LogRecord& record) {
  return record.list != 0 && has_time_field(record) && record_text(record);
}

std::optional<ExportForm> form_of(RecordReader read, const std::vector<LogRecord>& records) {
  ExportForm form{read, ""};
  const auto has_text = [&](const LogRecord& each) {
    return record_text(each, form.text_field).has_value();
  };
  // A document's wrapper is a record too, and so are the titles above a table. Loki may also
  // wrap each entry in a stream of its own.
  const auto is_mostly_text = [&] {
    const auto count = std::ranges::count_if(records, has_text);
    return count != 0 &&
           (2 * count) + std::ranges::count_if(records, is_listed_entry) >= std::ssize(records);
  };
  if (!is_mostly_text()) form.text_field = learn_text_field(records);
  if (!is_mostly_text()) {
    const std::optional<std::string> field = traceback_field(records);
    const auto is_plain = [](const LogRecord& each) { return each.fields.empty(); };
    if (!field || std::ranges::any_of(records, is_plain)) return std::nullopt;
    form.text_field = *field;
    // Many records with no time may as well be a data set that quotes a traceback.
    form.is_readable =
        !field->empty() && (records.size() <= 2 || std::ranges::any_of(records, has_time_field));
  }
  std::set<std::string_view> streams;
  for (const LogRecord& record : records) streams.insert(record_stream(record));
  streams.erase("");
  form.has_streams = streams.size() > 1;
  return form;
}

std::optional<ExportForm> json_form(std::string_view start) {
  constexpr int sampled_lines = 200;
  if (parse_json_record(start.substr(0, start.find_first_of("\r\n")))) {
    const auto lines = sample_records(read_json_lines, first_lines(start, sampled_lines));
    const auto whole = sample_records(read_json_records, first_lines(start, 1));
    // One line may also be a whole document, with its records in a list.
    if (std::ranges::none_of(whole, is_listed_entry) && (whole.size() <= 2 || lines.size() > 1))
      return form_of(read_json_lines, lines);
  }
  // The rules read Kubernetes' objects as they are.
  if (contains(first_lines(start, 3), R"("apiVersion")")) return std::nullopt;
  // A plain log may start with its settings in JSON. Then the parser stops before the sample ends.
  bool has_ended = false;
  ByteStream stream([&] {
    has_ended = start.empty();
    return std::exchange(start, {});
  });
  std::vector<LogRecord> records;
  read_json_records(stream, [&](LogRecord&& record) { records.push_back(std::move(record)); });
  const bool is_damaged_export = std::ranges::count_if(records, is_listed_entry) >= 2;
  return has_ended || is_damaged_export ? form_of(read_json_records, records) : std::nullopt;
}

bool is_text_newest_first(std::string_view start) {
  constexpr int sampled_lines = 200;
  constexpr std::uint64_t fewest_steps = 3;
  if (!leading_time(start) && !leading_time(start.substr(start.find('\n') + 1))) return false;
  TimeTrend trend;
  for (const std::string_view line : split(first_lines(start, sampled_lines), '\n'))
    trend.add(leading_time(line));
  return trend.is_newest_first(fewest_steps);
}

// As kubectl --prefix marks them.
std::string with_stream(std::string_view text, std::string_view stream) {
  static const RE2 other(R"([^\w./-])", pattern_options());
  std::string name(stream);
  RE2::GlobalReplace(&name, other, "_");
  std::string marked;
  for (const std::string_view line : split(text, '\n'))
    marked.append("[pod/").append(name).append("] ").append(line).append("\n");
  return marked;
}

}  // namespace

bool is_empty_export(std::string_view start) {
  static const RE2 empty(
      R"re((?i)\s*(?:\[\s*\]|\{\s*"(?:events|results)":\s*\[\s*\][^\[]*\}|)re"
      R"re("?@?timestamp"?[,;\t](?:[\w@."]+[,;\t])*"?@?message"?(?:[,;\t][\w@."]+)*)\s*)re",
      pattern_options());
  return RE2::FullMatch(piece(start), empty);
}

std::optional<ExportForm> export_form(std::string_view start) {
  constexpr int header_lines = 12;
  constexpr int sampled_lines = 400;
  static const RE2 before_json(R"(\s*(?:(?:```|//)[^\n]*\n\s*){0,3})", pattern_options());
  re2::StringPiece json = piece(start);
  RE2::Consume(&json, before_json);
  if (!json.empty() && is_in(json[0], "{[")) {
    if (auto form = json_form({json.data(), json.size()})) return form;
  }
  if (!json.empty() && json[0] != '{' && parse_json_record(start.substr(0, start.find('\n'))))
    return ExportForm{read_json_lines, ""};
  if (start.starts_with("__CURSOR=")) return ExportForm{read_journal_records, ""};
  if (start.starts_with("---") && contains(first_lines(start, sampled_lines), "\ninsertId: ")) {
    const auto entries = sample_records(read_yaml_records, first_lines(start, sampled_lines));
    if (auto form = form_of(read_yaml_records, entries)) return form;
  }
  if (!sample_records(read_csv_records, first_lines(start, header_lines)).empty()) {
    const auto rows = sample_records(read_csv_records, first_lines(start, sampled_lines));
    if (auto form = form_of(read_csv_records, rows)) return form;
  }
  if (is_text_newest_first(start)) return ExportForm{read_stamped_lines, ""};
  return std::nullopt;
}

bool read_export(ByteStream& stream, const ExportForm& form, const std::string& name,
                 const TimeOrder::Take& take) {
  TimeOrder order(name, form.read == read_json_records, take);
  const bool is_whole = form.read(stream, [&](LogRecord&& record) {
    std::optional<std::string> found = record_text(record, form.text_field);
    if (!found && record.raw.empty()) return;
    std::string text = found ? std::move(*found) : std::move(record.raw);
    // A collector may have wrapped the container runtime's own record.
    if (const auto inner = found ? parse_json_record(text) : std::nullopt)
      text = record_text(*inner).value_or(text);
    if (!text.ends_with('\n') && (!found || text.size() < docker_piece)) text += '\n';
    if (form.has_streams && !record_stream(record).empty())
      text = with_stream(text, record_stream(record));
    order.add(text, record_time(record), record.line, record.list);
  });
  order.finish();
  return is_whole;
}

}  // namespace cutriage::analyzer
