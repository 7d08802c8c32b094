#include "injector/crash/own_folder.h"

#include <fcntl.h>

#include "injector/system_calls.h"
#include "lib/recording/writer/process_writer.h"

namespace cutriage::injector::crash {

void find_beside_injector(const recording::layout::ModuleTable& modules, std::string_view name,
                          Path& path) {
  path.clear();
  const auto* own =
      recording::module_at(modules, reinterpret_cast<std::uint64_t>(&find_beside_injector));
  if (own == nullptr) return;
  // The preload may have been named through a link.
  const File library((path << recording::path_of(modules, *own)).c_str(), O_PATH);
  FixedText<32> link;
  link << "/proc/self/fd/" << library.fd();
  std::array<char, 4096> buffer{};
  const std::string_view file = read_link(link.c_str(), buffer);
  path.clear();
  if (!file.empty()) path << std::string_view(file.data(), file.rfind('/') + 1) << name;
}

}  // namespace cutriage::injector::crash
