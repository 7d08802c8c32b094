// The hooks in PyTorch and TensorFlow. A mangled name spells out the parameters, so a release that
// changes them passes by unhooked.

#include <atomic>
#include <cstdint>

#include "injector/cuda/real_functions.h"
#include "injector/hook.h"
#include "injector/tensors/symbols.h"
#include "injector/tensors/tensorflow.h"
#include "injector/tensors/tracker.h"

#define CUTRIAGE_QUOTED(name) #name
// The function `name`, as the module that holds `address` would have reached it.
#define CUTRIAGE_REAL(name, address)                                                           \
  [](const void* place) {                                                                      \
    static constinit std::atomic<const cuda::Binding*> bindings = nullptr;                     \
    return reinterpret_cast<decltype(&(name))>(                                                \
        cuda::real_function({.bindings = &bindings, .caller = place}, CUTRIAGE_QUOTED(name))); \
  }(address)
#define CUTRIAGE_FIND_REAL(hook) const auto real = CUTRIAGE_REAL(hook, __builtin_return_address(0))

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

// A virtual call goes to the library that has the object's table of methods, whoever makes it.
const void* methods_of(const void* object) { return *static_cast<const void* const*>(object); }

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

extern "C" std::size_t CUTRIAGE_BFC_SIZE(const void* allocator, const void* block);

namespace {

std::size_t size_in(const void* allocator, const void* block) {
  const auto real = CUTRIAGE_REAL(CUTRIAGE_BFC_SIZE, methods_of(allocator));
  return real != nullptr ? real(allocator, block) : 0;
}

}  // namespace

// `is_needed` is the first member of AllocationAttributes, retry_on_failure. It is false for
// scratch space that the caller can do without.
CUTRIAGE_EXPORT void* CUTRIAGE_BFC_ALLOCATE(void* allocator, std::size_t alignment,
                                            std::size_t bytes, const bool* is_needed) {
  void* block = CUTRIAGE_REAL(CUTRIAGE_BFC_ALLOCATE, methods_of(allocator))(allocator, alignment,
                                                                            bytes, is_needed);
  if (const auto device = device_of_bfc(allocator, block)) {
    if (block != nullptr) {
      note_bfc_allocation(*device, block, size_in(allocator, block));
    } else if (bytes != 0 && *is_needed) {
      note_bfc_refusal(*device, bytes);
    }
  }
  return block;
}

// Noted first, since another thread may get the address as soon as it is free.
CUTRIAGE_EXPORT void CUTRIAGE_BFC_FREE(void* allocator, void* block) {
  if (const auto device = block != nullptr ? device_of_bfc(allocator, nullptr) : std::nullopt)
    note_bfc_free(*device, block);
  CUTRIAGE_REAL(CUTRIAGE_BFC_FREE, methods_of(allocator))(allocator, block);
}

}  // namespace cutriage::injector::tensors
