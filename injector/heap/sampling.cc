#include "injector/heap/sampling.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "injector/bulk.h"

namespace cutriage::injector::heap {
namespace {

// A habit is recorded in full while one in so many of its blocks stays.
constexpr std::uint64_t freed_for_each_live = 16;
constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

struct Fates {
  std::atomic<std::uint32_t> live;
  std::atomic<std::uint32_t> freed;
};

CUTRIAGE_BULK constinit std::array<Fates, 4096> fates{};
constinit thread_local std::uint64_t random_state = 0;

std::uint64_t random_below(std::uint64_t limit) {
  std::uint64_t mixed = random_state += golden_ratio;
  mixed = (mixed ^ (mixed >> 31U)) * golden_ratio;
  mixed = (mixed ^ (mixed >> 29U)) * golden_ratio;
  return (mixed ^ (mixed >> 32U)) % limit;
}

// Random, so that the marked bytes fall in step with no loop.
std::uint64_t next_gap() { return random_below((2 * sample_interval) - 1); }

void add(std::atomic<std::uint32_t>& counter, std::uint32_t change) {
  counter.store(counter.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
}

}  // namespace

constinit thread_local std::uint64_t bytes_until_sample = 0;

std::uint64_t weight_of(std::size_t size) {
  if (size >= exact_block) return size;
  if (random_state == 0) {
    // No clock: it may be interposed by a library that is still starting, and allocates.
    static constinit std::atomic<std::uint64_t> threads = 0;
    random_state = (++threads << 48U) ^ reinterpret_cast<std::uint64_t>(&random_state);
    // A thread starts in the middle of a gap, or short threads would be counted short.
    bytes_until_sample = std::min(next_gap(), next_gap());
  }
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

Habit habit_of(const void* caller, std::uint64_t size) {
  const std::uint64_t key = (reinterpret_cast<std::uint64_t>(caller) << 10U) | size_class(size);
  return (key * golden_ratio >> 40U) % fates.size();
}

std::uint64_t least_weight(Habit habit, std::uint64_t weight) {
  const std::uint64_t live = fates[habit].live.load(std::memory_order_relaxed);
  const std::uint64_t freed = fates[habit].freed.load(std::memory_order_relaxed);
  const std::uint64_t factor = freed / (freed_for_each_live * (live + 1));
  return std::min(std::min(weight, huge_block) * factor, huge_block);
}

void count_recorded(Habit habit) { add(fates[habit].live, 1); }

void count_freed(Habit habit, std::uint64_t weight) {
  add(fates[habit].live, -1);
  // Counting on would only delay the habit's return, should it begin to leak.
  if (weight != 0 && weight < huge_block) add(fates[habit].freed, 1);
}

void forget_habits() {
  for (Fates& each : fates) {
    if (each.live.load(std::memory_order_relaxed) != 0) each.live = 0;
  }
}

}  // namespace cutriage::injector::heap
