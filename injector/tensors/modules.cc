#include "injector/tensors/modules.h"

#include <algorithm>

#include "injector/cuda/address_map.h"
#include "injector/cuda/state.h"
#include "injector/python/fingerprint.h"
#include "injector/python/own_memory.h"
#include "injector/python/python_stack.h"

namespace cutriage::injector::tensors {
namespace {

// A job with no backward pass after so many steps does not train.
constexpr std::uint32_t most_steps_before_training = 256;

using recording::layout::TensorModule;
using recording::layout::TensorTable;

constinit cuda::AddressMap<std::uint16_t, 4096> module_numbers;  // the index, plus 1
constinit std::uint64_t last_filled = 0;

void read_class_name(std::uint64_t module, TensorModule& entry) {
  constexpr std::uint64_t longest_name = 128;
  python::walk_own_memory([&](const stacks::Memory& memory) {
    // In a type, ob_size and then tp_name follow ob_type.
    const std::uint64_t ob_type = python::known_interpreter().layout.object_type;
    const std::uint64_t type = memory.word_at(module + ob_type).value_or(0);
    const std::uint64_t name = memory.word_at(type + ob_type + 16).value_or(0);
    std::uint64_t size = 0;
    while (size < longest_name && memory.value_at<char>(name + size).value_or(0) != 0) ++size;
    const std::uint64_t kept = std::min<std::uint64_t>(size, entry.name.size());
    for (std::uint64_t i = 0; i < kept; ++i)
      entry.name[i] = memory.value_at<char>(name + size - kept + i).value_or(0);
  });
}

[[gnu::noinline]] void add_weight(TensorTable& table, std::uint64_t module,
                                  const PoolEvent& block) {
  const ErrnoKeeper errno_keeper;
  if (table.module_count > table.modules.size()) return;
  std::uint16_t* number = module_numbers.add(module);
  if (number == nullptr) return;
  if (*number == 0 && ++table.module_count <= table.modules.size()) *number = table.module_count;
  if (*number == 0) return;
  TensorModule& entry = table.modules[*number - 1];
  // A model that is moved or cast again replaces its weights.
  if (module != last_filled) {
    entry = {.smallest_weight = UINT32_MAX, .device = block.device};
    read_class_name(module, entry);
  }
  last_filled = module;
  entry.largest_weight = std::max(entry.largest_weight, block.bytes);
  entry.smallest_weight = std::min<std::uint64_t>(entry.smallest_weight, block.bytes);
}

}  // namespace

std::uint64_t module_at(const python::PythonThread& thread, const python::CallSite& site) {
  const recording::layout::Pace& pace = cuda::thread.file->tensors.pace;
  if (site.role.module_frame == 0 || pace.backward_passes != 0 ||
      pace.step > most_steps_before_training) {
    return 0;
  }
  return python::self_in_frame(thread.state, site.role.module_frame);
}

void count_module(std::uint64_t module, const python::CallSite& site, const PoolEvent& block) {
  TensorTable& table = cuda::thread.file->tensors;
  if (site.role.birth == recording::layout::Birth::weight) return add_weight(table, module, block);
  const std::uint16_t* number = module_numbers.find(module);
  if (number == nullptr || *number == 0) return;
  TensorModule& entry = table.modules[*number - 1];
  if (entry.turn == 0 || entry.clock != table.clock) {
    entry.clock = table.clock;
    entry.turn = ++table.pace.modules_called;
    entry.allocated_before = table.devices[block.device].allocated;
    entry.largest_block = 0;
  }
  entry.largest_block = std::max(entry.largest_block, block.bytes);
}

}  // namespace cutriage::injector::tensors
