#include "injector/heap/watched_blocks.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>

#include "injector/bulk.h"
#include "injector/heap/accounts.h"
#include "injector/system_calls.h"
#include "lib/recording/format/block_shares.h"

namespace cutriage::injector::heap {
namespace {

using recording::layout::HeapTable;

// The budget for measuring is counted in mincore windows, each of which takes about a microsecond.
constexpr std::uint64_t time_for_a_window = millisecond;
constexpr std::uint64_t bytes_for_a_window = large_block / 4;
constexpr std::int64_t most_credit = 4096;
// A fully touched block is measured again after this long, since pages can be given back.
constexpr std::uint64_t full_block_rest = 10 * second;

struct Watch {
  Block* block;
  std::uint64_t first_round;
  std::uint64_t measured_at;
};

struct Schedule {
  std::size_t used = 0;
  std::size_t next = 0;
  std::uint64_t round = 0;
  std::uint64_t credited_at = 0;
  std::int64_t credit = 0;
};

CUTRIAGE_BULK constinit std::array<Watch, HeapTable::most_watched> watches{};
constinit Schedule schedule;

// gVisor calls every mapped page resident, even one that cannot be touched.
bool mincore_tells() {
  static constinit std::optional<bool> tells;
  if (tells) return *tells;
  const long page = syscall(SYS_mmap, nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == -1) return true;
  unsigned char state = 0;
  tells = syscall(SYS_mincore, page, 1, &state) != 0 || (state & 1U) == 0;
  syscall(SYS_munmap, page, 1);
  return *tells;
}

// mincore rather than pagemap, which would need a descriptor in the midst of the job's.
std::optional<std::uint64_t> touched_in(const Block& block) {
  static constinit std::array<unsigned char, recording::window_pages> states{};
  // Under gVisor the supervisor measures huge blocks. Smaller blocks are too many, and mostly full.
  if (block.size >= huge_block && !mincore_tells()) return std::nullopt;
  const std::uint64_t page = getauxval(AT_PAGESZ);
  return recording::touched_bytes(
      block.address, block.size, page,
      [&](std::uint64_t first, std::uint64_t pages) -> std::optional<std::uint64_t> {
        --schedule.credit;
        if (mincore(reinterpret_cast<void*>(first * page), pages * page, states.data()) != 0) {
          return errno == ENOMEM ? std::optional<std::uint64_t>(0) : std::nullopt;
        }
        return std::ranges::count_if(std::span(states.data(), pages),
                                     [](unsigned char state) { return (state & 1U) != 0; });
      });
}

bool is_full(const Block& block) { return block.is_measured && block.touched == block.size; }

// If the table is full, evicts the smallest block, preferring one that has been measured.
std::size_t free_watch() {
  const auto rank = [](const Watch& each) {
    return each.block == nullptr ? std::pair(false, std::uint64_t{0})
                                 : std::pair(!each.block->is_measured, each.block->size);
  };
  const std::span used(watches.data(), schedule.used);
  const auto least = std::ranges::min_element(used, {}, rank);
  if (least != used.end() && least->block == nullptr) return least - used.begin();
  if (used.size() < watches.size()) return schedule.used++;
  if (!is_full(*least->block)) measure(*least->block);
  unwatch(*least->block);
  return least - used.begin();
}

void earn_credit(std::uint64_t time, std::uint64_t allocated) {
  const std::uint64_t windows = (time - schedule.credited_at) / time_for_a_window;
  schedule.credited_at += windows * time_for_a_window;
  const auto earned = static_cast<std::int64_t>(windows + (allocated / bytes_for_a_window));
  schedule.credit = std::clamp(schedule.credit + earned, -most_credit, most_credit);
}

}  // namespace

void watch(Block& block) {
  if (block.watch == 0) block.watch = free_watch() + 1;
  const std::uint64_t time = now();
  watches[block.watch - 1] = {&block, schedule.round, time};
  auto& stored = accounts()->watched[block.watch - 1];
  recording::publish(stored.address, 0);
  stored = {.size = block.size,
            .weight = block.weight,
            .touched = block.touched,
            .placed_ns = time,
            .measured_ns = block.is_measured ? time : 0,
            .allocation = block.allocation,
            .holder = block.holder};
  recording::publish(stored.address, block.address);
}

void unwatch(Block& block) {
  if (block.watch == 0) return;
  recording::publish(accounts()->watched[block.watch - 1].address, 0);
  watches[block.watch - 1].block = nullptr;
  block.watch = 0;
}

void forget_watched() { schedule = {}; }

void measure(Block& block) {
  // An unlisted block is being moved.
  const auto touched = block.watch != 0 && block.is_listed ? touched_in(block) : std::nullopt;
  if (!touched) return;
  const Block before = block;
  block.touched = *touched;
  block.is_measured = true;
  record_change(before, block);
  auto& stored = accounts()->watched[block.watch - 1];
  stored.touched = block.touched;
  recording::publish(stored.measured_ns, watches[block.watch - 1].measured_at = now());
}

void measure_new_blocks(const Block& leaving) {
  for (const Watch& each : std::span(watches.data(), schedule.used)) {
    if (each.block != nullptr && each.block != &leaving && !each.block->is_measured) {
      measure(*each.block);
    }
  }
}

void measure_some(std::uint64_t allocated) {
  const std::uint64_t time = now();
  earn_credit(time, allocated);
  ++schedule.round;
  // Backs off exponentially: most blocks are filled at once, and an empty block tends to stay so.
  for (const Watch& each : std::span(watches.data(), schedule.used)) {
    const std::uint64_t age = schedule.round - each.first_round;
    if ((age & (age - 1)) == 0 && each.block != nullptr && !is_full(*each.block)) {
      measure(*each.block);
    }
  }
  for (std::size_t seen = 0; seen < schedule.used && schedule.credit > 0; ++seen) {
    const Watch& each = watches[schedule.next++ % schedule.used];
    if (each.block == nullptr || each.measured_at >= time) continue;
    if (!is_full(*each.block) || time - each.measured_at > full_block_rest) measure(*each.block);
  }
}

}  // namespace cutriage::injector::heap
