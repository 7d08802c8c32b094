// Puts a hook in front of a library's function without exporting it. For start-up only.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace cutriage::injector::heap {

struct Extent {
  std::uint64_t start = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool holds(const void* address) const {
    return reinterpret_cast<std::uint64_t>(address) - start < end - start;
  }
};

// Empty if the address is in no loaded module.
Extent module_around(const void* address);

struct Redirection {
  std::string_view name;
  const void* original;
  const void* hook;
};

// Patches the references that are already bound, and the library's symbols for those bound later.
// False if some could not be patched.
bool redirect(std::span<const Redirection> redirections);

}  // namespace cutriage::injector::heap
