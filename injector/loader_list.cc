#include "injector/loader_list.h"

#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <span>

#include "injector/system_calls.h"

namespace cutriage::injector {
namespace {

using recording::layout::Module;

constexpr unsigned most_modules = 1U << 16U;

// New modules join the list at its end, so the last two entries show whether any was loaded.
struct Watched {
  std::atomic<std::uint64_t> node;
  std::atomic<std::uint64_t> identity;
};
constinit std::array<Watched, 2> watched{};
constinit std::atomic<std::uint64_t> digest_at_last_pass = 0;

std::uint64_t digest_of(std::uint64_t node, std::uint64_t identity) {
  std::array<std::uint64_t, (sizeof(link_map) / 8) + 1> words{};
  const auto bytes = std::as_writable_bytes(std::span(words));
  copy_own_memory(node, bytes.first(sizeof(link_map)));
  copy_own_memory(identity, bytes.last(8));
  std::uint64_t digest = node;
  for (const std::uint64_t word : words)
    digest = std::rotl(digest ^ word, 29) * 0x9e37'79b9'7f4a'7c15;
  return digest;
}

std::uint64_t digest_of_end() {
  return digest_of(watched[0].node, watched[0].identity) +
         digest_of(watched[1].node, watched[1].identity);
}

// glibc's link_map goes on beyond its public members. Its l_phdr, l_entry and l_phnum are
// recognized in the program's own entry, where their values are known.
struct SegmentList {
  std::uint64_t address;
  std::uint64_t entry_point;
  std::uint16_t count;
};

std::uint64_t segment_list_offset(MemoryWindow& memory) {
  static constinit std::atomic<std::uint64_t> found = 0;
  const auto program = reinterpret_cast<std::uint64_t>(_r_debug.r_map);
  for (std::uint64_t offset = sizeof(link_map); found == 0 && offset < 2048; offset += 8) {
    const auto list = memory.read<SegmentList>(program + offset);
    if (list && list->address == getauxval(AT_PHDR) && list->count == getauxval(AT_PHNUM)) {
      found = offset;
    }
  }
  return found;
}

std::optional<SegmentList> segments_of(MemoryWindow& memory, std::uint64_t node,
                                       const link_map& entry) {
  if (const std::uint64_t offset = segment_list_offset(memory))
    return memory.read<SegmentList>(node + offset);
  if (entry.l_prev == nullptr) {
    return SegmentList{getauxval(AT_PHDR), 0, static_cast<std::uint16_t>(getauxval(AT_PHNUM))};
  }
  const auto header = memory.read<Elf64_Ehdr>(entry.l_addr);
  if (!header) return std::nullopt;
  return SegmentList{entry.l_addr + header->e_phoff, 0, header->e_phnum};
}

// Returns the build id's address, or 0.
std::uint64_t read_build_id(MemoryWindow& memory, const Elf64_Phdr& notes, Module& module) {
  const std::uint64_t alignment = notes.p_align == 8 ? 8 : 4;
  const auto aligned = [&](std::uint64_t address) {
    return (address + alignment - 1) & -alignment;
  };
  std::uint64_t at = module.bias + notes.p_vaddr;
  const std::uint64_t end = at + std::min<std::uint64_t>(notes.p_memsz, 1U << 16U);
  while (at < end) {
    const auto note = memory.read<Elf64_Nhdr>(at);
    if (!note) break;
    const std::uint64_t content = aligned(at + sizeof(*note) + note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
        memory.read<std::array<char, 4>>(at + sizeof(*note)) == std::to_array("GNU")) {
      module.build_id_size = std::min<std::size_t>(note->n_descsz, module.build_id.size());
      const auto id = std::span(module.build_id).first(module.build_id_size);
      return memory.read(content, std::as_writable_bytes(id)) ? content : 0;
    }
    at = aligned(content + note->n_descsz);
  }
  return 0;
}

// Nothing for a module that is being unloaded.
std::optional<LoadedModule> describe(MemoryWindow& memory, std::uint64_t node,
                                     const link_map& entry, std::uint64_t& identity) {
  const std::optional<SegmentList> segments = segments_of(memory, node, entry);
  if (!segments) return std::nullopt;
  LoadedModule loaded{.module = {.bias = entry.l_addr},
                      .name_address = reinterpret_cast<std::uint64_t>(entry.l_name),
                      .is_program = entry.l_prev == nullptr};
  Module& module = loaded.module;
  const bool is_loader = !loaded.is_program && module.bias == getauxval(AT_BASE);
  bool fits_entry = false;
  for (std::uint64_t i = 0; i < segments->count; ++i) {
    const auto segment = memory.read<Elf64_Phdr>(segments->address + (i * sizeof(Elf64_Phdr)));
    if (!segment) return std::nullopt;
    const std::uint64_t start = module.bias + segment->p_vaddr;
    if (segment->p_type == PT_DYNAMIC)
      fits_entry = start == reinterpret_cast<std::uint64_t>(entry.l_ld);
    if (segment->p_type == PT_GNU_EH_FRAME) module.unwind_index = start;
    if (segment->p_type == PT_NOTE && identity == 0)
      identity = read_build_id(memory, *segment, module);
    if (segment->p_type != PT_LOAD) continue;
    // Linux leaves the gap before the loader's data unmapped. An old loader's is 2 MiB, and
    // other libraries land in it.
    if ((segment->p_flags & PF_W) != 0 && module.end != 0 && is_loader) continue;
    if (module.end == 0) {
      module.start = start;
      loaded.first_mapping_size = segment->p_filesz;
    }
    module.end = start + segment->p_memsz;
  }
  if (identity == 0) identity = module.start + offsetof(Elf64_Ehdr, e_shoff);
  return fits_entry && module.start < module.end ? std::optional(loaded) : std::nullopt;
}

}  // namespace

bool MemoryWindow::read(std::uint64_t address, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const std::size_t offset = address % bytes_.size();
    if (start_ != address - offset) {
      start_ = 1;
      if (!copy_own_memory(address - offset, bytes_)) return false;
      start_ = address - offset;
    }
    const std::size_t size = std::min(bytes.size(), bytes_.size() - offset);
    std::memcpy(bytes.data(), &bytes_[offset], size);
    bytes = bytes.subspan(size);
    address += size;
  }
  return true;
}

