// What the injector asks the driver about kernels and graphs. Each question only reads, needs no
// context, waits for no GPU and is allowed during a capture. It is put only about a handle that the
// calling thread has just given the driver or got from it, and never under a lock of ours.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace cutriage::injector::cuda {

// A launch takes either, but the driver has a function for each.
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

// It takes the loader's lock, so it is done while CUDA starts, which takes that too. Until then,
// and where the driver is too old, no question has an answer.
void prepare_questions();

// Mangled, or null.
const char* ask_name(std::uint64_t handle, HandleKind kind);
// Of a module's functions or a library's kernels; 0 with no answer.
std::size_t ask_kernel_count(std::uint64_t owner, HandleKind kind);

// With no room, it only counts them.
std::optional<std::size_t> ask_nodes(std::uint64_t graph, std::span<std::uint64_t> nodes);
std::optional<NodeType> ask_node_type(std::uint64_t node);
std::optional<KernelNode> ask_kernel_node(std::uint64_t node);
std::optional<std::uint64_t> ask_child_graph(std::uint64_t node);

}  // namespace cutriage::injector::cuda
