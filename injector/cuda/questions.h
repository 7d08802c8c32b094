// The injector's own driver queries about kernels and graphs. Each only reads, needs no context,
// waits for no GPU and is allowed during a capture. Query only a handle that the calling thread has
// just given to the driver or got from it, and never while holding a lock of ours.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace cutriage::injector::cuda {

// CUfunction or CUkernel. A launch takes either, but the driver has separate queries for each.
enum class HandleKind : std::uint8_t { function, kernel };

// CUgraphNodeType, as far as it matters. Those after `conditional` are newer than this code.
enum class NodeType : std::int32_t { kernel = 0, child_graph = 4, conditional = 13 };

// CUDA_KERNEL_NODE_PARAMS. Before CUDA 12 it ends ahead of `kernel`, and always has a function.
struct KernelNode {
  std::uint64_t function;
  std::array<std::uint64_t, 6> shape_and_arguments;
  std::uint64_t kernel;
  std::uint64_t context;
};

// The start of CUgraphNodeParams.
struct AnyNode {
  NodeType type;
  std::array<std::int32_t, 3> reserved;
  union {
    KernelNode kernel;
    std::uint64_t child_graph;
  };
};

// Takes the loader's lock, so call it while CUDA starts, which takes that lock too. Until then, and
// with a driver that is too old, every query fails.
void prepare_questions();

// Mangled, or null.
const char* ask_name(std::uint64_t handle, HandleKind kind);
// The number of a module's functions or of a library's kernels; 0 if the query fails.
std::size_t ask_kernel_count(std::uint64_t owner, HandleKind kind);

// Returns the number of nodes. With an empty `nodes`, it only counts them.
std::optional<std::size_t> ask_nodes(std::uint64_t graph, std::span<std::uint64_t> nodes);
std::optional<NodeType> ask_node_type(std::uint64_t node);
std::optional<KernelNode> ask_kernel_node(std::uint64_t node);
std::optional<std::uint64_t> ask_child_graph(std::uint64_t node);

}  // namespace cutriage::injector::cuda
