#include "driver/cubin.h"

#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <span>

#include "machine.h"

namespace cudasim {
namespace {

constexpr std::uint64_t code_address = 0x7f0000000000;
constexpr unsigned cuda_machine = 190;  // EM_CUDA, which an old elf.h lacks
constexpr unsigned cuda_abi = 0x33;
constexpr unsigned kernel_flag = 0x10;
constexpr unsigned address_relocation = 2;

template <typename Object>
Object object_at(std::string_view bytes, std::size_t offset) {
  Object object{};
  bytes.substr(std::min(offset, bytes.size()))
      .copy(reinterpret_cast<char*>(&object), sizeof(object));
  return object;
}

template <typename Object>
std::span<Object> objects_at(std::string& image, std::size_t offset, std::size_t size) {
  return {reinterpret_cast<Object*>(&image[offset]), size / sizeof(Object)};
}

std::span<Elf64_Shdr> sections_of(std::string& image) {
  const auto header = object_at<Elf64_Ehdr>(image, 0);
  return objects_at<Elf64_Shdr>(image, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
}

// nvcc puts the fat binaries into a section of the file that also holds their kernels' names.
std::string fat_binaries_beside(const char* name) {
  Dl_info place{};
  if (name == nullptr || dladdr(name, &place) == 0) return "";
  const bool is_library = std::strstr(place.dli_fname, ".so") != nullptr;
  std::ifstream file(is_library ? place.dli_fname : "/proc/self/exe", std::ios::binary);
  const auto read = [&](std::size_t offset, std::size_t size) {
    std::string bytes(size, '\0');
    file.seekg(static_cast<std::streamoff>(offset))
        .read(bytes.data(), static_cast<std::streamsize>(size));
    return bytes;
  };
  const auto header = object_at<Elf64_Ehdr>(read(0, sizeof(Elf64_Ehdr)), 0);
  std::string headers = read(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto sections = objects_at<Elf64_Shdr>(headers, 0, headers.size());
  constexpr std::string_view wanted = ".nv_fatbin";
  constexpr std::size_t largest = 64U << 20U;  // those of frameworks are larger, and compressed
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_size <= largest &&
        read(sections[header.e_shstrndx].sh_offset + section.sh_name, wanted.size()) == wanted)
      return read(section.sh_offset, section.sh_size);
  }
  return "";
}

std::string registered_cubin(const Kernel& kernel) {
  const std::string all = fat_binaries_beside(kernel.registered_name);
  for (std::size_t at = 0; (at = all.find(ELFMAG, at)) != std::string::npos; ++at) {
    std::string image = all.substr(at, cubin_size(std::string_view(all).substr(at)));
    if (image.find(".text." + kernel.name + '\0') != std::string::npos) return image;
  }
  return "";
}

std::string cubin_with_only(const std::string& name) {
  const std::string code(256, '\0');
  const Elf64_Sym symbol{1, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), kernel_flag, 1, 0, code.size()};
  return elf_file(ET_EXEC,
                  {{".text." + name, SHT_PROGBITS, code, 0, 0, 0, SHF_ALLOC | SHF_EXECINSTR},
                   {".symtab", SHT_SYMTAB, bytes_of(Elf64_Sym{}, symbol), 3, 1, sizeof(symbol)},
                   {".strtab", SHT_STRTAB, '\0' + name + '\0'}});
}

void apply_relocations(std::string& image, const Elf64_Shdr& table) {
  const auto sections = sections_of(image);
  const Elf64_Shdr& names = sections[table.sh_link];
  const auto symbols = objects_at<Elf64_Sym>(image, names.sh_offset, names.sh_size);
  for (std::size_t at = 0; at < table.sh_size; at += table.sh_entsize) {
    const auto entry = object_at<Elf64_Rela>(image, table.sh_offset + at);
    if (ELF64_R_TYPE(entry.r_info) != address_relocation) continue;
    const std::size_t place = sections[table.sh_info].sh_offset + entry.r_offset;
    const std::uint64_t address =
        symbols[ELF64_R_SYM(entry.r_info)].st_value +
        (table.sh_type == SHT_RELA ? entry.r_addend : object_at<std::uint64_t>(image, place));
    std::memcpy(&image[place], &address, sizeof(address));
  }
}

}  // namespace

std::size_t cubin_size(std::string_view bytes) {
  const auto header = object_at<Elf64_Ehdr>(bytes, 0);
  if (header.e_machine != cuda_machine || header.e_shentsize != sizeof(Elf64_Shdr)) return 0;
  const std::size_t size = std::max(header.e_shoff + (header.e_shnum * sizeof(Elf64_Shdr)),
                                    header.e_phoff + (header.e_phnum * sizeof(Elf64_Phdr)));
  return size <= bytes.size() ? size : 0;
}

LoadedCubin load_cubin(const Kernel& kernel) {
  LoadedCubin cubin{kernel.cubin != nullptr ? *kernel.cubin : registered_cubin(kernel)};
  std::string& image = cubin.image;
  if (image.empty()) image = cubin_with_only(kernel.name);
  const auto header = object_at<Elf64_Ehdr>(image, 0);
  cubin.capability = (header.e_flags >> (header.e_ident[EI_OSABI] == cuda_abi ? 0U : 8U)) & 0xffU;

  const auto sections = sections_of(image);
  for (Elf64_Shdr& section : sections) {
    if ((section.sh_flags & SHF_EXECINSTR) != 0) section.sh_addr = code_address + section.sh_offset;
  }
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type != SHT_SYMTAB) continue;
    for (Elf64_Sym& symbol : objects_at<Elf64_Sym>(image, table.sh_offset, table.sh_size)) {
      if (symbol.st_shndx >= sections.size()) continue;
      const Elf64_Shdr& home = sections[symbol.st_shndx];
      symbol.st_value += home.sh_addr;
      if (kernel.name != &image[sections[table.sh_link].sh_offset + symbol.st_name]) continue;
      cubin.entry = symbol.st_value;
      cubin.code = image.substr(home.sh_offset, home.sh_size);
    }
  }
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type == SHT_REL || table.sh_type == SHT_RELA) apply_relocations(image, table);
  }
  return cubin;
}

std::string elf_file(unsigned type, std::vector<ElfSection> sections) {
  sections.insert(sections.begin(), ElfSection{});
  sections.push_back({".shstrtab", SHT_STRTAB});
  std::string body(sizeof(Elf64_Ehdr), '\0');
  std::string headers;
  std::string& names = sections.back().bytes;
  for (const ElfSection& section : sections) {
    const auto name = static_cast<Elf64_Word>(names.size());
    names += section.name + '\0';
    headers += bytes_of(section.type == SHT_NULL
                            ? Elf64_Shdr{}
                            : Elf64_Shdr{name, section.type, section.flags, 0, body.size(),
                                         section.bytes.size(), section.link, section.info, 1,
                                         section.row_size});
    body += section.bytes;
    body.resize((body.size() + 15) / 16 * 16);
  }
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT, cuda_abi, 7},
      .e_type = static_cast<Elf64_Half>(type),
      .e_machine = cuda_machine,
      .e_version = EV_CURRENT,
      .e_shoff = body.size(),
      .e_flags = type == ET_CORE ? 0U : gpu_capability(),
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<Elf64_Half>(sections.size()),
      .e_shstrndx = static_cast<Elf64_Half>(sections.size() - 1)};
  return body.replace(0, sizeof(header), bytes_of(header)) + headers;
}

}  // namespace cudasim
