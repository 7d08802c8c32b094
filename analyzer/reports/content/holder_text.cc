// The tables that say which lines of code hold memory.

#include <algorithm>
#include <functional>

#include "analyzer/model/frame_names.h"
#include "analyzer/reports/content/content.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_holders = 5;
constexpr std::size_t most_allocations = 3;
constexpr std::uint64_t least_share = 50;  // of the largest holder

struct HolderRow {
  std::string label;
  std::string place;
  std::uint64_t bytes = 0;
  std::string remark;
  std::uint64_t blocks = 0;
  std::uint64_t unmeasured = 0;
  std::vector<const Process*> processes;
};

HolderRow row_for(const Stack& stack) {
  const Frame* frame = telling_frame(stack);
  if (frame == nullptr) return {"(small or unrecorded call sites)"};
  const bool is_called_by_cell = frame != &stack.back() && is_in_cell(stack.back());
  return {frame_label(*frame),
          frame_place(*frame) + (is_called_by_cell ? ", from " + frame_place(stack.back()) : "")};
}

Lines table(const std::vector<HolderRow>& rows, std::size_t width) {
  Lines lines(rows.size());
  const auto add_column = [&](bool flush_right, auto text_of) {
    Lines cells;
    std::size_t widest = 0;
    for (const HolderRow& row : rows) {
      cells.push_back(brief(text_of(row), width / 2));
      widest = std::max(widest, width_of(cells.back()));
    }
    for (std::size_t i = 0; i < rows.size() && widest != 0; ++i) {
      const std::string gap(widest - width_of(cells[i]), ' ');
      lines[i] += (flush_right ? gap + cells[i] : cells[i] + gap) + "  ";
    }
  };
  add_column(true, [](const HolderRow& row) { return size_text(row.bytes); });
  add_column(false, [&](const HolderRow& row) { return brief(row.label, width / 3); });
  add_column(false, [](const HolderRow& row) { return row.place; });
  add_column(false, [](const HolderRow& row) { return row.remark; });
  for (std::string& line : lines) line = shorten(line.erase(line.find_last_not_of(' ') + 1), width);
  return lines;
}

// The user's line is often only the call of a model or a trainer, so the innermost line outside
// the framework follows it.
HolderRow row_for_tensors(const MemorySite& site) {
  const Frame* own = telling_frame(site.stack);
  if (own == nullptr) return {site.kind, "(other lines)"};
  HolderRow row{site.kind, frame_place(*own)};
  const auto inner = std::ranges::find_if_not(site.stack, is_in_framework);
  if (inner != site.stack.end() && &*inner != own) row.place += " > " + frame_place(*inner);
  if (own != &site.stack.back() && is_in_cell(site.stack.back()))
    row.place += ", from " + frame_place(site.stack.back());
  return row;
}

void keep_largest(std::vector<HolderRow>& rows) {
  std::ranges::stable_sort(rows, std::greater(), &HolderRow::bytes);
  while (rows.size() > most_holders ||
         (!rows.empty() && rows.back().bytes < rows.front().bytes / least_share)) {
    rows.pop_back();
  }
}

HolderRow& add_to_row(std::vector<HolderRow>& rows, const HolderRow& own, const MemorySite& site) {
  auto row = std::ranges::find_if(rows, [&](const HolderRow& each) {
    return each.label == own.label && each.place == own.place;
  });
  if (row == rows.end()) row = rows.insert(row, own);
  row->bytes += site.bytes;
  row->blocks += site.blocks;
  row->unmeasured += site.unmeasured;
  return *row;
}

std::uint64_t held_by(const Process& process) {
  std::uint64_t bytes = 0;
  for (const MemorySite& site : process.host_sites) bytes += site.bytes;
  return bytes;
}

}  // namespace

Lines holder_lines(const std::vector<Process>& processes, std::size_t width) {
  std::vector<HolderRow> rows;
  for (const Process& process : processes) {
    if (process.ended_early) continue;
    for (const MemorySite& site : process.host_sites) {
      HolderRow& row = add_to_row(rows, row_for(site.stack), site);
      if (row.processes.empty() || row.processes.back() != &process)
        row.processes.push_back(&process);
    }
  }
  keep_largest(rows);
  for (HolderRow& row : rows) {
    row.remark = counted(row.blocks, "block");
    if (row.processes.size() > 1)
      row.remark += " in " + counted(row.processes.size(), "", "processes");
    if (row.unmeasured > row.bytes / 10) row.remark += ", perhaps not all resident";
  }
  return table(rows, width);
}

Lines tensor_lines(const std::vector<MemorySite>& sites, std::size_t width) {
  std::vector<HolderRow> rows;
  for (const MemorySite& site : sites) add_to_row(rows, row_for_tensors(site), site);
  keep_largest(rows);
  for (HolderRow& row : rows) row.remark = counted(row.blocks, "tensor");
  return table(rows, width);
}

Lines allocation_lines(const Report& report, std::size_t width) {
  const Process* largest = nullptr;
  for (const Process& process : report.processes) {
    if (!process.is_cut_short || process.ended_early) continue;
    if (largest == nullptr || held_by(process) > held_by(*largest)) largest = &process;
  }
  std::vector<HolderRow> rows;
  const std::size_t count = largest == nullptr ? 0 : largest->host_allocations.size();
  for (std::size_t i = 0; i < std::min(count, most_allocations); ++i) {
    const HostAllocation& allocation = largest->host_allocations[count - 1 - i];
    HolderRow& row = rows.emplace_back(row_for(allocation.stack));
    row.bytes = allocation.bytes;
    row.remark = allocation.function + (allocation.is_live ? "" : ", since freed");
  }
  return table(rows, width);
}

}  // namespace cutriage::analyzer
