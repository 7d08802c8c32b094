#include "analyzer/reports/report_parts.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "analyzer/model/frame_names.h"
#include "lib/symbols/demangle.h"
#include "lib/text/escaping.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {
namespace {

using Texts = std::vector<std::string>;

constexpr std::size_t most_items = 40;
constexpr std::size_t longest_item = 600;
constexpr std::uint64_t second = 1'000'000'000;

List at_most(Texts items) {
  for (std::string& item : items) item = brief(item, longest_item);
  if (items.size() <= most_items) return {items};
  const std::size_t more = items.size() - most_items;
  items.resize(most_items);
  items.push_back("and " + std::to_string(more) + " more, with --format json");
  return {items};
}

void add_to_list(std::string& list, const std::string& item) {
  list.append(list.empty() ? "" : ", ").append(item);
}

std::string arguments_of(const recording::Call& call) {
  constexpr std::uint64_t lowest_address = 4096;
  std::string text = brief(short_function(symbols::demangle_symbol(call.kernel)), 120);
  for (const auto& [name, value] : call.arguments) {
    const std::string number =
        value < lowest_address ? std::to_string(value) : frame_label({{.address = value}});
    add_to_list(text, name == "bytes" ? size_text(value) : std::string(name).append(" ") + number);
  }
  return text;
}

std::string result_of(const recording::Call& call) {
  if (!call.result) return "in flight";
  return *call.result == 0 ? "ok" : "error " + std::to_string(*call.result);
}

std::string date_text(std::uint64_t time_ns) {
  const auto seconds = static_cast<std::time_t>(time_ns / second);
  std::tm parts{};
  std::array<char, 40> text{};
  if (time_ns == 0 || gmtime_r(&seconds, &parts) == nullptr) return "";
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T UTC", &parts)};
}

std::string out_of(int failures, int runs) {
  return runs == 0 ? "not run" : std::to_string(failures) + " of " + std::to_string(runs);
}

}  // namespace

std::string brief(std::string_view text, std::size_t width) {
  return shorten(printable(text), width);
}

std::string origin_text(const Origin& origin) {
  std::string text;
  if (origin.rank) add_to_list(text, "rank " + std::to_string(*origin.rank));
  if (origin.pid) add_to_list(text, "pid " + std::to_string(*origin.pid));
  if (!origin.host.empty()) add_to_list(text, "host " + origin.host);
  return text;
}

std::string verdict_sentence(const Report& report) {
  if (!report.diagnoses.empty()) return brief(report.diagnoses.front().summary, 400);
  if (report.confirmation) return report.confirmation->summary;
  if (report.confirmation) return brief(report.confirmation->summary, 400);
  return report.failed ? "The job failed, and nothing shows why." : "No failure found.";
}

std::string_view meaning_of(Confidence confidence) {
  if (confidence == Confidence::confirmed) return "An experiment showed it.";
  if (confidence == Confidence::certain) return "The evidence shows it directly.";
  if (confidence == Confidence::likely) return "It is the usual explanation, and others exist.";
  return "It fits, and little else speaks for it.";
}

Properties verdict_properties(const Report& report) {
  if (report.diagnoses.empty()) return {};
  const Diagnosis& best = report.diagnoses.front();
  std::string verdicts;
  for (const Experiment& each : report.experiments) {
    if (each.runs != 0)
      add_to_list(verdicts, each.suspect + " " + std::string(name_of(each.verdict)));
  }
  return {{{"Test", brief(best.test, 300)},
           {"Process", origin_text(report.first_failure)},
           {"In flight", brief(best.in_flight, 300)},
           {"Reruns", report.confirmation ? report.confirmation->summary : ""},
           {"Experiments", brief(verdicts, longest_item)},
           {"Retry", best.retry ? "Running it again unchanged can help." : ""}}};
}

const Process* first_failed_process(const Report& report) {
  const Origin& first = report.first_failure;
  const auto found = std::ranges::find_if(report.processes, [&](const Process& process) {
    const Origin& own = process.origin;
    const bool is_same = first.pid ? own.pid == first.pid : first.rank && own.rank == first.rank;
    return is_same && (first.host.empty() || own.host == first.host) &&
           (!process.calls.empty() || !process.devices.empty());
  });
  return found != report.processes.end() ? &*found : nullptr;
}

Parts further_findings(const Report& report, int level) {
  Parts parts;
  const auto add = [&](const char* title, const Texts& items) {
    if (!items.empty()) parts.insert(parts.end(), {Heading{title, level}, at_most(items)});
  };
  Texts suspects;
  for (const Suspect& suspect : report.suspects)
    suspects.push_back(suspect.name + ": " + suspect.why);
  add("Suspects", suspects);
  Texts others;
  for (std::size_t i = 1; i < report.diagnoses.size(); ++i) {
    const Diagnosis& other = report.diagnoses[i];
    others.push_back((other.test.empty() ? "" : other.test + ": ") + brief(other.summary, 400) +
                     " (" + other.cause + ", " + std::string(name_of(other.confidence)) + ")");
  }
  add("Also found", others);
  add("Notes", report.notes);
  return parts;
}

