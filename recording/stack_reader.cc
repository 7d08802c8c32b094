#include "recording/stack_reader.h"

#include "recording/field_reader.h"
#include "recording/stack_format.h"

namespace cutriage::recording {

RawStack parse_stack(const layout::Stack& stored) {
  const auto addresses = first(stored.addresses, stored.depth);
  return {{addresses.begin(), addresses.end()}, stored.module_generation};
}

RawStack parse_site(const layout::SiteTable& table, std::uint32_t site) {
  constexpr std::size_t deepest = std::tuple_size_v<decltype(layout::Stack::addresses)>;
  RawStack stack;
  while (site != 0 && site <= table.nodes.size() && stack.addresses.size() < deepest) {
    const layout::SiteNode& node = table.nodes[site - 1];
    if (node.state < layout::SiteNode::first_generation) break;
    if (stack.addresses.empty()) {
      stack.module_generation = node.state - layout::SiteNode::first_generation;
    }
    stack.addresses.push_back(node.address);
    site = node.caller;
  }
  return stack;
}

}  // namespace cutriage::recording
