#include "lib/recording/store/notebook.h"

#include <algorithm>
#include <sstream>

#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/store/json_file.h"
#include "lib/recording/store/output_buffer.h"
#include "lib/secrets/secrets.h"

namespace cutriage::recording {

CUTRIAGE_STORED(Activity, is_running, cell, first_line, since_ns, until_ns, output_since,
                output_until)
CUTRIAGE_STORED(Notebook, pid, name, connection_file, directory, is_closing, activity)
CUTRIAGE_STORED(GpuVariable, name, bytes)
CUTRIAGE_STORED(CellError, activity, traceback, variables)

namespace {

bool is_file(const fs::path& path) {
  std::error_code unknown;
  return fs::is_regular_file(path, unknown);
}

std::string part_of_ring(const fs::path& ring, const Activity& activity) {
  const auto since = activity.output_since.find(ring.filename());
  const auto until = activity.output_until.find(ring.filename());
  std::string text = OutputBuffer::read(ring);
  const std::uint64_t total = OutputBuffer::read_total(ring);
  const auto place_of = [&](std::uint64_t written) {
    return text.size() - std::min<std::uint64_t>(total - std::min(written, total), text.size());
  };
  const std::size_t start = since == activity.output_since.end() ? 0 : place_of(since->second);
  if (until != activity.output_until.end()) text.resize(std::max(start, place_of(until->second)));
  return text.substr(start);
}

}  // namespace

std::optional<Notebook> read_notebook_state(const fs::path& folder) {
  if (!is_file(folder / notebook_name)) return std::nullopt;
  return read_json_file<Notebook>(folder / notebook_name);
}

CellError parse_cell_error(std::string_view text) {
  return parse_json<CellError>(text, "the Jupyter kernel's record of its error");
}

std::map<std::string, int> read_cell_files(const fs::path& folder) {
  std::map<std::string, int> cells;
  if (!is_file(folder / cell_files_name)) return cells;
  std::istringstream lines(os::read_file(folder / cell_files_name));
  // The same code has the same file, and the notebook shows the number of its latest run.
  int number = 0;
  for (std::string file; lines >> number && std::getline(lines >> std::ws, file);)
    cells[file] = number;
  return cells;
}

std::string output_during(const Activity& activity, const fs::path& folder) {
  if (is_file(folder / last_output_name)) return os::read_file(folder / last_output_name);
  std::string text;
  for (const fs::path& ring : files_with_suffix(folder, live_output_suffix)) {
    text += part_of_ring(ring, activity);
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
  }
  return secrets::masked(text);
}

void settle_notebook(const fs::path& folder, Notebook notebook) {
  std::error_code ignored;
  for (const fs::path& copy : files_with_suffix(folder, at_error_suffix)) fs::remove(copy, ignored);
  // A Jupyter kernel that an earlier release installed writes this line unmasked.
  notebook.activity.first_line = secrets::masked(notebook.activity.first_line);
  write_json_file(folder / notebook_name, notebook);
  os::replace_file(folder / last_output_name, output_during(notebook.activity, folder));
}

}  // namespace cutriage::recording
