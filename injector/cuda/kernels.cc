#include "injector/cuda/kernels.h"

#include <cstring>

#include "injector/bulk.h"
#include "injector/cuda/address_map.h"
#include "injector/cuda/state.h"

namespace cutriage::injector::cuda {
namespace {

constexpr std::size_t longest_name = 4096;
constexpr std::size_t copies_room = std::size_t{4} << 20U;

struct Kernel {
  const char* name;
  std::uint32_t id;
};

struct Kernels {
  AddressMap<Kernel, std::size_t{1} << 18U> by_handle;
  char* copies = nullptr;
  std::size_t copies_size = 0;
};

constinit Kernels kernels;

// The ids of kernels that were launched lately, to be read without the lock. An entry is an id and
// the upper bits of its handle. Its place tells the lower ones.
class RecentKernels {
 public:
  [[nodiscard]] std::uint32_t find(std::uint64_t handle) {
    const std::uint64_t entry = entry_of(handle).load(std::memory_order_relaxed);
    return entry >> id_bits == handle >> place_bits ? entry % (1U << id_bits) : 0;
  }
  // With an id of 0 it forgets.
  void set(std::uint64_t handle, std::uint32_t id) {
    const std::uint64_t upper = handle >> place_bits;
    if (find(handle) != id && upper << id_bits >> id_bits == upper)
      entry_of(handle).store(upper << id_bits | id, std::memory_order_relaxed);
  }

 private:
  static constexpr unsigned place_bits = 11;
  static constexpr unsigned id_bits = 19;
  static_assert(sizeof(recording::layout::CudaTable::kernel_names) < 1U << id_bits);

  std::atomic_ref<std::uint64_t> entry_of(std::uint64_t handle) {
    const std::uint64_t scattered = (handle >> place_bits) * 0x9e3779b97f4a7c15 >> 40U;
    return std::atomic_ref(entries_[(handle ^ scattered) % entries_.size()]);
  }

  std::array<std::uint64_t, 1U << place_bits> entries_{};
};

CUTRIAGE_BULK constinit RecentKernels recent;

std::string_view text_of(const char* name) { return {name, strnlen(name, longest_name)}; }

const char* copy_of(std::string_view name) {
  if (kernels.copies == nullptr) {
    kernels.copies = static_cast<char*>(
        map_memory(nullptr, copies_room, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1));
  }
  if (kernels.copies == nullptr || name.size() >= copies_room - kernels.copies_size) return nullptr;
  char* copy = kernels.copies + kernels.copies_size;
  std::ranges::copy(name, copy);
  kernels.copies_size += name.size() + 1;
  return copy;
}

std::uint32_t store(std::string_view name) {
  auto& names = table().kernel_names;
  const std::uint64_t offset = table().kernel_names_size;
  if (offset >= names.size() || name.size() >= names.size() - offset) {
    table().overflowed = 1;
    return 0;
  }
  recording::store_text(std::span(names).subspan(offset), name);
  recording::publish(table().kernel_names_size, offset + name.size() + 1);
  return offset + 1;
}

bool is_copy(const char* name) {
  return kernels.copies != nullptr && name >= kernels.copies && name < kernels.copies + copies_room;
}

}  // namespace

void learn_kernel(const Invocation& call) {
  const StateLock lock;
  const Kernel* found = kernels.by_handle.find(call[Role::original]);
  const Kernel original = found != nullptr ? *found : Kernel{};
  Kernel* kernel = kernels.by_handle.add(call[Role::kernel]);
  if (kernel == nullptr) return;
  recent.set(call[Role::kernel], 0);
  const char* name = call.address<const char>(Role::name);
  if (name == nullptr) {
    if (kernel->name != original.name) *kernel = original;
  } else if (call.function.effect == Effect::register_kernel) {
    *kernel = {name, 0};  // it lies in the library that has the kernel
  } else if (!is_copy(kernel->name) || text_of(kernel->name) != text_of(name)) {
    *kernel = {copy_of(text_of(name)), 0};
  }
}

std::uint32_t kernel_id(std::uint64_t handle, const char* name) {
  if (const std::uint32_t id = recent.find(handle)) return id;
  const StateLock lock;
  Kernel* kernel = name != nullptr ? kernels.by_handle.add(handle) : kernels.by_handle.find(handle);
  if (kernel == nullptr) return 0;
  if (kernel->id == 0) {
    // A launch by a handle whose library is gone is the job's error, and must not become our fault.
    if (name == nullptr && is_readable(reinterpret_cast<std::uint64_t>(kernel->name)))
      name = kernel->name;
    if (name != nullptr) kernel->id = store(text_of(name));
  }
  recent.set(handle, kernel->id);
  return kernel->id;
}

void forget_kernels() {
  kernels = {};
  recent = {};
}

}  // namespace cutriage::injector::cuda
