#include "lib/symbols/gpu/core_sections.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <stdexcept>
#include <utility>

namespace cutriage::symbols {
namespace {

// Each is many times what a full GPU needs: one with 148 SMs has 9,472 warps of 32 threads.
constexpr std::uint64_t most_core_sections = 16'000'000;
constexpr std::uint64_t most_tables = 1'000'000;
constexpr std::uint64_t largest_table = 4U << 20U;
constexpr std::uint64_t most_table_bytes = 512U << 20U;
constexpr std::uint64_t shortest_row = 8;
constexpr std::uint64_t headers_at_once = 4096;
constexpr std::string_view cut_short = "it is cut short";

}  // namespace

CoreSections::CoreSections(int fd, std::string name) : fd_(fd), name_(std::move(name)) {
  struct stat file{};
  if (fstat(fd, &file) == 0) file_size_ = file.st_size;
  Elf64_Ehdr header{};
  read(0, &header, sizeof(header));
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != cuda_machine ||
      header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_shentsize != sizeof(Elf64_Shdr)) {
    refuse("its header is damaged");
  }
  if (header.e_shoff == 0) refuse(cut_short);
  headers_at_ = header.e_shoff;
  Elf64_Shdr first{};
  read(headers_at_, &first, sizeof(first));
  count_ = header.e_shnum != 0 ? header.e_shnum : first.sh_size;
  if (count_ > (file_size_ - headers_at_) / sizeof(Elf64_Shdr)) refuse(cut_short);
  if (count_ > most_core_sections) refuse("it has more than 16 million sections");
}

void CoreSections::refuse(std::string_view why) const {
  throw std::runtime_error(fmt::format("cannot read the GPU core dump {}: {}", name_, why));
}

void CoreSections::read(std::uint64_t offset, void* into, std::size_t size) {
  if (offset > file_size_ || size > file_size_ - offset) refuse(cut_short);
  const ssize_t got = pread(fd_, into, size, static_cast<off_t>(offset));
  if (std::cmp_not_equal(got, size)) refuse(got < 0 ? std::strerror(errno) : cut_short);
}

void CoreSections::require_in_file(const Section& section) const {
  if (section.sh_offset > file_size_ || section.sh_size > file_size_ - section.sh_offset)
    refuse(cut_short);
}

void CoreSections::for_each(std::uint32_t type, const std::function<bool(const Section&)>& visit) {
  std::vector<Elf64_Shdr> headers;
  for (std::uint32_t index = 0; index < count_;) {
    headers.resize(std::min(headers_at_once, count_ - index));
    read(headers_at_ + (index * sizeof(Elf64_Shdr)), headers.data(),
         headers.size() * sizeof(Elf64_Shdr));
    for (const Elf64_Shdr& header : headers) {
      if (header.sh_type == type && !visit({header, index})) return;
      ++index;
    }
  }
}

CoreSections::Section CoreSections::parent_of(const Section& child, std::uint32_t type) {
  Elf64_Shdr parent{};
  if (child.sh_link < count_)
    read(headers_at_ + (child.sh_link * sizeof(parent)), &parent, sizeof(parent));
  if (parent.sh_type != type) refuse("its tables are not linked as they should be");
  return {parent, child.sh_link};
}

std::string CoreSections::read_table(const Section& table) {
  require_in_file(table);
  if (table.sh_size != 0 && table.sh_entsize < shortest_row) refuse("a table's rows are too short");
  table_bytes_read_ += table.sh_size;
  if (table.sh_size > largest_table || table_bytes_read_ > most_table_bytes ||
      ++tables_read_ > most_tables) {
    refuse("its tables are larger than any GPU's");
  }
  std::string bytes(table.sh_size, '\0');
  read(table.sh_offset, bytes.data(), bytes.size());
  return bytes;
}

}  // namespace cutriage::symbols
