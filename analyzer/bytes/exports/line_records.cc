// The records that are made of whole lines: JSON lines, CSV, YAML, journald's and stamped text.

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <utility>

#include "analyzer/bytes/exports/record_readers.h"
#include "lib/os/units.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t longest_record = 4 * os::mib;

// Of a longer line, `take` gets both ends.
template <typename Take>
void for_each_record_line(ByteStream& stream, Take take) {
  std::string line;
  std::uint64_t number = 0;
  // Excel for the Mac may end each row with only a carriage return.
  const char line_end =
      contains(stream.start(), "\n") || !contains(stream.start(), "\r") ? '\n' : '\r';
  for (std::string_view block = stream.next(); !block.empty(); block = stream.next()) {
    while (!block.empty()) {
      const std::size_t end = std::min(block.find(line_end), block.size());
      line.append(block.substr(0, end));
      if (line.size() > longest_record)
        line.erase(longest_record / 2, line.size() - longest_record);
      if (end == block.size()) break;
      if (line.ends_with('\r')) line.pop_back();
      take(line, ++number);
      line.clear();
      block.remove_prefix(end + 1);
    }
  }
  if (!line.empty()) take(line, ++number);
}

// RFC 4180. Boost.Tokenizer knows neither a doubled quote nor a line break within a cell.
class CsvRow {
 public:
  explicit CsvRow(char separator) : separator_(separator) {}

  // Returns whether the row is complete. Surplus separators belong to the last of `most_cells`.
  bool add_line(std::string_view line, std::size_t most_cells) {
    if (cells_.empty()) cells_.emplace_back();
    for (std::size_t at = 0; at < line.size(); ++at) {
      if (is_quoted_ && line.substr(at).starts_with(R"("")")) {
        cells_.back() += line[++at];
      } else if (line[at] == '"' && (is_quoted_ || cells_.back().empty())) {
        is_quoted_ = !is_quoted_;
      } else if (line[at] == separator_ && !is_quoted_ && cells_.size() < most_cells) {
        cells_.emplace_back();
      } else {
        cells_.back() += line[at];
      }
    }
    if (cells_.back().size() > longest_record) is_quoted_ = false;
    if (is_quoted_) cells_.back() += '\n';
    return !is_quoted_;
  }

  [[nodiscard]] bool is_open() const { return is_quoted_; }
  std::vector<std::string> take() { return std::exchange(cells_, {}); }

 private:
  char separator_;
  bool is_quoted_ = false;
  std::vector<std::string> cells_;
};

// The columns' names, if the line is a header that has a message or a time.
std::vector<std::string> csv_header(std::string_view line, char separator) {
  static const RE2 title(R"( *(?:[A-Za-z@_][\w@./-]*(?: [\w()\[\]+:-]+){0,2})? *)",
                         pattern_options());
  constexpr std::size_t most_columns = 512;
  CsvRow row(separator);
  if (!row.add_line(line, most_columns)) return {};
  std::vector<std::string> names = row.take();
  LogRecord record;
  for (std::string& name : names) {
    if (!RE2::FullMatch(name, title)) return {};
    name = field_name(name);
    record.fields.push_back({name, ""});
  }
  const bool is_header = names.size() == 1 ? names.front() == "message"
                                           : has_time_field(record) || record_text(record);
  return is_header ? names : std::vector<std::string>();
}

// The one that gives a header the most columns.
char best_separator(std::string_view header) {
  return std::ranges::max({',', ';', '\t'}, {},
                          [&](char each) { return csv_header(header, each).size(); });
}

// A row of another length than the header's stays text.
LogRecord with_cells(LogRecord record, const std::vector<std::string>& names,
                     std::vector<std::string> cells) {
  if (cells.size() != names.size()) {
    record.raw = join(cells, ",");
    return record;
  }
  for (std::size_t i = 0; i < cells.size(); ++i)
    record.fields.push_back({names[i], std::move(cells[i])});
  return record;
}

