// Reads the loader's list of modules without its lock. A thread that waits for the job's allocator
// may hold that lock, and in a forked child it may belong to a thread that is gone. The list can
// thus change or be unmapped meanwhile, so the kernel does all the reading. Signal-safe.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "recording/process_format.h"

namespace cutriage::injector {

struct LoadedModule {
  recording::layout::Module module;
  std::uint64_t first_mapping_size;
  std::uint64_t name_address;
  bool is_program;
};

// One pass over the list. One thread at a time.
class LoaderList {
 public:
  LoaderList();

  std::optional<LoadedModule> next();
  // The loader's name for it. Valid until the next call.
  static std::string_view name_of(const LoadedModule& loaded);

  // After the last module. False if the list broke off, as it does while a module is unloaded.
  bool finish();

 private:
  std::uint64_t node_;
  std::uint64_t previous_ = 0;
  unsigned count_ = 0;
  bool broke_off_ = false;
};

// Whether a module has been loaded since the last pass that finished. For any thread, and cheap.
bool loader_list_has_changed();

}  // namespace cutriage::injector
