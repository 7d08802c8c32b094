#include "injector/modules.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <atomic>
#include <cstring>
#include <span>

#include "injector/fixed_text.h"
#include "injector/system_calls.h"
#include "recording/process_writer.h"

namespace cutriage::injector {
namespace {

using recording::layout::Module;
using recording::layout::ModuleTable;
using Segments = std::span<const ElfW(Phdr)>;

constinit std::atomic<bool> looking = false;
constinit std::uint64_t changes_at_last_look = 0;

std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

void read_build_id(const ElfW(Phdr) & notes, Module& module) {
  const std::uint64_t alignment = notes.p_align == 8 ? 8 : 4;
  std::uint64_t at = module.bias + notes.p_vaddr;
  const std::uint64_t end = at + notes.p_memsz;
  while (at + sizeof(ElfW(Nhdr)) <= end && is_readable(at)) {
    const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(at);
    const std::uint64_t content = round_up(at + sizeof(*note) + note->n_namesz, alignment);
    at = round_up(content + note->n_descsz, alignment);
    if (content + note->n_descsz <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
        std::memcmp(note + 1, "GNU", 4) == 0) {
      module.build_id_size = std::min<std::size_t>(note->n_descsz, module.build_id.size());
      std::memcpy(module.build_id.data(), reinterpret_cast<const void*>(content),
                  module.build_id_size);
    }
  }
}

// The kernel's name for the file is absolute, and ends in " (deleted)" if it has been replaced.
std::string_view mapped_path(const Module& module, const ElfW(Phdr) & first_segment) {
  static constinit std::array<char, 4096> buffer{};
  const std::uint64_t page = getauxval(AT_PAGESZ);
  FixedText<80> link;
  link << "/proc/self/map_files/" << Hex{module.start / page * page} << "-"
       << Hex{round_up(module.start + first_segment.p_filesz, page)};
  const std::string_view path = read_link(link.c_str(), buffer);
  if (!path.empty() || first_segment.p_vaddr + module.bias > getauxval(AT_PHDR) ||
      getauxval(AT_PHDR) >= module.end) {
    return path;
  }
  return read_link("/proc/self/exe", buffer);
}

void note_module(ModuleTable& table, std::string_view name, std::uint64_t bias, Segments segments) {
  Module module{.bias = bias};
  const ElfW(Phdr)* first_segment = nullptr;
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type == PT_NOTE) read_build_id(segment, module);
    if (segment.p_type != PT_LOAD) continue;
    if (first_segment == nullptr) first_segment = &segment;
    module.end = bias + segment.p_vaddr + segment.p_memsz;
  }
  if (first_segment == nullptr) return;
  module.start = bias + first_segment->p_vaddr;
  if (recording::keep_module(table, module)) return;

  // The loader's name is the one that people know, such as libcuda.so.1, so it is kept if it will
  // do.
  static constinit Path path;
  path.clear();
  if (!name.starts_with('/') || module.build_id_size == 0) {
    path << mapped_path(module, *first_segment);
  }
  if (path.empty()) path << name;
  struct stat file{};
  if (module.build_id_size == 0 && stat(path.c_str(), &file) == 0) {
    module.modified_ns = (file.st_mtim.tv_sec * second) + file.st_mtim.tv_nsec;
  }
  recording::add_module(table, module, path.view());
}

struct Look {
  ModuleTable* table;
  bool begun = false;
};

int visit_module(dl_phdr_info* info, std::size_t /*size*/, void* argument) {
  Look& look = *static_cast<Look*>(argument);
  if (!look.begun) {
    // The loader's lock keeps out other healthy threads; `looking` is for a crashing one.
    const std::uint64_t changes = info->dlpi_adds + info->dlpi_subs;
    if (changes == changes_at_last_look && look.table->count != 0) return 1;
    if (looking.exchange(true)) return 1;
    changes_at_last_look = changes;
    look.begun = true;
    recording::begin_module_look(*look.table);
  }
  note_module(*look.table, info->dlpi_name, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum});
  return 0;
}

Segments segments_of(const link_map& object) {
  if (object.l_prev == nullptr && object.l_addr == 0) {
    return {reinterpret_cast<const ElfW(Phdr)*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
  }
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(object.l_addr);
  if (!is_readable(object.l_addr) || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return {};
  return {reinterpret_cast<const ElfW(Phdr)*>(object.l_addr + header->e_phoff), header->e_phnum};
}

}  // namespace

std::uint32_t record_modules(ModuleTable& table) {
  Look look{&table};
  dl_iterate_phdr(visit_module, &look);
  if (look.begun) looking = false;
  return table.generation;
}

std::uint32_t record_modules_at_crash(ModuleTable& table) {
  wait_until(100 * millisecond, [] { return !looking.exchange(true); });
  recording::begin_module_look(table);
  for (const link_map* object = _r_debug.r_map; object != nullptr; object = object->l_next) {
    note_module(table, object->l_name, object->l_addr, segments_of(*object));
  }
  looking = false;
  return table.generation;
}

void forget_module_look() { looking = false; }

}  // namespace cutriage::injector
