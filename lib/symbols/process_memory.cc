#include "lib/symbols/process_memory.h"

#include <elfutils/libdwfl.h>

#include <algorithm>
#include <cstring>

namespace cutriage::symbols {
namespace {

Elf* elf_at(ModuleFiles& files, std::uint64_t address) {
  Dwfl_Module* module = files.open_at(address);
  Dwarf_Addr bias = 0;
  return module != nullptr ? dwfl_module_getelf(module, &bias) : nullptr;
}

}  // namespace

std::optional<std::uint64_t> ProcessMemory::word_at(std::uint64_t address) const {
  if (const auto word = copied_->word_at(address)) return word;
  Elf* elf = elf_at(*files_, address);
  std::size_t size = 0;
  const char* file = elf != nullptr ? elf_rawfile(elf, &size) : nullptr;
  GElf_Phdr segment;
  for (int i = 0; file != nullptr && gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    const std::uint64_t into = address - files_->module_at(address)->bias - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0 || into >= segment.p_filesz ||
        segment.p_offset >= size || into >= size - segment.p_offset) {
      continue;
    }
    std::uint64_t word = 0;
    const std::uint64_t offset = segment.p_offset + into;
    std::memcpy(&word, file + offset, std::min(sizeof(word), size - offset));
    return word;
  }
  return std::nullopt;
}

stacks::CodeModule ProcessMemory::module_at(std::uint64_t address) const {
  const Module* module = files_->module_at(address);
  if (module == nullptr) return {};
  Elf* elf = elf_at(*files_, address);
  GElf_Phdr segment;
  for (int i = 0; elf != nullptr && gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_GNU_EH_FRAME) return {module->start, module->bias + segment.p_vaddr};
  }
  return {module->start};
}

}  // namespace cutriage::symbols