LoaderList::LoaderList() : node_(reinterpret_cast<std::uint64_t>(_r_debug.r_map)) {}

std::optional<LoadedModule> LoaderList::next() {
  while (node_ != 0) {
    const auto entry = memory_.read<link_map>(node_);
    broke_off_ = !entry || reinterpret_cast<std::uint64_t>(entry->l_prev) != last_.node ||
                 ++count_ > most_modules;
    if (broke_off_) break;
    before_last_ = last_;
    last_ = {node_};
    node_ = reinterpret_cast<std::uint64_t>(entry->l_next);
    if (auto loaded = describe(memory_, last_.node, *entry, last_.identity)) return loaded;
  }
  return std::nullopt;
}

std::string_view LoaderList::name_of(const LoadedModule& loaded, std::span<char> buffer) {
  std::size_t size = 0;
  for (; size < buffer.size(); ++size) {
    buffer[size] = memory_.read<char>(loaded.name_address + size).value_or('\0');
    if (buffer[size] == '\0') break;
  }
  return {buffer.data(), size};
}

bool LoaderList::finish() {
  digest_at_last_pass = 0;
  if (broke_off_) return false;
  watched[0].node = last_.node;
  watched[0].identity = last_.identity;
  watched[1].node = before_last_.node;
  watched[1].identity = before_last_.identity;
  // In this order, so that a module that came during the pass is noticed the next time.
  const std::uint64_t digest = digest_of_end();
  const auto last = MemoryWindow().read<link_map>(last_.node);
  if (last && last->l_next == nullptr) digest_at_last_pass = digest;
  return true;
}

bool loader_list_has_changed() {
  const std::uint64_t digest = digest_at_last_pass;
  return digest == 0 || digest != digest_of_end();
}

}  // namespace cutriage::injector
