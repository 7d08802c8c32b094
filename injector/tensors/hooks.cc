// The hooks in PyTorch. A mangled name spells out the parameters, so a release that changes them
// passes by unhooked.

#include <atomic>
#include <cstdint>

#include "injector/cuda/real_functions.h"
#include "injector/hook.h"
#include "injector/tensors/symbols.h"
#include "injector/tensors/tracker.h"

#define CUTRIAGE_QUOTED(name) #name
// Declares `real`, the function that the hook's caller would have reached.
#define CUTRIAGE_FIND_REAL(hook)                                             \
  static constinit std::atomic<const cuda::Binding*> bindings = nullptr;     \
  const auto real = reinterpret_cast<decltype(&(hook))>(cuda::real_function( \
      {.bindings = &bindings, .caller = __builtin_return_address(0)}, CUTRIAGE_QUOTED(hook)))

namespace cutriage::injector::tensors {
namespace {

// c10::Device is passed as its type, and its index in the byte above.
bool is_gpu(std::uint16_t device) { return (device & 0xffU) == 1; }

void note_usage(void* pointer, std::int64_t size, std::uint64_t allocated, std::uint64_t reserved,
                std::uint16_t device, const void* caller) {
  if (!is_gpu(device)) return;
  const PoolEvent block{reinterpret_cast<std::uint64_t>(pointer),
                        static_cast<std::uint64_t>(size < 0 ? -size : size), allocated, reserved,
                        static_cast<std::uint8_t>(device >> 8U)};
  if (size < 0) {
    note_free(block);
  } else {
    note_allocation(block, caller);
  }
}

void note_refusal(std::uint64_t size, std::uint64_t allocated, std::uint64_t reserved,
                  std::uint16_t device) {
  if (is_gpu(device))
    note_oom({0, size, allocated, reserved, static_cast<std::uint8_t>(device >> 8U)});
}

}  // namespace

#define CUTRIAGE_POOL_HOOKS(report_usage, report_oom)                                          \
  CUTRIAGE_EXPORT void report_usage(void* pointer, std::int64_t size, std::uint64_t allocated, \
                                    std::uint64_t reserved, std::uint16_t device) {            \
    CUTRIAGE_FIND_REAL(report_usage);                                                          \
    note_usage(pointer, size, allocated, reserved, device, __builtin_return_address(0));       \
    if (real != nullptr) real(pointer, size, allocated, reserved, device);                     \
  }                                                                                            \
  CUTRIAGE_EXPORT void report_oom(std::uint64_t size, std::uint64_t allocated,                 \
                                  std::uint64_t reserved, std::uint16_t device) {              \
    CUTRIAGE_FIND_REAL(report_oom);                                                            \
    note_refusal(size, allocated, reserved, device);                                           \
    if (real != nullptr) real(size, allocated, reserved, device);                              \
  }

// NOLINTBEGIN(bugprone-reserved-identifier): they are mangled names
CUTRIAGE_POOL_HOOKS(CUTRIAGE_REPORT_USAGE, CUTRIAGE_REPORT_OOM)
CUTRIAGE_POOL_HOOKS(CUTRIAGE_REPORT_USAGE_1, CUTRIAGE_REPORT_OOM_1)
// NOLINTEND(bugprone-reserved-identifier)

CUTRIAGE_EXPORT std::uint64_t CUTRIAGE_NUMBER_NODE() {
  CUTRIAGE_FIND_REAL(CUTRIAGE_NUMBER_NODE);
  const std::uint64_t number = real();
  note_new_node(number);
  return number;
}

// Exceptions pass through this one.
CUTRIAGE_EXPORT void CUTRIAGE_RUN_NODE(void* engine, void* task, void* node, void* inputs,
                                       void* queue) {
  CUTRIAGE_FIND_REAL(CUTRIAGE_RUN_NODE);
  note_running_node(node);
  real(engine, task, node, inputs, queue);
}

}  // namespace cutriage::injector::tensors
