#include "analyzer/reports/dump_document.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/reports/content/content.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t width = 96;
constexpr std::size_t most_processes = 32;
constexpr std::size_t most_dumped_stacks = 12;
constexpr std::size_t most_branches = 24;

std::string size_of(std::uint64_t bytes) { return bytes == 0 ? "" : size_text(bytes); }

std::string number_text(std::optional<int> number) { return number ? fmt::to_string(*number) : ""; }

std::string command_of(const Process& process) {
  Lines words = process.command;
  if (!words.empty()) words.front() = base_name(words.front());
  return brief(join(words), 32);
}

Table process_table(const Report& report) {
  Table table{{{"pid", Column::number},
               {"rank", Column::number},
               {"resident", Column::number},
               {"on GPUs", Column::number},
               {"doing"},
               {"command"}}};
  for (const Process& process : report.processes) {
    std::uint64_t on_gpus = 0;
    for (const DeviceMemory& device : process.devices) on_gpus += device.live;
    table.rows.push_back({number_text(process.origin.pid), number_text(process.origin.rank),
                          size_of(process.resident.value_or(0)), size_of(on_gpus), process.doing,
                          command_of(process)});
    if (table.rows.size() == most_processes) break;
  }
  for (std::size_t column = table.columns.size(); column-- > 0;) {
    if (std::ranges::any_of(table.rows, [&](const Lines& row) { return !row[column].empty(); }))
      continue;
    table.columns.erase(table.columns.begin() + static_cast<std::ptrdiff_t>(column));
    for (Lines& row : table.rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  }
  return table;
}

// Threads with the same stack are shown as one. The first thread of each process comes first.
Lines stack_groups(const Report& report) {
  struct Group {
    const Lines* stack;
    std::string title;
    std::size_t more = 0;
  };
  std::map<Lines, std::size_t> places;
  std::vector<Group> groups;
  for (const bool is_first : {true, false}) {
    for (const Process& process : report.processes) {
      for (const Thread& thread : process.threads) {
        if ((&thread == process.threads.data()) != is_first || thread.frames.empty()) continue;
        const auto [entry, is_new] =
            places.try_emplace(stack_lines(thread.frames, width - 2), groups.size());
        if (!is_new) {
          ++groups[entry->second].more;
          continue;
        }
        groups.push_back(
            {&entry->first, fmt::format("thread {} ({}) of process {}", number_text(thread.tid),
                                        printable(thread.name), number_text(process.origin.pid))});
      }
    }
  }
  Lines lines;
  for (std::size_t i = 0; i < std::min(groups.size(), most_dumped_stacks); ++i) {
    const Group& group = groups[i];
    lines.push_back(group.title +
                    (group.more == 0 ? "" : fmt::format(", and {} more", group.more)));
    for (const std::string& line : *group.stack) lines.push_back("  " + line);
  }
  if (groups.size() > most_dumped_stacks)
    lines.push_back(more_in_json(groups.size() - most_dumped_stacks, "stacks"));
  return lines;
}

Lines device_holders(const Report& report) {
  std::vector<Process> holders;
  std::vector<MemorySite> tensors;
  for (const Process& process : report.processes) {
    std::vector<MemorySite>& sites = holders.emplace_back().host_sites;
    for (const DeviceMemory& device : process.devices) {
      if (device.tensors) std::ranges::copy(device.tensors->sites, std::back_inserter(tensors));
      if (is_mostly_tensors(device)) continue;
      std::ranges::copy_if(device.sites, std::back_inserter(sites),
                           [](const MemorySite& site) { return site.kind != "pinned"; });
    }
  }
  Lines lines = tensor_lines(tensors, width);
  std::ranges::move(holder_lines(holders, width), std::back_inserter(lines));
  return lines;
}

}  // namespace

Document dump_document(const Report& report, int pid) {
  const std::size_t count = report.processes.size();
  Document document{fmt::format("A dump of process {}{}", pid,
                                count > 1 ? " and its descendants. They were left running."
                                          : ". It was left running."),
                    {process_table(report)}};
  Parts& parts = document.parts;
  if (count > most_processes)
    parts.emplace_back(Paragraph{more_in_json(count - most_processes, "processes")});
  const auto add = [&](const char* title, Lines lines) {
    if (!lines.empty()) parts.insert(parts.end(), {Heading{title}, Code{std::move(lines)}});
  };
  if (count > 1) add("Where they are", tree_lines(report.stack_tree, width, most_branches));
  add("Stacks", stack_groups(report));
  add("Who holds the host memory", holder_lines(report.processes, width));
  add("Who holds the GPU memory", device_holders(report));
  if (!report.notes.empty()) parts.insert(parts.end(), {Heading{"Notes"}, List{report.notes}});
  return document;
}

}  // namespace cutriage::analyzer
