#include "recording/stack_writer.h"

#include "recording/fields.h"

namespace cutriage::recording {
namespace {

using layout::SiteNode;

constexpr std::size_t most_probes = 64;

std::uint32_t add_node(layout::SiteTable& table, std::uint32_t caller, std::uint64_t address,
                       std::uint32_t generation) {
  const std::uint64_t hash = ((address * 31) + caller) * 0x9e3779b97f4a7c15 >> 32U;
  for (std::size_t probe = 0; probe < most_probes; ++probe) {
    const std::size_t index = (hash + probe) % table.nodes.size();
    SiteNode& node = table.nodes[index];
    const std::atomic_ref state(node.state);
    std::uint32_t seen = state.load(std::memory_order_acquire);
    if (seen == SiteNode::unused && state.compare_exchange_strong(seen, SiteNode::being_written)) {
      node.address = address;
      node.caller = caller;
      publish(node.state, SiteNode::first_generation + generation);
      return index + 1;
    }
    if (seen != SiteNode::being_written && node.address == address && node.caller == caller) {
      return index + 1;
    }
  }
  table.overflowed = 1;
  return 0;
}

}  // namespace

std::uint32_t add_site(layout::SiteTable& table, const layout::Stack& stack) {
  std::uint32_t site = 0;
  for (std::uint32_t i = stack.depth; i-- > 0;) {
    site = add_node(table, site, stack.addresses[i], stack.module_generation);
    if (site == 0) break;
  }
  return site;
}

}  // namespace cutriage::recording
