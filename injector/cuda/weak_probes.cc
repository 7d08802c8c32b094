#include "injector/cuda/weak_probes.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

#include "injector/cuda/dlsym_hook.h"
#include "injector/cuda/function.h"
#include "injector/system_calls.h"

namespace cutriage::injector::cuda {
namespace {

const char* library_of(Api api) {
  if (api == Api::runtime) return "libcudart";
  if (api == Api::nccl) return "ccl";  // or AMD's librccl, which has the same functions
  return api == Api::driver ? "libcuda.so" : "libcupti";
}

class Module {
 public:
  explicit Module(const dl_phdr_info& info)
      : bias_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

  void undo_probes() const {
    const auto* relocations = table<ElfW(Rela)>(DT_RELA);
    const auto* symbols = table<ElfW(Sym)>(DT_SYMTAB);
    const char* names = table<char>(DT_STRTAB);
    if (relocations == nullptr || symbols == nullptr || names == nullptr) return;
    // The relative relocations come first, and name no symbol.
    for (std::size_t i = value(DT_RELACOUNT); i < value(DT_RELASZ) / sizeof(*relocations); ++i) {
      const ElfW(Sym) & symbol = symbols[ELF64_R_SYM(relocations[i].r_info)];
      if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK || symbol.st_shndx != SHN_UNDEF) continue;
      const char* name = names + symbol.st_name;
      const Function* function = function_named(name);
      if (function == nullptr || needs(library_of(function->api))) continue;
      auto* slot = reinterpret_cast<void**>(bias_ + relocations[i].r_offset);
      if (*slot == dlvsym(RTLD_DEFAULT, name, "CUTRIAGE_UNVERSIONED") &&
          plain_dlsym()(RTLD_DEFAULT, name) == nullptr) {
        clear(slot);
      }
      dlerror();
    }
  }

  [[nodiscard]] bool holds(const void* address) const {
    return std::ranges::any_of(segments_, [&](const ElfW(Phdr) & each) {
      const auto offset = reinterpret_cast<std::uint64_t>(address) - bias_ - each.p_vaddr;
      return each.p_type == PT_LOAD && offset < each.p_memsz;
    });
  }

 private:
  // A module's DT_NEEDED libraries are in its own scope, which our dlsym call does not search.
  [[nodiscard]] bool needs(const char* library) const {
    const char* names = table<char>(DT_STRTAB);
    const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(bias_ + segment(PT_DYNAMIC)->p_vaddr);
    for (; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag != DT_NEEDED) continue;
      if (std::strstr(names + entry->d_un.d_val, library) != nullptr) return true;
    }
    return false;
  }

  [[nodiscard]] const ElfW(Phdr) * segment(ElfW(Word) type) const {
    const auto found = std::ranges::find(segments_, type, &ElfW(Phdr)::p_type);
    return found == segments_.end() ? nullptr : &*found;
  }

  [[nodiscard]] std::uint64_t value(ElfW(Sxword) tag) const {
    const auto* dynamic = segment(PT_DYNAMIC);
    if (dynamic == nullptr) return 0;
    const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(bias_ + dynamic->p_vaddr);
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  }

  template <typename T>
  [[nodiscard]] const T* table(ElfW(Sxword) tag) const {
    // The loader has added the bias, unless the dynamic section is read-only.
    const std::uint64_t address = value(tag);
    if (address == 0) return nullptr;
    return reinterpret_cast<const T*>(address < bias_ ? address + bias_ : address);
  }

  void clear(void** slot) const {
    const std::uint64_t page_size = getauxval(AT_PAGESZ);
    const auto page_of = [&](std::uint64_t address) { return address / page_size * page_size; };
    const std::uint64_t page = page_of(reinterpret_cast<std::uint64_t>(slot));
    const auto* relro = segment(PT_GNU_RELRO);
    const bool read_only = relro != nullptr && page >= page_of(bias_ + relro->p_vaddr) &&
                           page < page_of(bias_ + relro->p_vaddr + relro->p_memsz);
    auto* start = reinterpret_cast<void*>(page);
    if (read_only && syscall(SYS_mprotect, start, page_size, PROT_READ | PROT_WRITE) != 0) return;
    *slot = nullptr;
    if (read_only) syscall(SYS_mprotect, start, page_size, PROT_READ);
  }

  std::uint64_t bias_;
  std::span<const ElfW(Phdr)> segments_;
};

}  // namespace

void undo_weak_probes(const void* address) {
  const ErrnoKeeper errno_keeper;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* wanted) {
        const Module module(*info);
        if (wanted == nullptr || module.holds(wanted)) module.undo_probes();
        return 0;
      },
      const_cast<void*>(address));
}

}  // namespace cutriage::injector::cuda
