#include "lib/recording/store/source_file.h"

#include <sys/stat.h>

#include <algorithm>

#include "lib/os/files.h"
#include "lib/os/units.h"
#include "lib/secrets/secrets.h"
#include "lib/text/strings.h"

namespace cutriage::recording {
namespace {

constexpr std::size_t largest_source = 4 * os::mib;
constexpr std::size_t longest_source_line = 200;

bool is_unchanged_source(const std::filesystem::path& path, std::uint64_t started_ns) {
  struct stat file{};
  return is_one_of(path.extension().native(), {".py", ".pyx", ".c", ".cc", ".cpp", ".cxx", ".h",
                                               ".hh", ".hpp", ".cu", ".cuh", ".rs", ".f90"}) &&
         stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) &&
         (file.st_mtim.tv_sec * os::second) + file.st_mtim.tv_nsec <= started_ns;
}

}  // namespace

std::map<std::uint64_t, std::string> read_unchanged_lines(const std::filesystem::path& path,
                                                          const std::set<std::uint64_t>& wanted,
                                                          std::uint64_t started_ns) {
  if (wanted.empty() || !is_unchanged_source(path, started_ns)) return {};
  std::string text;
  try {
    text = secrets::masked(os::read_file(path, largest_source));
  } catch (const std::runtime_error&) {
    return {};
  }
  std::map<std::uint64_t, std::string> lines;
  std::string_view rest = text;
  for (std::uint64_t number = 1; !rest.empty() && number <= *wanted.rbegin(); ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (wanted.contains(number)) lines[number] = line.substr(0, longest_source_line);
  }
  return lines;
}

}  // namespace cutriage::recording
