#include "lib/symbols/module_files.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <utility>

#include "lib/text/strings.h"

namespace cutriage::symbols {
namespace {

std::vector<std::string> debug_folders() {
  std::vector<std::string> folders;
  const char* extra = std::getenv("CUTRIAGE_DEBUG_DIRS");
  for (const std::string& folder : split_copy(extra != nullptr ? extra : "", ":")) {
    const std::unique_ptr<char, void (*)(void*)> absolute(realpath(folder.c_str(), nullptr),
                                                          std::free);
    if (absolute) folders.emplace_back(absolute.get());
  }
  folders.emplace_back("/usr/lib/debug");
  return folders;
}

bool is_file_of(int fd, const Module& module) {
  struct stat file{};
  if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode)) return false;
  if (!module.build_id.empty()) return build_id_of(fd) == module.build_id;
  return (file.st_mtim.tv_sec * std::uint64_t{1'000'000'000}) + file.st_mtim.tv_nsec ==
         module.modified_ns;
}

int open_if_matching(const std::string& path, const Module& module) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0 || is_file_of(fd, module)) return fd;
  close(fd);
  return -1;
}

int open_image(const std::string& image) {
  const int fd = memfd_create("module", MFD_CLOEXEC);
  if (fd < 0 || write(fd, image.data(), image.size()) == std::ssize(image)) return fd;
  close(fd);
  return -1;
}

// libdw's own way would map the file for writing, and all of it would count against ulimit -d.
struct OpenedFile {
  Elf* elf = nullptr;
  int fd = -1;
  std::string path;
};

// libdw takes the file from here, and owns it from then on.
int hand_over_file(Dwfl_Module* /*module*/, void** opened, const char* /*name*/,
                   Dwarf_Addr /*start*/, char** path, Elf** elf) {
  const auto* file = static_cast<const OpenedFile*>(std::exchange(*opened, nullptr));
  if (file == nullptr) return -1;
  *path = strdup(file->path.c_str());
  *elf = file->elf;
  return file->fd;
}

// Takes over the descriptor. Null if the file has nothing to load.
Dwfl_Module* report(Dwfl* session, const Module& module, const std::string& path, int fd) {
  elf_version(EV_CURRENT);
  OpenedFile file{elf_begin(fd, ELF_C_READ_MMAP, nullptr), fd, path};
  std::optional<std::uint64_t> start;
  std::uint64_t end = 0;
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file.elf, i, &segment) != nullptr; ++i) {
    if (segment.p_type != PT_LOAD) continue;
    start =
        start.value_or(segment.p_vaddr & -segment.p_align);  // from which libdw derives the bias
    end = std::max(end, segment.p_vaddr + segment.p_memsz);
  }
  dwfl_report_begin_add(session);
  Dwfl_Module* reported = start ? dwfl_report_module(session, module.path.c_str(),
                                                     module.bias + *start, module.bias + end)
                                : nullptr;
  dwfl_report_end(session, nullptr, nullptr);
  void** user_data = nullptr;
  Dwarf_Addr bias = 0;
  if (dwfl_module_info(reported, &user_data, nullptr, nullptr, nullptr, nullptr, nullptr,
                       nullptr) != nullptr) {
    *user_data = &file;
    const bool is_open = dwfl_module_getelf(reported, &bias) != nullptr;
    if (std::exchange(*user_data, nullptr) == nullptr) return is_open ? reported : nullptr;
  }
  elf_end(file.elf);
  close(fd);
  return nullptr;
}

}  // namespace

std::string build_id_of(int fd) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(fd, ELF_C_READ_MMAP, nullptr), elf_end);
  const void* id = nullptr;
  const ssize_t size = elf ? dwelf_elf_gnu_build_id(elf.get(), &id) : 0;
  if (size <= 0) return {};
  const auto* bytes = static_cast<const std::uint8_t*>(id);
  return fmt::format("{:02x}", fmt::join(bytes, bytes + size, ""));
}

bool Module::is_python() const {
  const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
  return name.starts_with("python") || name.starts_with("libpython");
}

struct ModuleFiles::Session {
  std::vector<std::string> folders = debug_folders();
  std::string search_path = fmt::format(":.debug:{}", fmt::join(folders, ":"));
  char* search_path_pointer = search_path.data();
  Dwfl_Callbacks callbacks{.find_elf = hand_over_file,
                           .find_debuginfo = dwfl_standard_find_debuginfo,
                           .debuginfo_path = &search_path_pointer};
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> dwfl{dwfl_begin(&callbacks), dwfl_end};
};

ModuleFiles::ModuleFiles(std::vector<Module> modules)
    : modules_(std::move(modules)), session_(std::make_unique<Session>()) {
  if (!session_->dwfl)
    throw std::runtime_error(fmt::format("cannot start libdw: {}", dwfl_errmsg(-1)));
  // Some distributions set this variable for everyone, and libdw would then wait for debuginfod.
  unsetenv("DEBUGINFOD_URLS");
}

ModuleFiles::~ModuleFiles() = default;

Dwfl* ModuleFiles::session() const { return session_->dwfl.get(); }

const Module* ModuleFiles::module_at(std::uint64_t address) const {
  const auto found = std::ranges::find_if(modules_, [&](const Module& module) {
    return module.start <= address && address < module.end;
  });
  return found == modules_.end() ? nullptr : &*found;
}

Dwfl_Module* ModuleFiles::open_at(std::uint64_t address) {
  const Module* module = module_at(address);
  if (module == nullptr || std::chrono::steady_clock::now() > deadline_) return nullptr;
  const auto [entry, is_new] = opened_.try_emplace(module);
  if (is_new) entry->second = open(*module);
  return entry->second;
}

Dwfl_Module* ModuleFiles::open(const Module& module) {
  std::vector<std::string> candidates{module.path};
  if (module.build_id.size() > 2) {
    for (const std::string& folder : session_->folders) {
      candidates.push_back(folder + "/" + module.path);
      candidates.push_back(folder + "/" + module.path.substr(module.path.rfind('/') + 1));
    }
    for (const std::string& folder : session_->folders) {
      candidates.push_back(fmt::format("{}/.build-id/{}/{}.debug", folder,
                                       module.build_id.substr(0, 2), module.build_id.substr(2)));
    }
  }
  for (const std::string& path : candidates) {
    const int fd = module.image.empty() ? open_if_matching(path, module) : open_image(module.image);
    if (fd < 0) continue;
    if (Dwfl_Module* opened = report(session(), module, path, fd)) return opened;
  }
  if (module.path.starts_with('/')) {
    problems_.push_back(fmt::format("{} {}, so its frames have no names.", module.path,
                                    access(module.path.c_str(), R_OK) == 0
                                        ? "is no longer the build that ran"
                                        : "cannot be read"));
  }
  return nullptr;
}

}  // namespace cutriage::symbols
