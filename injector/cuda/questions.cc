#include "injector/cuda/questions.h"

#include <atomic>

#include "injector/cuda/real_functions.h"

namespace cutriage::injector::cuda {
namespace {

enum Question : std::uint8_t {
  function_name,
  kernel_name,
  function_count,
  kernel_count,
  graph_nodes,
  node_type,
  kernel_node,
  child_graph
};

constinit std::array<std::atomic<void*>, child_graph + 1> functions_to_ask{};

template <typename... Arguments>
bool ask(Question question, Arguments... arguments) {
  void* function = functions_to_ask[question];
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

template <typename Answer>
std::optional<Answer> ask_of_node(Question question, std::uint64_t node) {
  Answer answer{};
  return ask(question, node, &answer) ? std::optional(answer) : std::nullopt;
}

}  // namespace

void prepare_questions() {
  const auto find = [](Question question, const char* name) {
    return functions_to_ask[question] = find_loaded_function("libcuda.so", name);
  };
  if (find(graph_nodes, "cuGraphGetNodes") == nullptr) return;
  find(node_type, "cuGraphNodeGetType");
  find(child_graph, "cuGraphChildGraphNodeGetGraph");
  if (find(kernel_node, "cuGraphKernelNodeGetParams_v2") == nullptr)
    find(kernel_node, "cuGraphKernelNodeGetParams");
  find(function_name, "cuFuncGetName");
  find(kernel_name, "cuKernelGetName");
  find(function_count, "cuModuleGetFunctionCount");
  find(kernel_count, "cuLibraryGetKernelCount");
}

const char* ask_name(std::uint64_t handle, HandleKind kind) {
  const char* name = nullptr;
  return handle != 0 && ask(kind == HandleKind::kernel ? kernel_name : function_name, &name, handle)
             ? name
             : nullptr;
}

std::size_t ask_kernel_count(std::uint64_t owner, HandleKind kind) {
  unsigned count = 0;
  return ask(kind == HandleKind::kernel ? kernel_count : function_count, &count, owner) ? count : 0;
}

std::optional<std::size_t> ask_nodes(std::uint64_t graph, std::span<std::uint64_t> nodes) {
  std::size_t count = nodes.size();
  return ask(graph_nodes, graph, nodes.empty() ? nullptr : nodes.data(), &count)
             ? std::optional(count)
             : std::nullopt;
}

std::optional<NodeType> ask_node_type(std::uint64_t node) {
  return ask_of_node<NodeType>(node_type, node);
}

std::optional<KernelNode> ask_kernel_node(std::uint64_t node) {
  return ask_of_node<KernelNode>(kernel_node, node);
}

std::optional<std::uint64_t> ask_child_graph(std::uint64_t node) {
  return ask_of_node<std::uint64_t>(child_graph, node);
}

}  // namespace cutriage::injector::cuda
