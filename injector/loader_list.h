// Reads the loader's list of modules without its lock. A thread that waits for the job's allocator
// may hold that lock, and in a forked child it may belong to a thread that is gone. So the list can
// change or be unmapped meanwhile, and every read goes through a system call. Signal-safe.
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

// A cache that saves system calls, since most reads are close. Small enough for a signal stack.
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
  // The loader's name for the module.
  std::string_view name_of(const LoadedModule& loaded, std::span<char> buffer);

  // Call after the last module, one thread at a time: remembers how the list ends. False if the
  // list broke off instead, as it does while a module is being unloaded.
  bool finish();

 private:
  struct Entry {
    std::uint64_t node = 0;
    std::uint64_t identity = 0;  // the address of a word that tells it from other modules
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
