#include "analyzer/reports/dump_document.h"

#include <algorithm>
#include <map>

#include "analyzer/model/frame_names.h"
#include "analyzer/reports/holder_text.h"
#include "analyzer/reports/stack_text.h"
#include "analyzer/reports/tree_text.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t width = 96;
constexpr std::size_t most_processes = 32;
constexpr std::size_t most_dumped_stacks = 12;
constexpr std::size_t most_branches = 24;

std::string size_of(std::uint64_t bytes) {
  return bytes == 0 ? "" : format_size(static_cast<double>(bytes));
}

std::string number_text(std::optional<int> number) { return number ? std::to_string(*number) : ""; }

std::string command_of(const Process& process) {
  std::string text;
  for (const std::string& word : process.command)
    text += text.empty() ? base_name(word) : " " + word;
  return shorten(printable(text), 32);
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
        groups.push_back({&entry->first, "thread " + number_text(thread.tid) + " (" +
                                             printable(thread.name) + ") of process " +
                                             number_text(process.origin.pid)});
      }
    }
  }
  Lines lines;
  for (std::size_t i = 0; i < std::min(groups.size(), most_dumped_stacks); ++i) {
    const Group& group = groups[i];
    lines.push_back(group.title +
                    (group.more == 0 ? "" : ", and " + std::to_string(group.more) + " more"));
    for (const std::string& line : *group.stack) lines.push_back("  " + line);
  }
  if (groups.size() > most_dumped_stacks) {
    lines.push_back("and " + std::to_string(groups.size() - most_dumped_stacks) +
                    " more stacks, with --format json");
  }
  return lines;
}

Lines device_holders(const Report& report) {
  std::vector<Process> holders;
  for (const Process& process : report.processes) {
    std::vector<MemorySite>& sites = holders.emplace_back().host_sites;
    for (const DeviceMemory& device : process.devices) {
      std::ranges::copy_if(device.sites, std::back_inserter(sites),
                           [](const MemorySite& site) { return site.kind != "pinned"; });
    }
  }
  return holder_lines(holders, width);
}

}  // namespace

Document dump_document(const Report& report, int pid) {
  const std::size_t count = report.processes.size();
  Document document{"A dump of process " + std::to_string(pid) +
                        (count > 1 ? " and those under it, which go on." : ", which goes on."),
                    {process_table(report)}};
  Parts& parts = document.parts;
  if (count > most_processes) {
    parts.emplace_back(Paragraph{"--format json has " + std::to_string(count - most_processes) +
                                 " more processes."});
  }
  const auto add = [&](const char* title, Lines lines) {
    if (lines.empty()) return;
    parts.emplace_back(Heading{title});
    parts.emplace_back(Code{std::move(lines)});
  };
  if (count > 1) add("Where they are", tree_lines(report.stack_tree, width, most_branches));
  add("Stacks", stack_groups(report));
  add("Who holds the host memory", holder_lines(report.processes, width));
  add("Who holds the GPU memory", device_holders(report));
  if (!report.notes.empty()) {
    parts.emplace_back(Heading{"Notes"});
    parts.emplace_back(List{report.notes});
  }
  return document;
}

}  // namespace cutriage::analyzer
