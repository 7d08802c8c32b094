#include "analyzer/recordings/host/late_fill.h"

#include <algorithm>
#include <span>

#include "analyzer/recordings/recorded_process.h"
#include "lib/os/units.h"

namespace cutriage::analyzer {
namespace {

using recording::LargeAllocation;
using recording::layout::MemoryLimit;
using recording::layout::MemorySample;
using recording::layout::Victim;
using Samples = std::span<const MemorySample>;

constexpr std::uint64_t longest_pause = os::second;

Samples samples_until(Samples samples, std::uint64_t time_ns) {
  return {samples.begin(), std::ranges::upper_bound(samples, time_ns, {}, &MemorySample::time_ns)};
}

Samples samples_after(Samples samples, std::uint64_t time_ns) {
  return samples.subspan(samples_until(samples, time_ns).size());
}

// The log may name any of those that end together. Without it, the largest is the victim.
const Victim* victim_record_of(const recording::Process& process, std::span<const Victim> victims) {
  const auto own = std::ranges::find_if(victims, [&](const Victim& victim) {
    return victim.pid == process.pid && process.created_ns <= victim.time_ns &&
           victim.time_ns <= process.heap.gone_ns + os::second;
  });
  if (own == victims.end() || !is_cut_short(process)) return nullptr;
  if (own->named_by_log == Victim::yes) return &*own;
  const bool is_largest = std::ranges::none_of(victims, [&](const Victim& other) {
    return other.time_ns == own->time_ns && other.held > own->held;
  });
  return is_largest && own->named_by_log != Victim::no ? &*own : nullptr;
}

bool has_empty_part(const LargeAllocation& block) {
  return block.live && block.touched.value_or(0) < block.bytes / 100 * 99;
}

// Any later allocation, or a block with room that came since the sample before the last block.
bool has_rival(const recording::Heap& heap, Samples samples) {
  const LargeAllocation& last = heap.large.back();
  const Samples before = samples_until(samples, last.time_ns);
  return last.time_ns < heap.latest_ns ||
         std::ranges::any_of(
             heap.large,
             [&](const LargeAllocation& other) {
               return &other != &last && has_empty_part(other) &&
                      (before.empty() || other.time_ns > before.back().time_ns);
             });
}

// `samples` are those since the block's allocation. A twentieth of the limit is allowed for what
// cutriage itself takes under pressure.
bool others_grew_more(const LargeAllocation& block, Samples samples) {
  samples = samples_until(samples, block.measured_ns);
  if (samples.empty()) return false;
  const MemoryLimit& limit = samples.back().limit;
  return os::excess(limit.used, samples.front().limit.used) >
         (2 * block.touched.value_or(0)) + (limit.bytes / 20);
}

bool had_stopped_growing(Samples samples) {
  if (samples.empty()) return false;
  const MemorySample& last = samples.back();
  const Samples earlier = samples_until(samples, os::excess(last.time_ns, longest_pause));
  return !earlier.empty() && last.job < earlier.back().job + os::mib;
}

// A kill under the machine's limit shows nothing: a cgroup that is out of sight may have caused it.
bool has_filled_cgroup(const Victim& victim) {
  return victim.counted_by_cgroup == Victim::yes && (victim.limit.kind == MemoryLimit::cgroup_v1 ||
                                                     victim.limit.kind == MemoryLimit::cgroup_v2);
}

// The most that the victim held at the kill beyond its measured blocks; 0 if that is not known.
std::uint64_t unexplained_at_kill(const Victim& victim, const recording::Heap& heap) {
  const bool is_logged = victim.named_by_log == Victim::yes;
  if (!is_logged && !has_filled_cgroup(victim)) return 0;
  std::uint64_t bytes = is_logged ? victim.held : victim.limit.used + victim.limit.headroom;
  for (const recording::HeapHolder& holder : heap.holders) bytes = os::excess(bytes, holder.bytes);
  return bytes;
}

std::uint64_t taken_since(const MemorySample& sample, const Victim& victim) {
  return has_filled_cgroup(victim) ? sample.limit.headroom : os::excess(victim.held, sample.job);
}

}  // namespace

std::optional<LateFill> late_fill_of(const recording::Process& process,
                                     const recording::JobMemory& memory) {
  const recording::Heap& heap = process.heap;
  const Victim* victim = victim_record_of(process, memory.victims);
  if (victim == nullptr || heap.large.empty() || !has_empty_part(heap.large.back()))
    return std::nullopt;
  const LargeAllocation& block = heap.large.back();
  std::uint64_t bytes =
      std::min(block.bytes - block.touched.value_or(0), unexplained_at_kill(*victim, heap));
  if (block.touched) {
    const Samples alive = samples_until(memory.samples, victim->time_ns);
    const Samples filling = samples_after(alive, block.time_ns);
    if (has_rival(heap, alive) || others_grew_more(block, filling) || had_stopped_growing(filling))
      return std::nullopt;
    if (const Samples seen = samples_until(alive, block.measured_ns); !seen.empty())
      bytes = std::min(bytes, taken_since(seen.back(), *victim));
  }
  if (bytes == 0) return std::nullopt;
  return LateFill{
      .site = block.site, .bytes = bytes, .in_place_of = block.touched ? 0 : block.bytes};
}

}  // namespace cutriage::analyzer