Table last_calls(const Process& process, std::size_t most) {
  std::vector<recording::Call> calls = process.calls;
  std::ranges::stable_sort(calls, {}, &recording::Call::time_ns);
  const bool has_threads = std::ranges::any_of(
      calls, [&](const recording::Call& call) { return call.tid != calls.front().tid; });
  Table table{
      {{"Call", Column::code}, {"Result"}, {"Arguments", Column::code}, {"When", Column::number}}};
  if (has_threads) table.columns.push_back({"Thread", Column::number});
  for (auto call = calls.rbegin(); call != calls.rend() && table.rows.size() < most; ++call) {
    const std::uint64_t before = calls.back().time_ns - call->time_ns;
    table.rows.push_back({call->function, result_of(*call), arguments_of(*call),
                          table.rows.empty() ? "last" : duration_text(before) + " earlier",
                          std::to_string(call->tid)});
  }
  return table;
}

Table pending_kernels(const Process& process) {
  Table table{{{"Kernel", Column::code},
               {"Precision"},
               {"Launches", Column::number},
               {"Seen to finish", Column::number}}};
  for (const PendingKernel& kernel : process.pending_kernels) {
    if (table.rows.size() == most_items) break;
    table.rows.push_back({kernel.name.empty() ? "(no name is known)" : brief(kernel.name, 200),
                          kernel.precision, std::to_string(kernel.launches),
                          kernel.finished == 0 ? "" : std::to_string(kernel.finished)});
  }
  return table;
}

Table rank_table(const Report& report) {
  Table table{{{"Ranks", Column::code}, {"What happened"}, {"Hosts"}}};
  for (const RankGroup& group : report.ranks) {
    if (table.rows.size() == most_items) break;
    table.rows.push_back(
        {format_ranks(group.ranks), brief(group.story, longest_item), name_hosts(group.hosts)});
  }
  return table;
}

Parts experiment_parts(const Report& report) {
  Table table{{{"Suspect"},
               {"Verdict"},
               {"Change", Column::code},
               {"Runs failed", Column::number},
               {"Why"}}};
  if (report.confirmation && report.confirmation->baseline.runs != 0) {
    const Baseline& baseline = report.confirmation->baseline;
    table.rows.push_back({"(unchanged)", "", "", out_of(baseline.failures, baseline.runs), ""});
  }
  for (const Experiment& each : report.experiments) {
    const std::string verdict(each.runs == 0 ? "" : name_of(each.verdict));
    table.rows.push_back({each.suspect, verdict, brief(each.change, 300),
                          out_of(each.failures, each.runs), brief(each.detail, longest_item)});
  }
  if (!report.confirmation) return table.rows.empty() ? Parts() : Parts{table};
  List untested;
  for (const UntestedSuspect& each : report.confirmation->untested)
    untested.items.push_back("Not tested: " + each.suspect + ". " + each.how);
  return {table, untested, Properties{{{"The runs are in", report.confirmation->folder}}}};
}

std::string command_of(const Report& report) {
  const Metadata& job = report.metadata;
  std::string command = job.command.empty() ? job.stated_command : shell_command(job.command);
  if (command.empty() && !report.processes.empty())
    command = shell_command(report.processes.front().command);
  return brief(command, 2000);
}

Properties job_properties(const Report& report) {
  const Metadata& job = report.metadata;
  const bool has_span = job.started_ns != 0 && job.ended_ns > job.started_ns;
  const HostMemory& memory = report.host_memory;
  std::string host_memory = memory.peak == 0 ? "" : size_text(memory.peak) + " at its peak";
  if (memory.limit != 0)
    add_to_list(host_memory, "limit " + size_text(memory.limit) + " (" + memory.limit_kind + ")");
  std::string software;
  for (const auto& [name, version] : job.versions)
    add_to_list(software, std::string(name).append(" ").append(version));
  return {{{"Host", job.host},
           {"Started", date_text(job.started_ns)},
           {"Ran for", has_span ? duration_text(job.ended_ns - job.started_ns) : ""},
           {"Ended with", job.ending},
           {"Host memory", host_memory},
           {"Software", software},
           {"Run folder", report.folder},
           {"Signature", report.signature}}};
}

Table gpu_table(const Report& report) {
  Table table{{{"GPU", Column::number}, {"Model"}, {"Memory", Column::number}}};
  for (const GpuState& gpu : report.metadata.gpus) {
    const Texts row{gpu.index ? std::to_string(*gpu.index) : "", brief(gpu.model, 80),
                    gpu.capacity == 0 ? "" : size_text(gpu.capacity)};
    if (!gpu.model.empty() && std::ranges::find(table.rows, row) == table.rows.end())
      table.rows.push_back(row);
  }
  return table;
}

bool is_cited(const Report& report, const Excerpt& log, const LogLine& line) {
  return std::ranges::any_of(report.diagnoses, [&](const Diagnosis& diagnosis) {
    return std::ranges::any_of(diagnosis.evidence, [&](const Quote& quote) {
      return quote.line == line.number && quote.source == log.source;
    });
  });
}

}  // namespace cutriage::analyzer
