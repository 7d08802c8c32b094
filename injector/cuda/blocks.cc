#include "injector/cuda/blocks.h"

#include "injector/bulk.h"
#include "injector/call_stack.h"
#include "injector/cuda/address_map.h"
#include "injector/cuda/devices.h"
#include "injector/cuda/state.h"
#include "injector/time_budget.h"
#include "lib/recording/writer/device_writer.h"

namespace cutriage::injector::cuda {
namespace {

using recording::MemoryKind;
using recording::PointerState;
using recording::layout::Holding;

constexpr std::size_t most_blocks = std::size_t{1} << 17U;
constexpr std::size_t holdings_kept_for_no_site = 96;
constexpr std::uint64_t release_threshold_attribute = 4;

// The start of CUmemAllocationProp.
struct PhysicalProperties {
  static constexpr int on_device = 1;
  int type;
  int handle_types;
  int location;
  int device;
};

struct Mapping {
  std::uint64_t bytes;
  std::uint64_t handle;
};

struct FreedBlock {
  std::uint64_t pointer;
  std::uint16_t holding;
};

struct Accounts {
  AddressMap<Block, most_blocks> blocks;
  // Virtual memory lives until it is both released and unmapped, in either order.
  AddressMap<Block, most_blocks> physical;
  AddressMap<Mapping, most_blocks> mappings;
  AddressMap<std::uint16_t, 2048> holdings;  // the index in CudaTable::holdings, plus 1
  std::size_t holding_count = 0;
  std::size_t freed_count = 0;
};

constinit Accounts accounts;
CUTRIAGE_BULK constinit std::array<FreedBlock, 1024> recently_freed{};

// Capturing a stack costs more than a stream-ordered allocation.
std::uint32_t site_within_budget(const Invocation& call) {
  static constinit TimeBudget budget;
  std::uint32_t site = 0;
  budget.spend([&] { site = record_site(*thread.file, call.route.caller); });
  return site;
}

std::uint16_t* holding_for(std::uint32_t site, Destination place) {
  const auto key = [&] {
    return (std::uint64_t{site} << 16U | std::uint64_t{place.device} << 8U |
            static_cast<std::uint8_t>(place.kind)) +
           1;
  };
  if (std::uint16_t* known = accounts.holdings.find(key())) return known;
  auto& holdings = table().holdings;
  if (accounts.holding_count + holdings_kept_for_no_site >= holdings.size()) site = 0;
  std::uint16_t* number = accounts.holdings.add(key());
  if (number == nullptr || *number != 0) return number;
  holdings[accounts.holding_count] = {.site = site, .device = place.device, .kind = place.kind};
  *number = ++accounts.holding_count;
  recording::publish(table().holding_count, accounts.holding_count);
  return number;
}

Holding& holding_of(std::uint16_t number) { return table().holdings[number - 1]; }

std::uint64_t& reserved_in_graphs(const Block& block) {
  auto& devices = thread.file->tensors.devices;
  return devices[holding_of(block.holding).device % devices.size()].reserved_in_graphs;
}

// Calls `use` with each block that has a part of the range.
template <typename Use>
void for_blocks_at(std::uint64_t pointer, std::uint64_t bytes, Use use) {
  const auto overlaps = [&](const auto& entry) {
    return entry.key != 0 && entry.key < pointer + bytes && pointer < entry.key + entry.value.bytes;
  };
  for (auto& entry : accounts.blocks.slots()) {
    if (overlaps(entry)) return use(entry.value);
  }
  for (const auto& entry : accounts.mappings.slots()) {
    if (Block* block = overlaps(entry) ? accounts.physical.find(entry.value.handle) : nullptr)
      use(*block);
  }
}

// `sign` is 1 or -1.
void count(const Block& block, std::int64_t sign) {
  Holding& holding = holding_of(block.holding);
  const std::uint64_t change = block.bytes * static_cast<std::uint64_t>(sign);
  holding.bytes += change;
  holding.blocks += sign;
  if (!fills_device(holding.kind)) return;
  if (block.is_in_graph_pool) reserved_in_graphs(block) += change;
  auto& device = table().devices[holding.device % table().devices.size()];
  recording::set_live(device, device.live + change, now());
}

void allocate(const Invocation& call) {
  const bool physical = call.function.effect == Effect::create_physical;
  const std::uint64_t key = call[physical ? Role::handle : Role::pointer];
  if (key == 0) return;
  const Destination place = destination_of(call);
  const std::uint32_t site = site_within_budget(call);
  const StateLock lock;
  const std::uint16_t* holding =
      place.device < table().devices.size() ? holding_for(site, place) : nullptr;
  Block* block =
      holding != nullptr ? (physical ? accounts.physical : accounts.blocks).add(key) : nullptr;
  if (block == nullptr) {
    table().overflowed = 1;
    return;
  }
  if (block->references != 0) count(*block, -1);  // it was freed in a way that we did not see
  *block = {size_of(call), *holding, thread.context, 1};
  count(*block, 1);
}

void end_free(const Invocation& call) {
  if (call.freed.references == 0) return;
  const StateLock lock;
  if (call.result == 0) {
    count(call.freed, -1);
    recently_freed[accounts.freed_count++ % recently_freed.size()] = {call[Role::pointer],
                                                                      call.freed.holding};
  } else if (Block* block = accounts.blocks.add(call[Role::pointer])) {
    *block = call.freed;
  }
}

void refer(std::uint64_t handle, int change) {
  Block* block = accounts.physical.find(handle);
  if (block == nullptr) return;
  block->references += change;
  if (block->references != 0) return;
  count(*block, -1);
  accounts.physical.erase(handle);
}

void map(const Invocation& call) {
  Mapping* mapping = accounts.mappings.add(call[Role::pointer]);
  if (mapping == nullptr) return;
  *mapping = {call[Role::bytes], call[Role::handle]};
  refer(mapping->handle, 1);
}

// One call may undo several mappings that lie end to end.
void unmap(const Invocation& call) {
  const std::uint64_t end = call[Role::pointer] + call[Role::bytes];
  for (std::uint64_t address = call[Role::pointer]; address < end;) {
    const Mapping* found = accounts.mappings.find(address);
    if (found == nullptr) return;
    const Mapping mapping = *found;
    accounts.mappings.erase(address);
    refer(mapping.handle, -1);
    address += mapping.bytes;
  }
}

// Stream-ordered and virtual memory belong to no context, and stay.
void drop_context(const Invocation& call) {
  const bool whole_device = call.function.effect == Effect::reset_device;
  const std::uint16_t context = context_number(call[Role::context]);
  for (auto& entry : accounts.blocks.slots()) {
    while (entry.key != 0) {
      const Holding& holding = holding_of(entry.value.holding);
      const bool goes = whole_device ? holding.device == device_of(call)
                                     : context != 0 && entry.value.context == context;
      if (!goes || holding.kind == MemoryKind::stream_ordered) break;
      count(entry.value, -1);
      accounts.blocks.erase(entry.key);
    }
  }
}

void change_accounts(const Invocation& call) {
  const StateLock lock;
  switch (call.function.effect) {
    case Effect::retain_physical:
      return refer(call[Role::handle], 1);
    case Effect::release_physical:
      return refer(call[Role::handle], -1);
    case Effect::map:
      return map(call);
    case Effect::unmap:
      return unmap(call);
    default:
      return drop_context(call);
  }
}

}  // namespace

std::uint64_t size_of(const Invocation& call) {
  if (!call.has(Role::width)) return call[Role::bytes];
  const bool has_pitch = call.has(Role::pitch) && call.result == 0;
  return call[has_pitch ? Role::pitch : Role::width] * call[Role::height];
}

Destination destination_of(const Invocation& allocation) {
  switch (allocation.function.effect) {
    case Effect::allocate_managed:
      return {MemoryKind::managed, thread.device};
    case Effect::allocate_pinned:
      return {MemoryKind::pinned, thread.device};
    case Effect::allocate_ordered:
      return {MemoryKind::stream_ordered, thread.device};
    case Effect::create_physical: {
      const auto* where = allocation.address<const PhysicalProperties>(Role::config);
      if (where->location != PhysicalProperties::on_device)
        return {MemoryKind::pinned, thread.device};
      return {MemoryKind::virtual_memory, static_cast<std::uint8_t>(std::min(where->device, 255))};
    }
    default:
      return {MemoryKind::plain, thread.device};
  }
}

void begin_free(Invocation& call) {
  const StateLock lock;
  if (const Block* block = accounts.blocks.find(call[Role::pointer])) {
    call.freed = *block;
    accounts.blocks.erase(call[Role::pointer]);
  }
}

void follow_blocks(const Invocation& call) {
  if (call.function.effect == Effect::free) end_free(call);
  if (call.result != 0) return;
  switch (call.function.effect) {
    case Effect::allocate:
    case Effect::allocate_managed:
    case Effect::allocate_pinned:
    case Effect::allocate_ordered:
    case Effect::create_physical:
      allocate(call);
      break;
    case Effect::retain_physical:
    case Effect::release_physical:
    case Effect::map:
    case Effect::unmap:
    case Effect::reset_device:
    case Effect::destroy_context:
      change_accounts(call);
      break;
    case Effect::set_pool:
      if (call[Role::kind] == release_threshold_attribute) {
        table().release_threshold = *call.address<const std::uint64_t>(Role::value);
      }
      break;
    default:
      break;
  }
}

std::optional<std::uint8_t> device_holding(std::uint64_t pointer) {
  std::optional<std::uint8_t> device;
  for_blocks_at(pointer, 1, [&](const Block& block) {
    const Holding& holding = holding_of(block.holding);
    if (fills_device(holding.kind)) device = holding.device;
  });
  return device;
}

void give_to_graphs(std::uint64_t pointer, std::uint64_t bytes) {
  for_blocks_at(pointer, bytes, [](Block& block) {
    if (!block.is_in_graph_pool) reserved_in_graphs(block) += block.bytes;
    block.is_in_graph_pool = true;
  });
}

void keep_holdings_at_oom() {
  const StateLock lock;
  for (Holding& holding : std::span(table().holdings.data(), accounts.holding_count)) {
    holding.bytes_at_oom = holding.bytes;
    holding.blocks_at_oom = holding.blocks;
  }
}

void describe_pointer(std::uint64_t pointer, recording::layout::ErrorDetail& detail) {
  const StateLock lock;
  const auto is = [&](PointerState state, std::uint16_t holding) {
    detail.pointer_state = state;
    detail.block_site = holding_of(holding).site;
  };
  detail.pointer = pointer;
  if (pointer == 0) return;
  if (const Block* block = accounts.blocks.find(pointer))
    return is(PointerState::live, block->holding);
  for (std::size_t age = 1; age <= std::min(accounts.freed_count, recently_freed.size()); ++age) {
    const FreedBlock& freed = recently_freed[(accounts.freed_count - age) % recently_freed.size()];
    if (freed.pointer == pointer) return is(PointerState::freed, freed.holding);
  }
  for (const auto& entry : accounts.blocks.slots()) {
    if (entry.key != 0 && pointer - entry.key < entry.value.bytes) {
      return is(PointerState::inside_block, entry.value.holding);
    }
  }
  if (table().overflowed == 0) detail.pointer_state = PointerState::foreign;
}

void forget_blocks() { accounts = {}; }

}  // namespace cutriage::injector::cuda
