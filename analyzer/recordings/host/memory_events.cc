#include "analyzer/recordings/host/memory_events.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <map>
#include <span>

#include "analyzer/model/frame_names.h"
#include "analyzer/recordings/host/growth.h"
#include "analyzer/recordings/host/job_memory.h"
#include "analyzer/recordings/host/late_fill.h"
#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_listed_sites = 20;
constexpr std::size_t most_judged_sites = 128;
constexpr std::size_t native_frames_above_python = 3;
// A process that ended more than this before time_of_trouble had no part in the failure.
constexpr std::uint64_t longest_absence = 10 * os::second;
constexpr std::uint64_t longest_fill = os::minute;

std::string place_of(const Stack& stack) {
  const bool has_python = std::ranges::any_of(stack, &Frame::python);
  std::string place;
  for (const Frame& frame : stack) {
    if (has_python && !frame.python) continue;
    // A compiler may make several calls of one line.
    place += frame.line != 0 ? fmt::format("{}:{}:{}\n", frame.function, frame.file, frame.line)
                             : fmt::format("{}+{}\n", frame.module, frame.offset);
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

// A process that exits may have freed its memory on the way. It is then shown at its peak, or at
// its last refused allocation. All other processes are shown at their end.
bool is_shown_at_peak(const recording::Process& process) {
  std::uint64_t at_end = 0;
  std::uint64_t at_peak = 0;
  for (const recording::HeapHolder& holder : process.heap.holders) {
    at_end += holder.bytes;
    at_peak += holder.peak_bytes;
  }
  return process.exit_code && process.crashes.empty() && at_peak > at_end;
}

std::vector<recording::HeapHolder> holders_at_end(const recording::Process& process,
                                                  const recording::JobMemory& memory) {
  std::vector<recording::HeapHolder> holders = process.heap.holders;
  if (const std::optional<LateFill> fill = late_fill_of(process, memory)) {
    auto holder = std::ranges::find(holders, fill->site, &recording::HeapHolder::site);
    if (holder == holders.end()) {  // it held nothing when it was last measured
      holder = holders.insert(holder, {.site = fill->site, .blocks = 1});
      holder->history.resize(process.heap.moments.size());
    }
    holder->unmeasured = os::excess(holder->unmeasured, fill->in_place_of) + fill->bytes;
  }
  return holders;
}

// Largest first. Native stacks under the same Python frames are one site, and memory of unknown
// origin has no stack.
std::vector<MemorySite> holdings_of(const recording::Process& process,
                                    const recording::ProcessStacks& stacks,
                                    const recording::JobMemory& memory) {
  const bool at_peak = is_shown_at_peak(process);
  std::vector<MemorySite> sites;
  std::map<std::string, std::size_t> by_place;
  for (const recording::HeapHolder& holder : holders_at_end(process, memory)) {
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

// One std::vector allocates through seven inlined functions, and one tensor through forty.
Stack without_plumbing(const Stack& stack) {
  const bool has_python = std::ranges::any_of(stack, &Frame::python);
  Stack kept;
  for (const Frame& frame : stack) {
    if (frame.inlined && short_function(frame.function).starts_with("std::")) continue;
    if (frame.python || !has_python || kept.size() < native_frames_above_python)
      kept.push_back(frame);
  }
  return kept;
}

// Rules have limited memory, and a job can have hundreds of processes.
std::uint64_t least_judged_size(std::span<const Process> processes) {
  std::vector<std::uint64_t> sizes;
  for (const Process& process : processes) {
    if (process.ended_early) continue;
    for (const MemorySite& site : process.host_sites) sizes.push_back(site.bytes);
  }
  std::ranges::sort(sizes, std::greater());
  return sizes.size() > most_judged_sites ? sizes[most_judged_sites - 1] : 0;
}

void add_refusals(ProcessEvents& events) {
  for (const recording::Failure& refusal : events.process().host_refusals.kept) {
    Event& event =
        events.add_failure("host_refusal", refusal, "was refused", events.stacks().host_refusals);
    if (refusal.address_space_limit != 0)
      event.fields["limit"] = static_cast<double>(refusal.address_space_limit);
  }
}

// 0 if it is not known. A process image also ends at an exec.
std::uint64_t end_of_process(const recording::Process& process,
                             const std::vector<ProcessEvents>& all) {
  std::uint64_t end = process.exit_code ? process.exit_ns : process.heap.gone_ns;
  for (const ProcessEvents& each : all) {
    const recording::Process& other = each.process();
    if (other.pid == process.pid && other.created_ns > process.created_ns &&
        (end == 0 || other.created_ns < end)) {
      end = other.created_ns;
    }
  }
  return end;
}

// The history of each holder ends with what it holds at `end_ns`.
void add_holders(ProcessEvents& events, const std::vector<MemorySite>& sites, std::uint64_t end_ns,
                 const History& headroom, std::uint64_t least_size) {
  std::vector<History> histories;
  for (const MemorySite& site : sites) {
    History& history = histories.emplace_back(site.timeline);
    if (!history.empty()) end_ns = std::max(end_ns, history.back().time_ns + 1);
    history.push_back({end_ns, site.bytes - site.unmeasured});
  }
  for (std::size_t i = 0;
       i < std::min(sites.size(), most_listed_sites) && sites[i].bytes >= least_size; ++i) {
    const auto first = std::ranges::find_if(histories[i], &MemoryPoint::bytes);
    const std::uint64_t start = first != histories[i].end() ? first->time_ns : end_ns;
    Event& event = events.add("host_holder", events.process().created_ns, "");
    event.stack = without_plumbing(sites[i].stack);
    event.fields["held"] = static_cast<double>(sites[i].bytes);
    event.fields["blocks"] = static_cast<double>(sites[i].blocks);
    const std::uint64_t middle = describe_growth(histories[i], start, headroom, event.fields);
    double gained = 0;
    for (const History& history : histories) {
      gained += bytes_at(history, end_ns) - bytes_at(history, middle);
    }
    event.fields["process_late_growth"] = gained;
  }
}

std::vector<HostAllocation> allocations_of(const ProcessEvents& events) {
  std::vector<HostAllocation> allocations;
  for (const recording::LargeAllocation& each : events.process().heap.large) {
    allocations.push_back({.time_ns = each.time_ns,
                           .function = each.function,
                           .bytes = each.bytes,
                           .touched = each.touched,
                           .is_live = each.live || each.in_flight,
                           .stack = stack_numbered(events.stacks().sites, each.site)});
  }
  return allocations;
}

// The last large allocation if it may still be filling or was the last of all; else the last
// sampled.
void add_last_allocation(ProcessEvents& events, const std::vector<HostAllocation>& large) {
  const recording::Heap& heap = events.process().heap;
  const HostAllocation last = large.empty() ? HostAllocation() : large.back();
  const bool is_unfilled = last.is_live && last.touched.value_or(0) < last.bytes / 100 * 99;
  const bool is_filling = is_unfilled && last.time_ns + longest_fill >= heap.latest_ns;
  if (!is_filling && last.time_ns < heap.latest_ns) {
    events
        .add("last_allocation", heap.latest_ns, "the stack is that of its last sampled allocation")
        .stack = without_plumbing(stack_numbered(events.stacks().sites, heap.latest_site));
    return;
  }
  if (large.empty()) return;
  std::string text =
      fmt::format("its last large allocation was a {} of {}", last.function, size_text(last.bytes));
  if (is_unfilled && last.touched)
    text += fmt::format(", filled up to {} at the last sample", size_text(*last.touched));
  Event& event = events.add("last_allocation", last.time_ns, text);
  event.stack = without_plumbing(last.stack);
  event.fields["is_filling"] = is_filling;
}

void list_accounts(const ProcessEvents& events, const recording::JobMemory& memory,
                   std::uint64_t end_ns, Process& listed) {
  const recording::Process& process = events.process();
  listed.host_sites = holdings_of(process, events.stacks(), memory);
  listed.host_allocations = allocations_of(events);
  listed.is_cut_short = is_cut_short(process);
  listed.ended_early = end_ns != 0 && end_ns + longest_absence < time_of_trouble(memory) &&
                       process.host_refusals.kept.empty();
}

}  // namespace

void add_host_memory_events(const std::filesystem::path& folder,
                            std::vector<ProcessEvents>& processes, TimedEvents& events,
                            Evidence& evidence) {
  std::exception_ptr damage;
  recording::JobMemory memory;
  if (const auto file = folder / recording::memory_file_name; !folder.empty() && exists(file)) {
    try {
      memory = recording::read_job_memory(file);
      add_job_memory_events(memory, file, processes, events);
      evidence.host_memory = host_memory_of(memory);
    } catch (const std::runtime_error&) {
      damage = std::current_exception();
    }
  }
  const std::span listed = std::span(evidence.processes).last(processes.size());
  for (std::size_t i = 0; i < processes.size(); ++i) {
    list_accounts(processes[i], memory, end_of_process(processes[i].process(), processes),
                  listed[i]);
  }
  const std::uint64_t least_size = least_judged_size(listed);
  const History headroom = headroom_before_thrashing(memory);
  for (std::size_t i = 0; i < processes.size(); ++i) {
    const recording::Process& process = processes[i].process();
    std::vector<MemorySite>& sites = listed[i].host_sites;
    add_refusals(processes[i]);
    if (!listed[i].ended_early) {
      const std::uint64_t shown_ns =
          is_shown_at_peak(process) ? process.heap.peak_ns : end_of_process(process, processes);
      add_holders(processes[i], sites, shown_ns != 0 ? shown_ns : time_of_trouble(memory), headroom,
                  least_size);
    }
    if (listed[i].is_cut_short) add_last_allocation(processes[i], listed[i].host_allocations);
    sites.resize(std::min(sites.size(), most_listed_sites));
    if (process.heap.given_up) {
      evidence.notes.push_back(
          fmt::format("The recording of process {} lacks its host memory: cutriage stopped "
                      "tracking allocations, since its lock stayed busy.",
                      process.pid));
    }
  }
  if (damage) std::rethrow_exception(damage);
}

}  // namespace cutriage::analyzer
