#include "lib/symbols/gpu/cubin.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <ranges>
#include <span>

#include "lib/symbols/demangle.h"
#include "lib/text/strings.h"

namespace cutriage::symbols {
namespace {

constexpr unsigned kernel_flag = 0x10;  // STO_CUDA_ENTRY, as cuobjdump -elf calls it
constexpr std::size_t longest_symbol = 16384;
constexpr std::size_t most_cubin_sections = 1'000'000;
// libdw needs about 40 times this much memory.
constexpr std::uint64_t largest_line_table = 32U << 20U;
constexpr std::size_t deepest_inlining = 64;

// A kernel's copy of a device function is called $kernel$function.
std::string device_name(const char* symbol) {
  if (symbol == nullptr) return "";
  std::string name(symbol, strnlen(symbol, longest_symbol));
  if (name.starts_with('$')) name.erase(0, name.rfind('$') + 1);
  return demangle_symbol(name);
}

// libelf allocates for every section at once.
bool has_sane_header(std::span<const char> image) {
  Elf64_Ehdr header{};
  Elf64_Shdr first{};
  if (image.size() < sizeof(header) + sizeof(first)) return false;
  std::memcpy(&header, image.data(), sizeof(header));
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
      header.e_shoff > image.size() - sizeof(first)) {
    return false;
  }
  std::memcpy(&first, &image[header.e_shoff], sizeof(first));
  return header.e_shnum != 0 || first.sh_size <= most_cubin_sections;
}

// NVIDIA's compilers compress no section, and libdw would unpack any size.
bool has_modest_lines(Elf* elf) {
  std::size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) return false;
    const char* text = elf_strptr(elf, names, header.sh_name);
    const std::string_view name = text != nullptr ? std::string_view(text, strnlen(text, 32)) : "";
    if ((header.sh_flags & SHF_COMPRESSED) != 0 || name.starts_with(".zdebug") ||
        (contains(name, "debug_line") && header.sh_size > largest_line_table)) {
      return false;
    }
  }
  return true;
}

std::uint64_t address_of_row(Dwarf_Lines* table, std::size_t row) {
  Dwarf_Addr address = 0;
  dwarf_lineaddr(dwarf_onesrcline(table, row), &address);
  return address;
}

bool ends_sequence(Dwarf_Lines* table, std::size_t row) {
  bool ends = false;
  dwarf_lineendsequence(dwarf_onesrcline(table, row), &ends);
  return ends;
}

// The number of rows at the table's start that pass the test.
template <typename Test>
std::size_t rows_while(std::size_t count, Test test) {
  const auto rows = std::views::iota(std::size_t{0}, count);
  return std::ranges::partition_point(rows, test) - rows.begin();
}

// An inlined row names the row of its call by a number. ptxas counts from the start of the
// sequence, of which each kernel has its own. libdw counts from the start of the table, and so
// gives a row of another kernel, from which we get the number back.
std::optional<std::size_t> row_of_call(Dwarf_Lines* table, std::size_t count, std::size_t row,
                                       std::size_t sequence) {
  Dwarf_Line* const wrong = dwarf_linecontext(table, dwarf_onesrcline(table, row));
  if (wrong == nullptr) return std::nullopt;
  const std::size_t call = sequence + rows_while(count, [&](std::size_t each) {
                             return std::less()(dwarf_onesrcline(table, each), wrong);
                           });
  return call < row ? std::optional(call) : std::nullopt;
}

