#include "injector/heap/redirect.h"

#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "injector/system_calls.h"

namespace cutriage::injector::heap {
namespace {

template <typename Visit>
void for_each_module(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* argument) {
        (*static_cast<Visit*>(argument))(*info);
        return 0;
      },
      &visit);
}

Extent extent_of(const dl_phdr_info& module) {
  Extent extent;
  for (const ElfW(Phdr) & segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    if (extent.end == 0) extent.start = module.dlpi_addr + segment.p_vaddr;
    extent.end = module.dlpi_addr + segment.p_vaddr + segment.p_memsz;
  }
  return extent;
}

// The values of the dynamic section by tag, with addresses made absolute.
std::array<std::uint64_t, DT_NUM> dynamic_values(const dl_phdr_info& module) {
  std::array<std::uint64_t, DT_NUM> values{};
  const std::span segments(module.dlpi_phdr, module.dlpi_phnum);
  const auto dynamic = std::ranges::find(segments, ElfW(Word){PT_DYNAMIC}, &ElfW(Phdr)::p_type);
  if (dynamic == segments.end()) return values;
  for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(module.dlpi_addr + dynamic->p_vaddr);
       entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag > 0 && entry->d_tag < DT_NUM) values[entry->d_tag] = entry->d_un.d_val;
  }
  for (const int tag : {DT_SYMTAB, DT_STRTAB, DT_RELA, DT_JMPREL}) {
    if (values[tag] != 0 && values[tag] < module.dlpi_addr) values[tag] += module.dlpi_addr;
  }
  return values;
}

// ELF stores no symbol count, so the next table is the bound. Bytes in between match no symbol.
std::uint64_t end_of_symbols(const std::array<std::uint64_t, DT_NUM>& values) {
  std::uint64_t end = 0;
  for (const int tag : {DT_STRTAB, DT_RELA, DT_JMPREL}) {
    if (values[tag] > values[DT_SYMTAB] && (end == 0 || values[tag] < end)) end = values[tag];
  }
  return end;
}

// Writes through /proc/self/mem, which changes no page's protection and so cannot leave it wrong.
class Redirector {
 public:
  explicit Redirector(std::span<const Redirection> redirections) : redirections_(redirections) {}

  [[nodiscard]] bool succeeded() const { return succeeded_; }

  void change_references(const dl_phdr_info& module) {
    const auto values = dynamic_values(module);
    const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(values[DT_SYMTAB]);
    for (const auto& [table, size] : {std::pair(DT_RELA, DT_RELASZ), {DT_JMPREL, DT_PLTRELSZ}}) {
      for (const auto& relocation : std::span(reinterpret_cast<const ElfW(Rela)*>(values[table]),
                                              values[size] / sizeof(ElfW(Rela)))) {
        const std::size_t symbol = ELF64_R_SYM(relocation.r_info);
        if (symbol == 0) continue;
        change(values[DT_STRTAB] + symbols[symbol].st_name, module.dlpi_addr + relocation.r_offset,
               0);
      }
    }
  }

  void change_definitions(const dl_phdr_info& module) {
    if (!extent_of(module).holds(redirections_.front().original)) return;
    const auto values = dynamic_values(module);
    if (values[DT_SYMTAB] == 0) return;
    const std::uint64_t end = end_of_symbols(values);
    for (std::uint64_t at = values[DT_SYMTAB];
         at + sizeof(ElfW(Sym)) <= end && is_readable(at + sizeof(ElfW(Sym)) - 1);
         at += sizeof(ElfW(Sym))) {
      // NOLINTNEXTLINE(clang-analyzer-core.FixedAddressDereference): is_readable() has checked it
      const auto& symbol = *reinterpret_cast<const ElfW(Sym)*>(at);
      if (symbol.st_name >= values[DT_STRSZ]) break;
      change(values[DT_STRTAB] + symbol.st_name, at + offsetof(ElfW(Sym), st_value),
             module.dlpi_addr);
    }
  }

 private:
  // The word at `place` holds an address minus `bias`.
  void change(std::uint64_t name, std::uint64_t place, std::uint64_t bias) {
    const auto* text = reinterpret_cast<const char*>(name);
    const auto found = std::ranges::find(redirections_, text, &Redirection::name);
    if (found == redirections_.end()) return;
    std::uint64_t word = 0;
    if (syscall(SYS_pread64, memory_.fd(), &word, sizeof(word), place) != sizeof(word)) {
      succeeded_ = false;
    } else if (word + bias == reinterpret_cast<std::uint64_t>(found->original)) {
      word = reinterpret_cast<std::uint64_t>(found->hook) - bias;
      succeeded_ &= syscall(SYS_pwrite64, memory_.fd(), &word, sizeof(word), place) == sizeof(word);
    }
  }

  std::span<const Redirection> redirections_;
  File memory_{"/proc/self/mem", O_RDWR};
  bool succeeded_ = true;
};

}  // namespace

Extent module_around(const void* address) {
  Extent found;
  for_each_module([&](const dl_phdr_info& module) {
    if (const Extent extent = extent_of(module); extent.holds(address)) found = extent;
  });
  return found;
}

bool redirect(std::span<const Redirection> redirections) {
  if (redirections.empty()) return true;
  Redirector redirector(redirections);
  for_each_module([&](const dl_phdr_info& module) {
    redirector.change_definitions(module);
    redirector.change_references(module);
  });
  return redirector.succeeded();
}

}  // namespace cutriage::injector::heap
