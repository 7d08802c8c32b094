// What a bug report needs beside the diagnosis: the logs, the command and the environment.

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "analyzer/reports/content/content.h"
#include "lib/os/units.h"
#include "lib/text/escaping.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

std::string date_text(std::uint64_t time_ns) {
  const auto seconds = static_cast<std::time_t>(time_ns / os::second);
  return time_ns == 0 ? "" : fmt::format("{:%F %T} UTC", fmt::gmtime(seconds));
}

}  // namespace

Lines details_line(const Report& report, std::size_t /*width*/) {
  const std::string& path = report.details.empty() ? report.folder : report.details;
  return path.empty() ? Lines() : Lines{printable(path)};
}

Parts log_excerpts(const Report& report) {
  Parts parts;
  for (const Excerpt& log : report.metadata.excerpts) {
    Code code{.title = "From " + base_name(log.source)};
    for (const LogLine& line : log.lines) {
      if (&line != log.lines.data() && line.number > (&line - 1)->number + 1)
        code.lines.emplace_back("  ...");
      code.lines.push_back(
          fmt::format("{} {:>{}}  {}", is_cited(report, log, line) ? '>' : ' ', line.number,
                      fmt::formatted_size("{}", log.lines.back().number), brief(line.text, 300)));
    }
    parts.emplace_back(std::move(code));
  }
  return parts;
}

Parts environment_parts(const Report& report) {
  Code variables;
  for (const auto& [name, value] : report.metadata.environment)
    variables.lines.push_back(fmt::format("{}={}", name, brief(value, 300)));
  const std::string command = command_of(report);
  return {Code{command.empty() ? Lines() : Lines{command}}, job_properties(report),
          gpu_table(report), variables};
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
    add_to_list(software, fmt::format("{} {}", name, version));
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
    const Lines row{gpu.index ? fmt::to_string(*gpu.index) : "", brief(gpu.model, 80),
                    gpu.capacity == 0 ? "" : size_text(gpu.capacity)};
    if (!gpu.model.empty() && std::ranges::find(table.rows, row) == table.rows.end())
      table.rows.push_back(row);
  }
  return table;
}

}  // namespace cutriage::analyzer
