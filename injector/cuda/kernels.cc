#include "injector/cuda/kernels.h"

#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include "injector/bulk.h"
#include "injector/cuda/address_map.h"
#include "injector/cuda/hash.h"
#include "injector/cuda/state.h"

namespace cutriage::injector::cuda {
namespace {

constexpr std::size_t longest_name = 4096;
constexpr std::size_t copies_room = std::size_t{4} << 20U;

struct Kernel {
  const char* name;
  std::uint32_t id;
  std::optional<HandleKind> listed;  // by an enumeration, which gives no name
};

struct Kernels {
  AddressMap<Kernel, std::size_t{1} << 18U> by_handle;
  AddressMap<std::uint32_t, std::size_t{1} << 16U> by_hash;  // the ids of names
  char* copies = nullptr;
  std::size_t copies_size = 0;
};

constinit Kernels kernels;

// A lock-free cache of the ids of recently launched kernels. An entry holds an id and the upper
// bits of its handle; the entry's index gives the lower bits.
class RecentKernels {
 public:
  [[nodiscard]] std::uint32_t find(std::uint64_t handle) {
    const std::uint64_t entry = entry_of(handle).load(std::memory_order_relaxed);
    return entry >> id_bits == handle >> place_bits ? entry % (1U << id_bits) : 0;
  }
  // An id of 0 removes the entry.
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

// Each name is stored once, however many handles and nodes have it.
std::uint32_t store(std::string_view name) {
  auto& names = table().kernel_names;
  std::uint32_t* known = kernels.by_hash.add(hash_of(name));
  if (known != nullptr && *known != 0 && text_of(&names[*known - 1]) == name) return *known;
  const std::uint64_t offset = table().kernel_names_size;
  if (offset >= names.size() || name.size() >= names.size() - offset) {
    table().overflowed = 1;
    return 0;
  }
  recording::store_text(std::span(names).subspan(offset), name);
  recording::publish(table().kernel_names_size, offset + name.size() + 1);
  if (known != nullptr) *known = offset + 1;
  return offset + 1;
}

bool is_copy(const char* name) {
  return kernels.copies != nullptr && name >= kernels.copies && name < kernels.copies + copies_room;
}

// The driver is asked once, whatever it answers.
std::optional<HandleKind> take_listing(std::uint64_t handle) {
  const StateLock lock;
  Kernel* kernel = kernels.by_handle.find(handle);
  return kernel != nullptr ? std::exchange(kernel->listed, std::nullopt) : std::nullopt;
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
    if (kernel->name != original.name || original.listed) *kernel = original;
    if (original.listed) kernel->listed = HandleKind::function;
  } else if (call.function.effect == Effect::register_kernel) {
    *kernel = {name, 0};  // the name is stored in the kernel's own library
  } else if (!is_copy(kernel->name) || text_of(kernel->name) != text_of(name)) {
    *kernel = {copy_of(text_of(name)), 0};
  }
}

void learn_listed_kernels(const Invocation& call) {
  const HandleKind kind =
      call.function.effect == Effect::list_kernels ? HandleKind::kernel : HandleKind::function;
  const std::size_t count =
      std::min<std::size_t>(call[Role::size], ask_kernel_count(call[Role::original], kind));
  const StateLock lock;
  for (const std::uint64_t handle :
       std::span(call.address<const std::uint64_t>(Role::kernel), count)) {
    if (Kernel* kernel = kernels.by_handle.add(handle)) *kernel = {.listed = kind};
    recent.set(handle, 0);
  }
}

std::uint32_t recent_kernel_id(std::uint64_t handle) { return recent.find(handle); }

std::uint32_t kernel_id(std::uint64_t handle, const char* name) {
  if (const std::uint32_t id = recent.find(handle)) return id;
  // Asking for a name may load the kernel, so ask at the first launch, which loads it anyway.
  if (const auto kind = name == nullptr ? take_listing(handle) : std::nullopt)
    name = ask_name(handle, *kind);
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

std::uint32_t node_kernel_id(std::uint64_t handle, HandleKind kind) {
  if (const std::uint32_t id = kernel_id(handle)) return id;
  // The driver may have made this handle itself, and may reuse it without a call that we see.
  const char* name = ask_name(handle, kind);
  if (name == nullptr) return 0;
  const StateLock lock;
  return store(text_of(name));
}

void forget_kernels() {
  kernels = {};
  recent = {};
}

}  // namespace cutriage::injector::cuda
