#include "injector/tensors/holders.h"

#include "injector/cuda/address_map.h"
#include "injector/cuda/blocks.h"
#include "injector/cuda/state.h"
#include "injector/cuda/streams.h"
#include "lib/recording/writer/tensor_writer.h"

namespace cutriage::injector::tensors {
namespace {

using recording::layout::Birth;
using recording::layout::TensorHolder;
using recording::layout::TensorTable;

constexpr std::uint64_t large_block = std::uint64_t{1} << 20U;
// Small tensors must leave room for large ones, and those for the holders with no call site.
constexpr std::size_t kept_for_large_blocks = 384;
constexpr std::size_t kept_for_no_site = 128;
constexpr std::uint8_t most_workspace_tests = 3;

struct LiveBlock {
  std::uint16_t holder;  // an index
  bool is_captured;
  std::uint32_t born;
};

struct Holders {
  cuda::AddressMap<LiveBlock, std::size_t{1} << 21U> blocks;
  cuda::AddressMap<std::uint32_t, 4096> numbers;  // the index, plus 1
  cuda::AddressMap<bool, 4096> weight_sizes;
  cuda::AddressMap<std::uint8_t, 4096> workspace_tests;  // by call site and thread
  std::size_t count = 0;
};

constinit Holders holders;

// What tells one holder from another. The phase goes with the site.
struct HolderName {
  std::uint32_t site;
  std::uint8_t device;
  Birth birth;
  bool has_weights_size;
  recording::Phase phase;
};

std::uint64_t key_of(const HolderName& name) {
  return (std::uint64_t{name.site} << 32U | std::uint64_t{name.device} << 16U |
          (name.has_weights_size ? 256U : 0U) | static_cast<std::uint8_t>(name.birth)) +
         1;
}

[[gnu::noinline]] std::uint32_t add_holder(TensorTable& table, HolderName wanted,
                                           std::uint64_t bytes) {
  const ErrnoKeeper errno_keeper;
  const std::size_t spare = kept_for_no_site + (bytes < large_block ? kept_for_large_blocks : 0);
  if (holders.count + spare >= table.holders.size()) {
    wanted.site = 0;
    if (bytes >= large_block) table.overflowed = 1;
  }
  std::uint32_t* number = holders.numbers.add(key_of(wanted));
  if (number == nullptr) return 0;
  if (*number != 0 || holders.count == table.holders.size()) return *number;
  table.holders[holders.count] = {
      .site = wanted.site,
      .device = wanted.device,
      .birth = wanted.birth,
      .phase = wanted.phase,
      .has_weights_size = static_cast<std::uint8_t>(wanted.has_weights_size)};
  *number = ++holders.count;
  recording::publish(table.holder_count, *number);
  return *number;
}

}  // namespace

void add_block(const PoolEvent& block, const CallSite& site) {
  TensorTable& table = cuda::thread.file->tensors;
  const Birth birth = site.role.birth;
  if (birth == Birth::weight) holders.weight_sizes.add(block.bytes);
  const bool has_weights_size =
      birth == Birth::backward && holders.weight_sizes.find(block.bytes) != nullptr;
  const HolderName wanted{site.id, block.device, birth, has_weights_size, site.role.phase};
  const std::uint32_t* known = holders.numbers.find(key_of(wanted));
  const std::uint32_t number = known != nullptr ? *known : add_holder(table, wanted, block.bytes);
  if (LiveBlock* live = number != 0 ? holders.blocks.add(block.pointer) : nullptr) {
    TensorHolder& holder = table.holders[number - 1];
    if (site.is_in_graph) holder.is_in_graph = 1;
    const bool is_captured = cuda::is_capturing(site.role.phase == recording::Phase::backward);
    *live = {static_cast<std::uint16_t>(number - 1), is_captured,
             recording::add_tensor(table, holder, block.bytes)};
    if (is_captured) {
      cuda::give_to_graphs(block.pointer, block.bytes);
      table.devices[block.device].allocated_in_graphs += block.bytes;
    }
  } else {
    table.overflowed = 1;
  }
  recording::set_pool_totals(table, block.device, block.allocated, block.reserved);
}

void remove_block(const PoolEvent& block) {
  TensorTable& table = cuda::thread.file->tensors;
  if (const LiveBlock* live = holders.blocks.find(block.pointer)) {
    recording::remove_tensor(table, table.holders[live->holder], block.bytes, live->born);
    if (live->is_captured) table.devices[block.device].allocated_in_graphs -= block.bytes;
    holders.blocks.erase(block.pointer);
  }
  recording::set_pool_totals(table, block.device, block.allocated, block.reserved);
}

void keep_refusal(const PoolEvent& request, const CallSite& site, std::uint64_t time) {
  recording::keep_tensor_oom(cuda::thread.file->tensors, request.device,
                             {.moment = {request.allocated, request.reserved},
                              .time_ns = time,
                              .requested = request.bytes,
                              .site = site.id,
                              .phase = site.role.phase});
}

void forget_blocks() {
  recording::forget_tensors(cuda::thread.file->tensors);
  holders.blocks.clear();
  holders.numbers.clear();
  holders.weight_sizes.clear();
  holders.count = 0;
}

bool may_be_workspace(const PoolEvent& block, const CallSite& site) {
  if (block.bytes < large_block || site.role.birth == Birth::weight) return false;
  std::uint8_t* tests = holders.workspace_tests.add(std::uint64_t{site.id} << 32U |
                                                    static_cast<std::uint32_t>(cuda::thread.tid));
  if (tests == nullptr || *tests == most_workspace_tests) return false;
  ++*tests;
  return true;
}

}  // namespace cutriage::injector::tensors
