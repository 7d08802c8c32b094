#include "injector/cuda/graphs.h"

#include <algorithm>
#include <span>

#include "injector/cuda/address_map.h"
#include "injector/cuda/kernels.h"
#include "injector/cuda/questions.h"
#include "injector/cuda/state.h"

namespace cutriage::injector::cuda {
namespace {

using recording::graph_bit;
using recording::unknown_graph;
using recording::layout::GraphTable;

constexpr int deepest_child = 8;

// A graph's list of kernels in the format of GraphTable, while the list is being built.
class Contents {
 public:
  void add(std::uint32_t kernel, std::uint32_t nodes = 1) {
    if (GraphTable::Kernel* known = find(kernel)) {
      known->nodes += nodes;
    } else if (kernel == 0 || size_ + 1 == kernels_.size()) {
      add_unknown();
    } else {
      kernels_[size_++] = {kernel, nodes};
    }
  }
  void add_unknown() { is_whole_ = false; }

  // The kernel of a replaced node is not known, so it stays listed. No kernel is counted twice.
  void merge(const Contents& other) {
    for (const GraphTable::Kernel& each : std::span(other.kernels_).first(other.size_)) {
      if (find(each.kernel) == nullptr) add(each.kernel, each.nodes);
    }
    if (!other.is_whole_) add_unknown();
  }

  std::span<const GraphTable::Kernel> with_end() {
    kernels_[size_] = {is_whole_ ? 0 : unknown_graph, 0};
    return std::span(kernels_).first(size_ + 1);
  }

 private:
  GraphTable::Kernel* find(std::uint32_t kernel) {
    const auto known = std::span(kernels_).first(size_);
    const auto found = std::ranges::find(known, kernel, &GraphTable::Kernel::kernel);
    return found != known.end() ? &*found : nullptr;
  }

  std::array<GraphTable::Kernel, 256> kernels_{};
  std::size_t size_ = 0;
  bool is_whole_ = true;
};

constinit AddressMap<std::uint32_t, std::size_t{1} << 16U> ids;

void add_kernel(const KernelNode& node, Contents& contents) {
  contents.add(node.function != 0 ? node_kernel_id(node.function, HandleKind::function)
                                  : node_kernel_id(node.kernel, HandleKind::kernel));
}

void add_graph(std::uint64_t graph, int depth, Contents& contents);

void add_node(std::uint64_t node, int depth, Contents& contents) {
  const NodeType type = ask_node_type(node).value_or(NodeType::conditional);
  if (type == NodeType::kernel) {
    add_kernel(ask_kernel_node(node).value_or(KernelNode{}), contents);
  } else if (type == NodeType::child_graph) {
    add_graph(ask_child_graph(node).value_or(0), depth + 1, contents);
  } else if (type >= NodeType::conditional) {
    contents.add_unknown();
  }
}

void add_graph(std::uint64_t graph, int depth, Contents& contents) {
  const auto count = graph != 0 && depth < deepest_child ? ask_nodes(graph, {}) : std::nullopt;
  if (count == 0U) return;
  const std::size_t bytes = count.value_or(0) * sizeof(std::uint64_t);
  void* memory = count ? map_memory(nullptr, bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1) : nullptr;
  if (memory == nullptr) return contents.add_unknown();
  const std::span nodes(static_cast<std::uint64_t*>(memory), bytes / sizeof(std::uint64_t));
  if (ask_nodes(graph, nodes) == count) {
    for (const std::uint64_t node : nodes) add_node(node, depth, contents);
  } else {
    contents.add_unknown();
  }
  syscall(SYS_munmap, memory, bytes);
}

// Adds the kernels of the whole graph, or of the one node that the call sets.
void add_contents(const Invocation& call, Contents& contents) {
  if (call.has(Role::original)) return add_graph(call[Role::original], 0, contents);
  if (call.function.effect == Effect::set_kernel_node)
    return add_kernel(*call.address<const KernelNode>(Role::config), contents);
  const AnyNode& node = *call.address<const AnyNode>(Role::config);
  if (node.type == NodeType::kernel) add_kernel(node.kernel, contents);
  if (node.type == NodeType::child_graph) add_graph(node.child_graph, 0, contents);
}

std::span<const GraphTable::Kernel> stored_kernels() {
  return std::span(thread.file->graphs.kernels).first(thread.file->graphs.size);
}

void load(std::uint32_t id, Contents& contents) {
  if (id - graph_bit >= stored_kernels().size()) return contents.add_unknown();
  for (const auto [kernel, nodes] : stored_kernels().subspan(id - graph_bit)) {
    if (nodes == 0 && kernel != 0) contents.add_unknown();
    if (nodes == 0) return;
    contents.add(kernel, nodes);
  }
}

// Graphs with the same kernels share a list, so a graph that is rebuilt each step costs no room.
std::uint32_t store(std::span<const GraphTable::Kernel> kernels) {
  GraphTable& graphs = thread.file->graphs;
  const auto stored = stored_kernels();
  const std::size_t place = std::ranges::search(stored, kernels).begin() - stored.begin();
  if (place == stored.size()) {
    if (kernels.size() > graphs.kernels.size() - place) return unknown_graph;
    std::ranges::copy(kernels, &graphs.kernels[place]);
    recording::publish(graphs.size, place + kernels.size());
  }
  return graph_bit + place;
}

}  // namespace

void follow_graphs(const Invocation& call) {
  if (call.function.effect == Effect::drop_graph) {
    const StateLock lock;
    return ids.erase(call[Role::graph]);
  }
  if (!start_thread()) return;
  Contents given;
  add_contents(call, given);
  const StateLock lock;
  std::uint32_t* id = call.function.effect == Effect::fill_graph ? ids.add(call[Role::graph])
                                                                 : ids.find(call[Role::graph]);
  if (id == nullptr) return;
  Contents contents;
  if (call.function.effect != Effect::fill_graph) load(*id, contents);
  contents.merge(given);
  *id = store(contents.with_end());
}

std::uint32_t graph_id(std::uint64_t handle) {
  const StateLock lock;
  const std::uint32_t* id = ids.find(handle);
  return id != nullptr ? *id : unknown_graph;
}

void forget_graphs() { ids = {}; }

}  // namespace cutriage::injector::cuda
