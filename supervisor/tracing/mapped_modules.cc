#include "supervisor/tracing/mapped_modules.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/os/files.h"
#include "lib/symbols/module_files.h"

namespace cutriage::supervisor::tracing {
namespace {

// The address that the file gives to its own first byte.
std::uint64_t linked_address(int fd) {
  Elf64_Ehdr header{};
  if (pread(fd, &header, sizeof(header), 0) != sizeof(header)) return 0;
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    const auto offset = static_cast<off_t>(header.e_phoff + (i * sizeof(segment)));
    if (pread(fd, &segment, sizeof(segment), offset) != sizeof(segment)) break;
    if (segment.p_type == PT_LOAD) return segment.p_vaddr - segment.p_offset;
  }
  return 0;
}

recording::Module module_of(const MappedFile& mapped, bool shares_root) {
  recording::Module module{.path = mapped.path == "[vdso]" ? "linux-vdso.so.1" : mapped.path,
                           .start = mapped.start,
                           .end = mapped.end,
                           .bias = mapped.start};
  constexpr std::string_view replaced = " (deleted)";
  if (module.path.ends_with(replaced)) {
    module.path.resize(module.path.size() - replaced.size());
    return module;
  }
  struct stat status{};
  if (!module.path.starts_with('/') || stat(module.path.c_str(), &status) != 0) return module;
  // An overlay file system may show another inode in each place.
  if (!S_ISREG(status.st_mode) || (status.st_ino != mapped.inode && !shares_root)) return module;
  const os::Descriptor file(open(module.path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return module;
  module.bias -= linked_address(file.get());
  module.build_id = symbols::build_id_of(file.get());
  module.modified_ns =
      (status.st_mtim.tv_sec * std::uint64_t{1'000'000'000}) + status.st_mtim.tv_nsec;
  return module;
}

}  // namespace

std::vector<recording::Module> mapped_modules(const std::vector<MappedFile>& files,
                                              bool shares_root) {
  std::vector<recording::Module> modules;
  modules.reserve(files.size());
  for (const MappedFile& file : files) modules.push_back(module_of(file, shares_root));
  return modules;
}

}  // namespace cutriage::supervisor::tracing
