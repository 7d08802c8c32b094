#include "supervisor/tracing/resident.h"

#include <link.h>
#include <sys/mman.h>

#include <array>
#include <string_view>

#include "lib/text/strings.h"

namespace cutriage::supervisor::tracing {
namespace {

constexpr std::size_t smallest_page = 4096;

int lock_module(dl_phdr_info* module, std::size_t /*size*/, void* /*argument*/) {
  const std::string_view name = module->dlpi_name;
  if (!name.empty() && !contains(name, "/libc.so")) return 0;
  for (const ElfW(Phdr) & segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    const auto* start = reinterpret_cast<const std::byte*>(module->dlpi_addr + segment.p_vaddr);
    if (mlock(start, segment.p_filesz) == 0) continue;
    const volatile std::byte* bytes = start;
    for (std::size_t at = 0; at < segment.p_filesz; at += smallest_page) {
      [[maybe_unused]] const std::byte touched = bytes[at];
    }
  }
  return 0;
}

}  // namespace

void keep_resident(std::span<std::byte> writable) {
  if (writable.empty()) return;
  volatile std::byte* bytes = writable.data();
  for (std::size_t at = 0; at < writable.size() + smallest_page; at += smallest_page) {
    volatile std::byte& byte = bytes[std::min(at, writable.size() - 1)];
    byte = std::byte{byte};
  }
  mlock(writable.data(), writable.size());
}

[[gnu::noinline]] void keep_stack_resident() {
  std::array<std::byte, std::size_t{96} * 1024> stack{};
  keep_resident(stack);
}

void keep_code_resident() { dl_iterate_phdr(lock_module, nullptr); }

}  // namespace cutriage::supervisor::tracing
