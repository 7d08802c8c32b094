#include "injector/tensors/torch.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <span>

#include "injector/cuda/state.h"
#include "injector/modules.h"
#include "injector/native_stack.h"
#include "injector/python/own_memory.h"
#include "injector/stack_room.h"
#include "injector/time_budget.h"

namespace cutriage::injector::tensors {
namespace {

// Where Node::sequence_nr_ is, by the headers of each release.
struct NodeLayout {
  std::uint64_t minor;  // of PyTorch 2
  std::size_t number_offset;
};
constexpr auto node_layouts = std::to_array<NodeLayout>({{11, 24}, {16, 16}});

// In at::cuda: getCurrentCUDABlasHandle, getCUDABlasLtWorkspace and their kin.
constexpr std::array workspace_makers{
    "_ZN2at4cuda24getCurrentCUDABlasHandleEv", "_ZN2at4cuda24getCurrentCUDABlasHandleEb",
    "_ZN2at4cuda37getCurrentCUDABlasHandleWithWorkspaceEv", "_ZN2at4cuda22getCUDABlasLtWorkspaceEv",
    "_ZN2at4cuda22getCUDABlasLtWorkspaceEm"};

using TaskIdGetter = int (*)();
constinit TaskIdGetter graph_task_id = nullptr;
constinit std::size_t node_number_offset = 0;
constinit std::array<stacks::python::Export, workspace_makers.size()> workspace_code{};
constinit TimeBudget walking_budget;

template <typename Function>
Function* function_named(const char* name) {
  return reinterpret_cast<Function*>(python::find_own_export(name).address);
}

}  // namespace

void find_torch_functions() {
  graph_task_id = function_named<int()>("_ZN5torch8autograd25get_current_graph_task_idEv");
  for (std::size_t i = 0; i < workspace_makers.size(); ++i)
    workspace_code[i] = python::find_own_export(workspace_makers[i]);
  auto* abi_version = function_named<std::uint64_t()>("aoti_torch_abi_version");
  const std::uint64_t release = abi_version != nullptr ? abi_version() >> 48U : 0;
  for (const NodeLayout& layout : node_layouts) {
    if (release == (2U << 8U | layout.minor)) node_number_offset = layout.number_offset;
  }
}

std::optional<bool> is_in_backward() {
  return graph_task_id != nullptr ? std::optional(graph_task_id() >= 0) : std::nullopt;
}

std::optional<std::uint64_t> number_of_node(const void* node) {
  if (node_number_offset == 0 || node == nullptr) return std::nullopt;
  std::uint64_t number = 0;
  std::memcpy(&number, static_cast<const char*>(node) + node_number_offset, sizeof(number));
  return number;
}

bool is_workspace(const void* caller) {
  const ErrnoKeeper errno_keeper;
  bool found = false;
  const auto walk = [&] {
    recording::layout::ModuleTable& modules = cuda::thread.file->modules;
    recording::layout::Stack stack{};
    record_modules(modules);
    walk_from(caller, modules, stack);
    for (const std::uint64_t address : std::span(stack.addresses.data(), stack.depth)) {
      found = found || std::ranges::any_of(workspace_code, [&](const auto& code) {
                return address - code.address - 1 < code.size;
              });
    }
  };
  walking_budget.spend([&] { with_stack_room(walk); });
  return found;
}

}  // namespace cutriage::injector::tensors
