// The code of a kernel, as a GPU core dump holds it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "driver/modules.h"

namespace cudasim {

struct LoadedCubin {
  std::string image;  // relocated
  unsigned capability = 0;
  std::uint64_t entry = 0;  // of the kernel
  std::string code;         // its instructions
};

// The size of a cubin that lies in `bytes`, from their start. 0 if none does.
std::size_t cubin_size(std::string_view bytes);

// The kernel's own cubin, if it came as one or in a fat binary that is not compressed. Otherwise
// one that has only its name.
LoadedCubin load_cubin(const Kernel& kernel);

// An ELF file with those sections after the null one, and then its string table.
struct ElfSection {
  std::string name;
  std::uint32_t type = 0;
  std::string bytes;
  std::uint32_t link = 0;
  std::uint32_t info = 0;
  std::uint64_t row_size = 0;
  std::uint64_t flags = 0;
};
std::string elf_file(unsigned type, std::vector<ElfSection> sections);

template <typename... Values>
std::string bytes_of(const Values&... values) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
  return bytes;
}

}  // namespace cudasim
