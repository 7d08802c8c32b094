#include "analyzer/recordings/source_lines.h"

#include <sys/stat.h>

#include <algorithm>

#include "lib/os/files.h"
#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/store/json_file.h"
#include "lib/secrets/secrets.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {

struct StoredSources {
  std::vector<Excerpt> files;
};

CUTRIAGE_STORED(LogLine, number, text)
CUTRIAGE_STORED(Excerpt, source, lines)
CUTRIAGE_STORED(StoredSources, files)

namespace {

constexpr std::size_t most_frames = 40;
constexpr std::size_t largest_source = 4 * os::mib;
constexpr std::size_t longest_source_line = 200;
constexpr int lines_around = 2;

bool is_unchanged_source(const fs::path& path, std::uint64_t started_ns) {
  struct stat file{};
  return is_one_of(path.extension().native(), {".py", ".pyx", ".c", ".cc", ".cpp", ".cxx", ".h",
                                               ".hh", ".hpp", ".cu", ".cuh", ".rs", ".f90"}) &&
         stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) &&
         (file.st_mtim.tv_sec * os::second) + file.st_mtim.tv_nsec <= started_ns;
}

std::vector<LogLine> lines_of(const std::string& path, const std::set<std::uint64_t>& wanted) {
  std::string text;
  try {
    text = secrets::masked(os::read_file(path, largest_source));
  } catch (const std::runtime_error&) {
    return {};
  }
  std::vector<LogLine> lines;
  std::string_view rest = text;
  for (std::uint64_t number = 1; !rest.empty() && number <= *wanted.rbegin(); ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (wanted.contains(number))
      lines.push_back({number, std::string(line.substr(0, longest_source_line))});
  }
  return lines;
}

}  // namespace

std::vector<Excerpt> read_source_lines(const std::vector<const Stack*>& stacks,
                                       std::uint64_t started_ns) {
  std::map<std::string, std::set<std::uint64_t>> wanted;
  std::set<std::pair<std::string, int>> places;
  for (const Stack* stack : stacks) {
    for (const Frame& frame : *stack) {
      if (!frame.kind.empty() || frame.line <= 0 || places.size() == most_frames) continue;
      places.emplace(frame.file, frame.line);
      const auto line = static_cast<std::int64_t>(frame.line);
      for (auto near = std::max<std::int64_t>(line - lines_around, 1); near <= line + lines_around;
           ++near)
        wanted[frame.file].insert(near);
    }
  }
  std::vector<Excerpt> sources;
  for (const auto& [path, numbers] : wanted) {
    if (is_unchanged_source(path, started_ns)) sources.push_back({path, lines_of(path, numbers)});
  }
  return sources;
}

void store_source_lines(const fs::path& folder, const std::vector<Excerpt>& sources) {
  if (!sources.empty())
    recording::write_json_file(folder / recording::source_lines_name, StoredSources{sources});
}

std::vector<Excerpt> load_source_lines(const fs::path& folder) {
  const fs::path file = folder / recording::source_lines_name;
  if (!fs::exists(file)) return {};
  return recording::read_json_file<StoredSources>(file).files;
}

}  // namespace cutriage::analyzer
