#include "lib/stacks/python/exports.h"

#include <link.h>

#include <array>

namespace cutriage::stacks::python {
namespace {

// Corrupt memory can make any list endless.
constexpr unsigned longest_list = 4096;

template <typename Visit>
void visit_dynamic_section(const Memory& memory, std::uint64_t address, Visit visit) {
  for (unsigned i = 0; i < longest_list; ++i) {
    const auto entry = memory.value_at<Elf64_Dyn>(address + (i * sizeof(Elf64_Dyn)));
    if (!entry || entry->d_tag == DT_NULL) return;
    visit(entry->d_tag, entry->d_un.d_ptr);
  }
}

class SymbolTable {
 public:
  SymbolTable(const Memory& memory, const link_map& module)
      : memory_(&memory), bias_(module.l_addr) {
    const auto dynamic = reinterpret_cast<std::uint64_t>(module.l_ld);
    visit_dynamic_section(memory, dynamic, [&](std::int64_t tag, std::uint64_t value) {
      // The loader relocates these only where the section is writable.
      const std::uint64_t address = value < bias_ ? value + bias_ : value;
      if (tag == DT_SYMTAB) symbols_ = address;
      if (tag == DT_STRTAB) names_ = address;
      if (tag == DT_GNU_HASH) gnu_hash_ = address;
      if (tag == DT_HASH) old_hash_ = address;
    });
  }

  [[nodiscard]] Export find(std::string_view name) const {
    if (gnu_hash_ != 0) return find_by_gnu_hash(name);
    return old_hash_ != 0 ? find_by_old_hash(name) : Export{};
  }

 private:
  [[nodiscard]] std::uint32_t entry(std::uint64_t table, std::uint64_t index) const {
    return memory_->value_at<std::uint32_t>(table + (index * sizeof(std::uint32_t))).value_or(0);
  }

  [[nodiscard]] Export definition(std::uint64_t index, std::string_view name) const {
    const auto symbol = memory_->value_at<Elf64_Sym>(symbols_ + (index * sizeof(Elf64_Sym)));
    std::array<char, 64> text{};
    if (!symbol || symbol->st_shndx == SHN_UNDEF || name.size() >= text.size()) return {};
    const auto bytes = std::as_writable_bytes(std::span(text).first(name.size() + 1));
    if (!memory_->copy_out(names_ + symbol->st_name, bytes) || text[name.size()] != '\0' ||
        name != text.data()) {
      return {};
    }
    return {bias_ + symbol->st_value, symbol->st_size};
  }

  [[nodiscard]] Export find_by_gnu_hash(std::string_view name) const {
    std::uint32_t hash = 5381;
    for (const unsigned char letter : name) hash = (hash * 33) + letter;
    const std::uint64_t bucket_count = entry(gnu_hash_, 0);
    const std::uint64_t first_hashed = entry(gnu_hash_, 1);
    const std::uint64_t buckets = gnu_hash_ + 16 + (std::uint64_t{8} * entry(gnu_hash_, 2));
    const std::uint64_t first = bucket_count == 0 ? 0 : entry(buckets, hash % bucket_count);
    for (std::uint64_t index = first; first != 0 && index < first + longest_list; ++index) {
      const std::uint32_t link = entry(buckets, bucket_count + index - first_hashed);
      const Export found = (link | 1U) == (hash | 1U) ? definition(index, name) : Export{};
      const bool is_last = (link & 1U) != 0 || link == 0;
      if (found.address != 0 || is_last) return found;
    }
    return {};
  }

  [[nodiscard]] Export find_by_old_hash(std::string_view name) const {
    std::uint32_t hash = 0;
    for (const unsigned char letter : name) {
      hash = (hash << 4U) + letter;
      hash = (hash ^ ((hash >> 24U) & 0xf0U)) & 0x0fffffffU;
    }
    const std::uint64_t bucket_count = entry(old_hash_, 0);
    std::uint64_t index = bucket_count == 0 ? 0 : entry(old_hash_, 2 + (hash % bucket_count));
    for (unsigned step = 0; index != 0 && step < longest_list; ++step) {
      if (const Export found = definition(index, name); found.address != 0) return found;
      index = entry(old_hash_, 2 + bucket_count + index);
    }
    return {};
  }

  const Memory* memory_;
  std::uint64_t bias_;
  std::uint64_t symbols_ = 0;
  std::uint64_t names_ = 0;
  std::uint64_t gnu_hash_ = 0;
  std::uint64_t old_hash_ = 0;
};

}  // namespace

std::uint64_t first_link_map(const Memory& memory, std::uint64_t program_headers,
                             std::uint64_t count) {
  std::uint64_t bias = 0;
  std::uint64_t debug = 0;
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto segment = memory.value_at<Elf64_Phdr>(program_headers + (i * sizeof(Elf64_Phdr)));
    if (!segment) return 0;
    if (segment->p_type == PT_PHDR) bias = program_headers - segment->p_vaddr;
    if (segment->p_type != PT_DYNAMIC) continue;
    visit_dynamic_section(memory, bias + segment->p_vaddr,
                          [&](std::int64_t tag, std::uint64_t value) {
                            if (tag == DT_DEBUG) debug = value;
                          });
  }
  return debug == 0 ? 0 : memory.word_at(debug + offsetof(r_debug, r_map)).value_or(0);
}

Export find_export(const Memory& memory, std::uint64_t link_map, std::string_view name) {
  for (unsigned i = 0; link_map != 0 && i < longest_list; ++i) {
    const auto module = memory.value_at<struct link_map>(link_map);
    if (!module) break;
    const Export found = SymbolTable(memory, *module).find(name);
    if (found.address != 0) return found;
    link_map = reinterpret_cast<std::uint64_t>(module->l_next);
  }
  return {};
}

}  // namespace cutriage::stacks::python