// Aliases can make a small document endless, so both its depth and its fields are bounded.
void add_yaml_fields(const YAML::Node& map, int levels_left, int& keys_left, LogRecord& record) {
  if (!map.IsMap() || levels_left == 0) return;
  for (const auto& entry : map) {
    if (keys_left-- <= 0) return;
    if (entry.second.IsScalar())
      record.fields.push_back({field_name(entry.first.Scalar()), entry.second.Scalar()});
    add_yaml_fields(entry.second, levels_left - 1, keys_left, record);
  }
}

}  // namespace

bool read_yaml_records(ByteStream& stream, const RecordSink& take) {
  constexpr int most_levels = 8;
  constexpr int most_keys = 512;
  bool is_whole = true;
  std::string document;
  LogRecord record;
  const auto end_document = [&] {
    try {
      int keys_left = most_keys;
      add_yaml_fields(YAML::Load(document), most_levels, keys_left, record);
    } catch (const YAML::Exception&) {
      is_whole = false;
    }
    if (!record.fields.empty()) take(std::exchange(record, {}));
    document.clear();
  };
  for_each_record_line(stream, [&](const std::string& line, std::uint64_t number) {
    if (line == "---") {
      end_document();
      record.line = number + 1;
    } else if (document.size() < longest_record) {
      document.append(line).append("\n");
    }
  });
  end_document();
  return is_whole;
}

bool read_journal_records(ByteStream& stream, const RecordSink& take) {
  LogRecord record;
  for_each_record_line(stream, [&](const std::string& line, std::uint64_t number) {
    if (line.starts_with("__REALTIME_TIMESTAMP="))
      record.fields = {{"timestamp", line.substr(line.find('=') + 1)}};
    if (!line.starts_with("MESSAGE=")) return;
    record.fields.push_back({"message", line.substr(line.find('=') + 1)});
    record.line = number;
    take(std::exchange(record, {}));
  });
  return true;
}

bool read_json_lines(ByteStream& stream, const RecordSink& take) {
  for_each_record_line(stream, [&](const std::string& line, std::uint64_t number) {
    LogRecord record = parse_json_record(line).value_or(LogRecord{});
    record.line = number;
    record.raw = line;
    take(std::move(record));
  });
  return true;
}

bool read_csv_records(ByteStream& stream, const RecordSink& take) {
  constexpr std::uint64_t last_header_line = 6;
  std::vector<std::string> names;
  std::vector<LogRecord> titles;
  CsvRow row(',');
  LogRecord record;
  const auto end_row = [&] { take(with_cells(std::exchange(record, {}), names, row.take())); };
  const auto look_for_header = [&](const std::string& line, std::uint64_t number) {
    const char separator = best_separator(line);
    names = csv_header(line, separator);
    row = CsvRow(separator);
    if (names.empty() && !line.empty()) titles.push_back({.line = number, .raw = line});
    if (names.empty()) return;
    for (LogRecord& title : titles) take(std::move(title));
  };
  for_each_record_line(stream, [&](const std::string& line, std::uint64_t number) {
    if (names.empty()) {
      if (number <= last_header_line) look_for_header(line, number);
      return;
    }
    if (!row.is_open() && line.empty()) return;
    if (!row.is_open()) record.line = number;
    if (row.add_line(line, names.size())) end_row();
  });
  const bool is_cut = row.is_open();
  if (is_cut) end_row();
  return !is_cut;
}

bool read_stamped_lines(ByteStream& stream, const RecordSink& take) {
  LogRecord record;
  for_each_record_line(stream, [&](const std::string& line, std::uint64_t number) {
    constexpr std::size_t longest_stamp = 48;
    const bool is_stamped = leading_time(line).has_value();
    if (record.line != 0 && (is_stamped || record.raw.size() > longest_record))
      take(std::exchange(record, {}));
    if (record.line == 0) record.line = number;
    if (is_stamped) record.fields.push_back({"time", line.substr(0, longest_stamp)});
    record.raw.append(line).append("\n");
  });
  if (record.line != 0) take(std::move(record));
  return true;
}

}  // namespace cutriage::analyzer
