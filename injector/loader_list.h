// Reads the loader's list of modules without its lock. A thread that waits for the job's allocator
// may hold that lock, and in a forked child it may belong to a thread that is gone. The list can
// thus change or be unmapped meanwhile, so the kernel does all the reading. Signal-safe.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "lib/recording/format/process_format.h"

namespace cutriage::injector {

struct LoadedModule {
  recording::layout::Module module;
  std::uint64_t first_mapping_size;
  std::uint64_t name_address;
  bool is_program;
};

// Saves system calls: what is read together mostly lies together. Small enough for a signal stack.
class MemoryWindow {
 public:
  bool read(std::uint64_t address, std::span<std::byte> bytes);

  template <typename Object>
  std::optional<Object> read(std::uint64_t address) {
    Object object{};
    if (!read(address, std::as_writable_bytes(std::span(&object, 1)))) return std::nullopt;
    return object;
  }

 private:
  std::uint64_t start_ = 1;
  std::array<std::byte, 1024> bytes_{};
};

// One pass over the list.
class LoaderList {
 public:
  LoaderList();

  std::optional<LoadedModule> next();
  // The loader's name for it.
  std::string_view name_of(const LoadedModule& loaded, std::span<char> buffer);

  // After the last module, and for one thread at a time: remembers how the list ends. False if it
  // broke off instead, as it does while a module is unloaded.
  bool finish();

 private:
  struct Entry {
    std::uint64_t node = 0;
    std::uint64_t identity = 0;  // where it differs from another module at the same addresses
  };
  MemoryWindow memory_;
  std::uint64_t node_;
  Entry last_;
  Entry before_last_;
  unsigned count_ = 0;
  bool broke_off_ = false;
};

// Whether a module has been loaded since the last pass that finished. For any thread, and cheap.
bool loader_list_has_changed();

}  // namespace cutriage::injector
