#include "analyzer/logs/slurm_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "analyzer/bytes/byte_stream.h"
#include "analyzer/logs/learned_prefix.h"
#include "analyzer/logs/log_reader.h"
#include "lib/os/files.h"
#include "lib/text/quantities.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// Before Slurm 21.08, ReqMem ended in n (per node) or c (per core). Now it is the whole job's.
std::optional<double> memory_of_node(const SlurmRow& job) {
  std::string asked = cell_of(job, "ReqMem");
  const bool is_of_node = asked.ends_with('n');
  if (is_of_node) asked.pop_back();
  const double nodes = is_of_node ? 1 : parse_number(cell_of(job, "NNodes")).value_or(0);
  const double bytes = parse_size(asked).value_or(0);
  return bytes > 0 && nodes >= 1 ? std::optional(bytes / nodes) : std::nullopt;
}

Event event_of(const char* kind, const SlurmRow& row, const std::string& source) {
  std::string text = source + ":";
  for (const char* column : {"JobID", "State", "ExitCode", "Elapsed", "Timelimit", "MaxRSS"}) {
    if (const std::string cell = cell_of(row, column); !cell.empty())
      text += fmt::format(" {}={}", column, cell);
  }
  return {.kind = kind, .quotes = {{text, source}}};
}

Event step_event(const SlurmRow& row, const std::string& source, bool with_state) {
  Event event = event_of("slurm_step", row, source);
  event.fields["step"] = cell_of(row, "JobID");
  if (with_state || cell_of(row, "State") == "OUT_OF_MEMORY")
    event.fields["state"] = cell_of(row, "State");
  if (const auto peak = parse_size(cell_of(row, "MaxRSS"))) event.fields["peak"] = *peak;
  return event;
}

Event exit_event(const SlurmRecord& record) {
  static const RE2 form(R"((\d{1,3}):(\d{1,3}))");
  int code = 0;
  int signal = 0;
  RE2::FullMatch(cell_of(record.job, "ExitCode"), form, &code, &signal);
  Event event = event_of("exit_status", record.job, record.source);
  if (signal != 0) event.fields["signal_number"] = static_cast<double>(signal);
  if (code != 0) event.fields["exit_code"] = static_cast<double>(code);
  return event;
}

// Of a very long line, `take` gets the end.
template <typename Take>
void for_each_line(const std::string& path, Take take) {
  const os::Descriptor file = os::open_for_reading(path);
  const ByteStream::Source next = read_descriptor(file.get(), path);
  std::uint64_t number = 0;
  std::string line;
  for (std::string_view block = next(); !block.empty(); block = next()) {
    while (!block.empty()) {
      const std::size_t end = std::min(block.find('\n'), block.size());
      line.append(block.substr(0, end));
      if (line.size() > 2 * longest_line) line.erase(0, line.size() - longest_line);
      if (end == block.size()) break;
      take(++number, line);
      line.clear();
      block.remove_prefix(end + 1);
    }
  }
  if (!line.empty()) take(++number, line);
}

}  // namespace

std::string cell_of(const SlurmRow& row, const std::string& column) {
  const auto found = row.find(column);
  return found != row.end() ? found->second : "";
}

void add_slurm_record(const SlurmRecord& record, bool with_ending, Evidence& evidence) {
  evidence.events.push_back({.kind = "slurm_line"});
  if (record.source.empty()) return;
  // A step is also cancelled when the job ends for any other reason.
  for (const SlurmRow& step : record.steps)
    evidence.events.push_back(step_event(step, "sacct", false));
  Event job = step_event(record.job, record.source, with_ending);
  if (const auto limit = memory_of_node(record.job)) job.fields["limit"] = *limit;
  evidence.events.push_back(std::move(job));
  if (with_ending && cell_of(record.job, "State") == "FAILED" && evidence.failed != true)
    evidence.events.push_back(exit_event(record));
}

std::uint64_t end_of_earlier_runs(const std::string& path, const std::string& started) {
  static const RE2 ending(R"(\*\*\* (?:JOB|STEP) \S+ ON \S+ CANCELLED AT (\d{4}-[\d-]+T[\d:]+) )",
                          pattern_options());
  std::uint64_t last = 0;
  if (started.empty()) return last;
  for_each_line(path, [&](std::uint64_t number, const std::string& line) {
    std::string time;
    if (contains(line, "CANCELLED AT") && RE2::PartialMatch(line, ending, &time) && time < started)
      last = number;
  });
  return last;
}

void add_slurm_log(const std::string& path, const SlurmLogPart& part, LogFormats& formats,
                   Evidence& evidence) {
  static const RE2 from_slurm(
      R"(slurmstepd[\w.-]*: |error: (?:\*\*\* (?:JOB|STEP) |Detected \d+ oom))", pattern_options());
  LogReader reader(path, formats);
  // The first lines that are read wait in `text`, until their prefix has been learned from them.
  std::optional<PrefixRemover> remover;
  std::string text;
  const auto pass_on = [&]() -> PrefixRemover& {
    if (!remover)
      remover.emplace(part.only_slurms_lines ? std::string_view() : text, formats, reader);
    remover->feed(text);
    text.clear();
    return *remover;
  };
  for_each_line(path, [&](std::uint64_t number, const std::string& line) {
    // Skipped lines are fed as empty lines, so that line numbers stay right.
    if (number <= part.skipped_lines) {
      reader.feed("\n");
      return;
    }
    if (!part.only_slurms_lines || RE2::PartialMatch(line, from_slurm)) text += line;
    text += '\n';
    if (text.size() >= PrefixRemover::sample_size) pass_on();
  });
  pass_on().finish();
  std::ranges::move(reader.finish(evidence.notes), std::back_inserter(evidence.events));
  if (!part.only_slurms_lines) reader.move_excerpt_and_tests_to(evidence);
}

}  // namespace cutriage::analyzer
