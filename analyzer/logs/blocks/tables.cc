// Tables whose first line names the columns: nvidia-smi's CSV, and Slurm's sacct.

#include <algorithm>
#include <map>

#include "analyzer/logs/blocks/block.h"
#include "analyzer/rulebook/rule_book.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

struct Column {
  const char* field;
  FieldType type;
};

struct TableFormat {
  const char* kind;
  const char* header;
  const char* row;
  std::map<std::string, Column> columns;  // by their names in lower case
};

const std::vector<TableFormat>& table_definitions() {
  using enum FieldType;
  static const std::vector<TableFormat> formats{
      {"gpu_process",
       R"(^(?:\w+, ?)*pid, ?(?:\w+, ?)*used_(?:gpu_)?memory)",
       R"(\d,)",
       {{"pid", {"holder_pid", number}},
        {"process_name", {"program", text}},
        {"name", {"program", text}},
        {"used_gpu_memory", {"used", bytes}},
        {"used_memory", {"used", bytes}}}},
      {"gpu",
       R"(^(?:[\w.]+(?: \[[\w%]+\])?, ?)*memory\.(?:used|total|free) \[MiB\])",
       R"(\d)",
       {{"index", {"device", number}},
        {"name", {"model", text}},
        {"memory.used", {"used", bytes}},
        {"memory.total", {"capacity", bytes}},
        {"memory.free", {"free", bytes}},
        {"utilization.gpu", {"utilization", number}}}},
      {"slurm_step",
       R"(^\W*(?:\w+\W+)*(?:(?:JobID(?:Raw)?|JobName|ExitCode|MaxRSS|Elapsed)\W+(?:\w+\W+)*State|)"
       R"(State\W+(?:\w+\W+)*(?:JobID(?:Raw)?|JobName|ExitCode|MaxRSS|Elapsed))(?:\W+\w+)*\W*$|)"
       // In another case it could be a sentence, unless it starts with a column and has only names.
       R"((?i:^\W*(?:(?:JobID(?:Raw)?|JobName|ExitCode|MaxRSS)\W+(?:[a-z]+\W+)*State|)"
       R"(State\W+(?:[a-z]+\W+)*(?:JobID(?:Raw)?|JobName|ExitCode|MaxRSS))(?:\W+[a-z]+)*\W*$))",
       R"(\b[A-Z][A-Z_]{5,})",
       {{"jobid", {"step", text}},
        {"jobidraw", {"step", text}},
        {"state", {"state", text}},
        {"exitcode", {"status", text}},
        {"maxrss", {"peak", bytes}},
        {"reqmem", {"limit", bytes}},
        {"elapsed", {"elapsed", text}},
        {"timelimit", {"time_limit", text}},
        {"nodelist", {"nodes", text}}}},
  };
  return formats;
}

// What stands between the header's first two names: sacct's --delimiter may be any text.
std::string separator_of(std::string_view header) {
  static const RE2 between(R"(^\W*[\w.]+(?: \[[\w%]+\])?"?([^\w"]+))", pattern_options());
  std::string separator;
  RE2::PartialMatch(piece(header), between, &separator);
  if (!trim(separator).empty()) return std::string(trim(separator));
  return contains(separator, "\t") ? "\t" : " ";
}

std::vector<std::string_view> split_cells(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> cells;
  for (std::size_t start = 0; start <= text.size();) {
    std::size_t from = start;
    if (text.substr(start).starts_with('"'))
      from = std::min(text.find('"', start + 1), text.size());
    if (separator == " " && text.substr(start).starts_with("CANCELLED by "))
      from += std::string_view("CANCELLED by ").size();
    const std::size_t end = std::min(text.find(separator, from), text.size());
    std::string_view cell = trim(text.substr(start, end - start));
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"'))
      cell = cell.substr(1, cell.size() - 2);
    if (!cell.empty() || separator != " ") cells.push_back(cell);
    start = end + separator.size();
  }
  return cells;
}

class Table final : public Block {
 public:
  explicit Table(const TableFormat& format)
      : format_(&format), row_(format.row, pattern_options()) {}

  bool read(const Line& line) override {
    if (header_.empty()) {
      header_ = line.text;
      separator_ = separator_of(header_);
      table_line_ = line.number;
      return true;
    }
    if (line.text.starts_with("---")) {
      rule_ = line.text;
      return true;
    }
    const auto names = cells_of(header_);
    const auto cells = cells_of(line.text);
    if (events_.size() == most_table_rows || cells.size() != names.size() ||
        !RE2::PartialMatch(piece(line.text), row_))
      return false;
    Event& event = events_.emplace_back(event_at(format_->kind, line));
    RE2::GlobalReplace(&event.quotes.front().text, "  +", " ");
    event.fields["table"] = static_cast<double>(table_line_);
    for (std::size_t i = 0; i < names.size(); ++i) store(event, names[i], cells[i]);
    return true;
  }

  std::vector<Event> close() override { return std::move(events_); }

 private:
  // With no separator, the line of dashes under the header shows the columns.
  [[nodiscard]] std::vector<std::string_view> cells_of(std::string_view text) const {
    if (rule_.empty() || separator_ != " ") return split_cells(text, separator_);
    std::vector<std::string_view> cells;
    for (std::size_t start = 0; (start = rule_.find('-', start)) != std::string::npos;) {
      const std::size_t end = std::min(rule_.find(' ', start), rule_.size());
      cells.push_back(trim(text.substr(std::min(start, text.size()), end - start)));
      start = end;
    }
    return cells;
  }

  void store(Event& event, std::string_view name, std::string_view cell) const {
    const std::string title = lower_case(name.substr(0, name.find(' ')));
    const auto column = format_->columns.find(title);
    if (column == format_->columns.end() || cell.empty()) return;
    std::string text(cell);
    if (column->second.type != FieldType::text) {
      // Slurm marks a request as per node, and --format=nounits leaves the unit to the header.
      text.erase(text.find_last_not_of("n% ") + 1);
      if (name.ends_with("[MiB]") && !text.ends_with("MiB")) text += "MiB";
    }
    if (auto value = parse_value(column->second.type, text))
      event.fields[column->second.field] = std::move(*value);
  }

  const TableFormat* format_;
  RE2 row_;
  std::string header_;
  std::string separator_;
  std::string rule_;
  std::uint64_t table_line_ = 0;
  std::vector<Event> events_;
};

}  // namespace

std::vector<BlockFormat> table_formats() {
  std::vector<BlockFormat> result;
  for (const TableFormat& format : table_definitions()) {
    result.push_back({format.header, 0, [&format] { return std::make_unique<Table>(format); }});
  }
  return result;
}

}  // namespace cutriage::analyzer
