#include "lib/symbols/core_modules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gelf.h>
#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <span>

#include "lib/stacks/python/exports.h"
#include "lib/text/strings.h"

namespace cutriage::symbols {
namespace {

constexpr std::size_t smallest_page = 4096;
constexpr std::size_t largest_vdso = std::size_t{1} << 20U;

std::string build_id_in(Elf* elf, const GElf_Phdr& notes) {
  Elf_Data* data =
      elf_getdata_rawchunk(elf, static_cast<std::int64_t>(notes.p_offset), notes.p_filesz,
                           notes.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
  GElf_Nhdr note;
  std::size_t owner = 0;
  std::size_t content = 0;
  for (std::size_t at = 0; (at = gelf_getnote(data, at, &note, &owner, &content)) != 0;) {
    const std::span bytes(static_cast<const std::uint8_t*>(data->d_buf), data->d_size);
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU)) {
      return fmt::format("{:02x}", fmt::join(bytes.subspan(content, note.n_descsz), ""));
    }
  }
  return {};
}

// Fills in the end, the bias and the build id. False unless `head` starts an ELF file.
bool read_head(std::string head, Module& module) {
  if (head.size() < sizeof(Elf64_Ehdr)) return false;
  // The sections lie beyond the head, and libelf must not look for them.
  std::fill_n(&head[offsetof(Elf64_Ehdr, e_shoff)], sizeof(Elf64_Off), '\0');
  std::fill_n(&head[offsetof(Elf64_Ehdr, e_shnum)], sizeof(Elf64_Half), '\0');
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(head.data(), head.size()), elf_end);
  GElf_Phdr segment;
  for (int i = 0; elf && gelf_getphdr(elf.get(), i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_NOTE && module.build_id.empty())
      module.build_id = build_id_in(elf.get(), segment);
    if (segment.p_type != PT_LOAD) continue;
    if (module.end == 0) module.bias = module.start - (segment.p_vaddr - segment.p_offset);
    module.end = module.bias + segment.p_vaddr + segment.p_memsz;
  }
  return module.end > module.start;
}

struct FileOnDisk {
  std::string head;
  std::uint64_t modified_ns = 0;
};

// Empty unless it is a plain file that has not been written since the core was.
FileOnDisk file_older_than(const CoreFile& core, const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  FileOnDisk file{std::string(smallest_page, '\0'),
                  (status.st_mtim.tv_sec * std::uint64_t{1'000'000'000}) + status.st_mtim.tv_nsec};
  if (file.modified_ns > core.modified_ns()) return {};
  file.head.resize(std::ifstream(path).readsome(file.head.data(), smallest_page));
  return file;
}

void add_module(const CoreFile& core, const MappedFile& mapping, CoreModules& found) {
  constexpr std::string_view deleted = " (deleted)";
  Module module{.path = mapping.path, .start = mapping.start};
  if (module.path.ends_with(deleted)) module.path.resize(module.path.size() - deleted.size());
  const std::string_view head = core.bytes_from(mapping.start).substr(0, smallest_page);
  if (head.size() == smallest_page) {
    if (!read_head(std::string(head), module)) return;
    const FileOnDisk file =
        module.build_id.empty() ? file_older_than(core, mapping.path) : FileOnDisk();
    if (head.starts_with(file.head)) module.modified_ns = file.modified_ns;
  } else if (const FileOnDisk file = file_older_than(core, mapping.path);
             read_head(file.head, module)) {
    module.modified_ns = file.modified_ns;
    found.unchecked.push_back(module.path);
  } else if (contains(module.path, ".so") || &mapping == core.notes().files.data()) {
    module.bias = module.start;  // true of all but programs that are linked for one address
    module.end = ~std::uint64_t{0};
  } else {
    return;
  }
  found.modules.push_back(std::move(module));
}

// A file that was mapped only as data has less in memory than its headers say.
void end_with_mappings(const CoreFile& core, Module& module) {
  const auto& files = core.notes().files;
  auto mapping = std::ranges::find(files, module.start, &MappedFile::start);
  const std::string& path = mapping->path;
  std::uint64_t end = mapping->end;
  for (; mapping != files.end() && mapping->path == path && mapping->start < module.end;
       ++mapping) {
    end = mapping->end;
  }
  module.end = std::min(module.end, end);
}

// The loader's name is the one that people know, such as libcuda.so.1.
void take_loaders_names(const CoreFile& core, std::vector<Module>& modules) {
  std::uint64_t node =
      stacks::python::first_link_map(core, core.auxiliary(AT_PHDR), core.auxiliary(AT_PHNUM));
  for (std::size_t count = 0; node != 0 && count < 2 * modules.size(); ++count) {
    const std::uint64_t dynamic = core.word_at(node + offsetof(link_map, l_ld)).value_or(0);
    std::string_view name =
        core.bytes_from(core.word_at(node + offsetof(link_map, l_name)).value_or(0));
    name = name.substr(0, name.substr(0, smallest_page).find('\0'));
    for (Module& module : modules) {
      const bool holds_it = module.start <= dynamic && dynamic < module.end;
      if (holds_it && name.starts_with('/') && name.size() < smallest_page &&
          !module.build_id.empty()) {
        // A link may since lead to a newer release, while the file that ran is still there.
        std::error_code absent;
        if (!std::filesystem::exists(module.path, absent) ||
            std::filesystem::equivalent(module.path, name, absent))
          module.path = name;
      }
    }
    node = core.word_at(node + offsetof(link_map, l_next)).value_or(0);
  }
}

}  // namespace

CoreModules modules_of(const CoreFile& core) {
  CoreModules found;
  for (const MappedFile& mapping : core.notes().files) {
    // Where pages are large, a small library's data is also mapped from the start of its file.
    const bool is_inside_last = !found.modules.empty() && mapping.start < found.modules.back().end;
    if (!mapping.is_from_start || is_inside_last) continue;
    const std::size_t count = found.modules.size();
    add_module(core, mapping, found);
    if (found.modules.size() > count) end_with_mappings(core, found.modules.back());
  }
  take_loaders_names(core, found.modules);

  Module vdso{.path = "linux-vdso.so.1", .start = core.auxiliary(AT_SYSINFO_EHDR)};
  vdso.image = core.bytes_from(vdso.start).substr(0, largest_vdso);
  if (read_head(vdso.image, vdso)) found.modules.push_back(std::move(vdso));
  return found;
}

}  // namespace cutriage::symbols
