#include "analyzer/recordings/source_lines.h"

#include <algorithm>

#include "lib/recording/format/job_files.h"
#include "lib/recording/store/json_file.h"
#include "lib/recording/store/source_file.h"

namespace cutriage::analyzer {

struct StoredSources {
  std::vector<Excerpt> files;
};

CUTRIAGE_STORED(LogLine, number, text)
CUTRIAGE_STORED(Excerpt, source, lines)
CUTRIAGE_STORED(StoredSources, files)

namespace {

constexpr std::size_t most_frames = 40;
constexpr int lines_around = 2;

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
    Excerpt excerpt{path};
    for (const auto& [number, text] : recording::read_unchanged_lines(path, numbers, started_ns))
      excerpt.lines.push_back({number, text});
    if (!excerpt.lines.empty()) sources.push_back(std::move(excerpt));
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
