#include "analyzer/recordings/host/holdings.h"

#include <algorithm>
#include <functional>
#include <map>
#include <string>

namespace cutriage::analyzer {
namespace {

std::string place_of(const Stack& stack) {
  const bool has_python = std::ranges::any_of(stack, &Frame::python);
  std::string place;
  for (const Frame& frame : stack) {
    if (has_python && !frame.python) continue;
    // A compiler may make several calls of one line.
    place += frame.line != 0 ? frame.function + ":" + frame.file + ":" + std::to_string(frame.line)
                             : frame.module + "+" + std::to_string(frame.offset);
    place += '\n';
  }
  return place;
}

MemorySite site_of(const recording::HeapHolder& holder, const recording::Heap& heap, bool at_peak) {
  MemorySite site{.bytes = at_peak ? holder.peak_bytes : holder.bytes + holder.unmeasured,
                  .blocks = at_peak ? holder.peak_blocks : holder.blocks,
                  .unmeasured = at_peak ? 0 : holder.unmeasured};
  for (std::size_t i = 0; i < heap.moments.size(); ++i) {
    if (at_peak && heap.moments[i] > heap.peak_ns) break;
    site.timeline.push_back({heap.moments[i], holder.history[i]});
  }
  return site;
}

void add_to(MemorySite& sum, const MemorySite& part) {
  sum.bytes += part.bytes;
  sum.unmeasured += part.unmeasured;
  sum.blocks += part.blocks;
  for (std::size_t i = 0; i < sum.timeline.size(); ++i)
    sum.timeline[i].bytes += part.timeline[i].bytes;
}

}  // namespace

bool is_cut_short(const recording::Process& process) {
  return !process.exit_code && process.crashes.empty();
}

bool is_shown_at_peak(const recording::Process& process) {
  std::uint64_t at_end = 0;
  std::uint64_t at_peak = 0;
  for (const recording::HeapHolder& holder : process.heap.holders) {
    at_end += holder.bytes;
    at_peak += holder.peak_bytes;
  }
  return process.exit_code && process.crashes.empty() && at_peak > at_end;
}

std::vector<MemorySite> holdings_of(const recording::Process& process,
                                    const recording::ProcessStacks& stacks) {
  const bool at_peak = is_shown_at_peak(process);
  std::vector<MemorySite> sites;
  std::map<std::string, std::size_t> by_place;
  for (const recording::HeapHolder& holder : process.heap.holders) {
    MemorySite site = site_of(holder, process.heap, at_peak);
    site.stack = stack_numbered(stacks.sites, holder.site);
    const auto [known, is_new] = by_place.try_emplace(place_of(site.stack), sites.size());
    if (is_new) {
      sites.push_back(std::move(site));
    } else {
      add_to(sites[known->second], site);
    }
  }
  std::erase_if(sites, [](const MemorySite& site) { return site.bytes == 0; });
  std::ranges::stable_sort(sites, std::greater(), &MemorySite::bytes);
  return sites;
}

}  // namespace cutriage::analyzer
