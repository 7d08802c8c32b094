#include "injector/modules.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "injector/fixed_text.h"
#include "injector/loader_list.h"
#include "injector/stack_room.h"
#include "injector/system_calls.h"
#include "lib/recording/writer/process_writer.h"

namespace cutriage::injector {
namespace {

using recording::layout::Module;
using recording::layout::ModuleTable;

constexpr std::uint64_t longest_wait = 100 * millisecond;

constinit std::atomic<bool> scanning = false;
constinit std::atomic<std::uint64_t> scans = 0;

// Linux's name for the file is absolute, and ends in " (deleted)" if it has been replaced.
std::string_view mapped_path(const LoadedModule& loaded) {
  static constinit std::array<char, 4096> buffer{};
  const std::uint64_t page = getauxval(AT_PAGESZ);
  const std::uint64_t start = loaded.module.start;
  FixedText<80> link;
  link << "/proc/self/map_files/" << Hex{start / page * page} << "-"
       << Hex{(start + loaded.first_mapping_size + page - 1) / page * page};
  const std::string_view path = read_link(link.c_str(), buffer);
  return path.empty() && loaded.is_program ? read_link("/proc/self/exe", buffer) : path;
}

void add_module(ModuleTable& table, LoaderList& list, const LoadedModule& loaded) {
  // The loader's name, such as libcuda.so.1, is the familiar one, so it is kept where possible.
  Module module = loaded.module;
  static constinit std::array<char, 4096> buffer{};
  const std::string_view name = list.name_of(loaded, buffer);
  static constinit Path path;
  path.clear();
  if (!name.starts_with('/') || module.build_id_size == 0) path << mapped_path(loaded);
  if (path.empty()) path << name;
  struct stat file{};
  if (module.build_id_size == 0 && syscall(SYS_newfstatat, AT_FDCWD, path.c_str(), &file, 0) == 0) {
    module.modified_ns = (file.st_mtim.tv_sec * second) + file.st_mtim.tv_nsec;
  }
  recording::add_module(table, module, path.view());
}

// A list that breaks off every time is corrupt. Its start is better than nothing.
void scan(ModuleTable& table) {
  for (int attempt = 0; attempt < 4; ++attempt) {
    recording::begin_module_scan(table);
    LoaderList list;
    while (const std::optional<LoadedModule> loaded = list.next()) {
      if (!recording::keep_module(table, loaded->module)) add_module(table, list, *loaded);
    }
    if (list.finish()) break;
  }
  recording::end_module_scan(table);
  ++scans;
}

bool take_turn() {
  return wait_until(longest_wait, [] { return !scanning.exchange(true); });
}

}  // namespace

std::uint32_t record_modules(ModuleTable& table) {
  const auto is_stale = [&] { return table.generation == 0 || loader_list_has_changed(); };
  with_stack_room([&] {
    if (!is_stale() && !scanning) return;
    const SignalBlock block;  // a handler might never come back
    if (take_turn()) {
      if (is_stale()) scan(table);
      scanning = false;
    }
  });
  return table.generation;
}

void record_modules_at_crash(ModuleTable& table) {
  take_turn();  // may time out: the scanning thread may be the one that crashed
  scan(table);
  scanning = false;
}

std::uint64_t module_scan_count() { return scans.load(std::memory_order_relaxed); }

void forget_module_scan() { scanning = false; }

}  // namespace cutriage::injector
