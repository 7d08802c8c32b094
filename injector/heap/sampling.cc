#include "injector/heap/sampling.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <utility>

#include "injector/bulk.h"

namespace cutriage::injector::heap {
namespace {

// A bucket is recorded in full as long as one in this many of its blocks stays live.
constexpr std::uint64_t freed_for_each_live = 16;
constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

struct BucketCounts {
  std::atomic<std::uint32_t> live;
  std::atomic<std::uint32_t> freed;
};

CUTRIAGE_BULK constinit std::array<BucketCounts, 4096> bucket_counts{};
constinit thread_local std::uint64_t random_state = 0;
constinit thread_local std::uint64_t bytes_until_sample = 0;  // beyond the allowance

std::uint64_t random_below(std::uint64_t limit) {
  std::uint64_t mixed = random_state += golden_ratio;
  mixed = (mixed ^ (mixed >> 31U)) * golden_ratio;
  mixed = (mixed ^ (mixed >> 29U)) * golden_ratio;
  return (mixed ^ (mixed >> 32U)) % limit;
}

// Random, so that the samples do not fall in step with a loop.
std::uint64_t next_gap() { return random_below((2 * sample_interval) - 1); }

void add(std::atomic<std::uint32_t>& counter, std::uint32_t change) {
  counter.store(counter.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
}

}  // namespace

bool passes_unsampled(std::size_t size) {
  const std::uint64_t bytes = bytes_until_sample + shortcuts.allowance;
  if (size > bytes || size >= exact_block) return false;
  // With no more than this, one comparison also catches the blocks that are always recorded.
  const std::uint64_t allowance = std::min(bytes - size, exact_block);
  bytes_until_sample = bytes - size - allowance;
  shortcuts.allowance = allowance;
  return true;
}

std::uint64_t weight_of(std::size_t size) {
  if (size >= exact_block) return size;
  if (random_state == 0) {
    // Not seeded by the clock: a library that is still starting may interpose that, and allocate.
    static constinit std::atomic<std::uint64_t> threads = 0;
    random_state = (++threads << 48U) ^ reinterpret_cast<std::uint64_t>(&random_state);
    // A thread starts in the middle of a gap, or short-lived threads would be undercounted.
    bytes_until_sample = std::min(next_gap(), next_gap());
  }
  bytes_until_sample += std::exchange(shortcuts.allowance, 0);
  std::uint64_t weight = 0;
  for (; size > bytes_until_sample; bytes_until_sample = next_gap()) {
    size -= bytes_until_sample + 1;
    weight += sample_interval;
  }
  bytes_until_sample -= size;
  return weight;
}

std::uint64_t thin_out(std::uint64_t weight, std::uint64_t least) {
  if (weight >= least) return weight;
  return random_below(least) < weight ? least : 0;
}

std::uint64_t size_class(std::uint64_t size) {
  const std::uint64_t dropped = std::bit_width(size >> 4U);
  return (dropped << 4U) | (size >> dropped);
}

Bucket bucket_of(const void* caller, std::uint64_t size) {
  const std::uint64_t key = (reinterpret_cast<std::uint64_t>(caller) << 10U) | size_class(size);
  return (key * golden_ratio >> 40U) % bucket_counts.size();
}

std::uint64_t least_weight(Bucket bucket, std::uint64_t weight) {
  const std::uint64_t live = bucket_counts[bucket].live.load(std::memory_order_relaxed);
  const std::uint64_t freed = bucket_counts[bucket].freed.load(std::memory_order_relaxed);
  const std::uint64_t factor = freed / (freed_for_each_live * (live + 1));
  return std::min(std::min(weight, huge_block) * factor, huge_block);
}

void count_recorded(Bucket bucket) { add(bucket_counts[bucket].live, 1); }

void count_freed(Bucket bucket, std::uint64_t weight) {
  add(bucket_counts[bucket].live, -1);
  // At the top weight, counting more frees would only delay noticing a leak in this bucket.
  if (weight != 0 && weight < huge_block) add(bucket_counts[bucket].freed, 1);
}

void forget_buckets() {
  for (BucketCounts& each : bucket_counts) {
    if (each.live.load(std::memory_order_relaxed) != 0) each.live = 0;
  }
}

}  // namespace cutriage::injector::heap
