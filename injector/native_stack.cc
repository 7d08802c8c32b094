#include "injector/native_stack.h"

#include <atomic>
#include <bit>

#include "injector/bulk.h"
#include "injector/modules.h"
#include "injector/own_address_space.h"

namespace cutriage::injector {
namespace {

using recording::layout::ModuleTable;
using recording::layout::Stack;
using stacks::FrameRule;

constexpr int most_own_frames = 32;
constexpr std::uint64_t scatter = 0x9e37'79b9'7f4a'7c15;

// Threads share the cache without a lock: a slot that two wrote at once fails its check.
struct CachedRule {
  std::atomic<std::uint64_t> check;
  std::array<std::atomic<std::uint64_t>, 2> rule;
};
constexpr unsigned cache_bits = 12;
CUTRIAGE_BULK constinit std::array<CachedRule, 1U << cache_bits> rule_cache{};

// Reading the tables takes most of a walk's time, and the same calls come again and again.
class CachingAddressSpace final : public OwnAddressSpace {
 public:
  using OwnAddressSpace::OwnAddressSpace;

  [[nodiscard]] FrameRule rule_at(std::uint64_t address) const override {
    constexpr auto relaxed = std::memory_order_relaxed;
    CachedRule& slot = rule_cache[address * scatter >> (64 - cache_bits)];
    const auto check_of = [&](const std::array<std::uint64_t, 2>& rule) {
      return ((((address * scatter) ^ rule[0]) * scatter) ^ rule[1]) * scatter + epoch_;
    };
    std::array rule{slot.rule[0].load(relaxed), slot.rule[1].load(relaxed)};
    if (slot.check.load(relaxed) != check_of(rule)) {
      rule = std::bit_cast<decltype(rule)>(OwnAddressSpace::rule_at(address));
      // Another thread may not have finished listing the module.
      if (module_at(address).start == 0) return std::bit_cast<FrameRule>(rule);
      slot.rule[0].store(rule[0], relaxed);
      slot.rule[1].store(rule[1], relaxed);
      slot.check.store(check_of(rule), relaxed);
    }
    return std::bit_cast<FrameRule>(rule);
  }

 private:
  std::uint64_t epoch_ = module_scan_count() + 1;  // other code may now be at the same addresses
};

}  // namespace

void walk_from(const void* caller, const ModuleTable& modules, Stack& stack) {
  const CachingAddressSpace space(modules);
  stacks::FrameWalker walker(registers_of_caller(), stacks::FrameWalker::in_call, space);

  stack.addresses[0] = reinterpret_cast<std::uint64_t>(caller);
  stack.depth = 1;
  for (int count = 0; walker.return_address() != stack.addresses[0]; ++count) {
    if (count == most_own_frames || !walker.step()) return;
  }
  while (stack.depth < stack.addresses.size() && walker.step()) {
    stack.addresses[stack.depth++] = walker.return_address();
  }
  // Without tables, a walk can run on into what is not code.
  while (stack.depth > 1 && space.module_at(stack.addresses[stack.depth - 1]).start == 0)
    --stack.depth;
}

}  // namespace cutriage::injector