std::vector<SourceFrame> inline_chain(Dwarf* dwarf, Dwarf_Lines* table, std::size_t count,
                                      std::uint64_t address) {
  // Of the rows at one address, the last is the deepest.
  const std::size_t after =
      rows_while(count, [&](std::size_t row) { return address_of_row(table, row) <= address; });
  if (after == 0 || after == count || ends_sequence(table, after - 1)) return {};
  std::size_t sequence = after - 1;
  while (sequence > 0 && !ends_sequence(table, sequence - 1)) --sequence;

  std::vector<SourceFrame> chain;
  for (std::optional row = after - 1; row && chain.size() < deepest_inlining;) {
    Dwarf_Line* line = dwarf_onesrcline(table, *row);
    SourceFrame& frame = chain.emplace_back();
    if (const char* file = dwarf_linesrc(line, nullptr, nullptr)) frame.file = file;
    dwarf_lineno(line, &frame.line);
    frame.line = std::max(frame.line, 0);
    row = row_of_call(table, count, *row, sequence);
    if (row) frame.function = device_name(dwarf_linefunctionname(dwarf, line));
  }
  return chain;
}

}  // namespace

Cubin::Cubin(int fd, std::uint64_t offset, std::uint64_t size) : elf_(nullptr, elf_end) {
  const std::uint64_t lead = offset % sysconf(_SC_PAGESIZE);
  // libelf may write to its image.
  void* start = mmap(nullptr, lead + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd,
                     static_cast<off_t>(offset - lead));
  if (start == MAP_FAILED) return;
  mapping_ = {start, [length = lead + size](void* mapped) { munmap(mapped, length); }};
  const std::span image(static_cast<char*>(start) + lead, size);
  elf_version(EV_CURRENT);
  if (has_sane_header(image)) elf_.reset(elf_memory(image.data(), image.size()));
}

std::optional<Cubin::Functions> Cubin::functions_at(std::uint64_t address,
                                                    std::uint64_t& budget) const {
  std::optional<GElf_Sym> innermost;
  std::optional<GElf_Sym> kernel;
  GElf_Shdr header{};
  Elf_Scn* section = nullptr;
  std::size_t sections = 0;
  if (!elf_ || elf_getshdrnum(elf_.get(), &sections) != 0) return std::nullopt;
  budget -= std::min<std::uint64_t>(budget, sections);
  do {
    section = elf_nextscn(elf_.get(), section);
  } while (gelf_getshdr(section, &header) != nullptr && header.sh_type != SHT_SYMTAB);
  if (section == nullptr || header.sh_size / sizeof(Elf64_Sym) > budget) return std::nullopt;
  budget -= header.sh_size / sizeof(Elf64_Sym);

  Elf_Data* symbols = elf_getdata(section, nullptr);
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(symbols, i, &symbol) != nullptr; ++i) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || address < symbol.st_value ||
        address - symbol.st_value >= symbol.st_size) {
      continue;
    }
    if (!innermost || symbol.st_value > innermost->st_value) innermost = symbol;
    if ((symbol.st_other & kernel_flag) != 0) kernel = symbol;
  }
  if (!innermost) return std::nullopt;
  const auto named = [&](const GElf_Sym& each) {
    return Function{device_name(elf_strptr(elf_.get(), header.sh_link, each.st_name)),
                    each.st_value};
  };
  return Functions{named(*innermost), kernel ? std::optional(named(*kernel)) : std::nullopt};
}

// With -lineinfo there is no .debug_info, so no compilation unit leads to the tables.
std::vector<std::vector<SourceFrame>> Cubin::lines_at(
    const std::vector<std::uint64_t>& addresses) const {
  std::vector<std::vector<SourceFrame>> chains(addresses.size());
  if (!elf_ || !has_modest_lines(elf_.get())) return chains;
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
      dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr), dwarf_end);
  Dwarf_CU* unit = nullptr;
  Dwarf_Lines* table = nullptr;
  std::size_t count = 0;
  for (Dwarf_Off at = 0, next = 0;
       dwarf_next_lines(dwarf.get(), at, &next, &unit, nullptr, nullptr, &table, &count) == 0 &&
       next > at;
       at = next) {
    for (std::size_t i = 0; i < addresses.size(); ++i) {
      if (chains[i].empty()) chains[i] = inline_chain(dwarf.get(), table, count, addresses[i]);
    }
  }
  return chains;
}

}  // namespace cutriage::symbols
