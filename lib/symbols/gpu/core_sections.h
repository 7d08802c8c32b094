// The sections of a GPU core dump, read piece by piece. A dump has several for each thread, so it
// may have a million, besides all of the GPU's memory. Nothing in it is trusted.
#pragma once

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

namespace cutriage::symbols {

// EM_CUDA, which the elf.h of an old glibc lacks.
inline constexpr unsigned cuda_machine = 190;

// Every function throws, naming the dump, if it is damaged or past a limit.
class CoreSections {
 public:
  struct Section : Elf64_Shdr {
    std::uint32_t index = 0;
  };

  CoreSections(int fd, std::string name);

  // In the order of the file, until `visit` returns false.
  void for_each(std::uint32_t type, const std::function<bool(const Section&)>& visit);
  Section parent_of(const Section& child, std::uint32_t type);
  void require_in_file(const Section& section) const;

  // What an older driver's rows lack reads as zero.
  template <typename Row>
  std::vector<Row> rows_of(const Section& table) {
    const std::string bytes = read_table(table);
    std::vector<Row> rows(bytes.empty() ? 0 : bytes.size() / table.sh_entsize);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::memcpy(&rows[i], bytes.data() + (i * table.sh_entsize),
                  std::min<std::size_t>(sizeof(Row), table.sh_entsize));
    }
    return rows;
  }

  // The row that `child` belongs to.
  template <typename Row>
  Row row_above(const Section& child, std::uint32_t type) {
    const std::vector<Row> rows = rows_of<Row>(parent_of(child, type));
    if (child.sh_info >= rows.size()) refuse("a table belongs to a row that does not exist");
    return rows[child.sh_info];
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const;
  void read(std::uint64_t offset, void* into, std::size_t size);
  std::string read_table(const Section& table);

  int fd_;
  std::string name_;
  std::uint64_t file_size_ = 0;
  std::uint64_t headers_at_ = 0;
  std::uint64_t count_ = 0;
  std::uint64_t tables_read_ = 0;
  std::uint64_t table_bytes_read_ = 0;
};

}  // namespace cutriage::symbols
