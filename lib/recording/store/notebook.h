// What a Jupyter kernel records in its job's folder. The Python in platforms/jupyter writes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::recording {

// One cell's run, or the time between two. Times are nanoseconds since the Unix epoch.
struct Activity {
  bool is_running = false;
  int cell = 0;  // the N of In[N]; 0 for none, and for what a front end runs unseen
  std::string first_line;
  std::uint64_t since_ns = 0;
  std::uint64_t until_ns = 0;  // 0 unless it ended with an exception
  // How many bytes each ring of output had got by those times, by its file's name.
  std::map<std::string, std::uint64_t> output_since;
  std::map<std::string, std::uint64_t> output_until;
};

struct Notebook {
  int pid = 0;
  std::string name;  // empty unless the server tells it
  std::string connection_file;
  std::string directory;
  bool is_closing = false;  // it has been asked to shut down
  Activity activity;
};

struct GpuVariable {
  std::string name;
  std::uint64_t bytes = 0;
};

// An exception that the Jupyter kernel survived. It is never stored.
struct CellError {
  Activity activity;
  std::string traceback;
  std::vector<GpuVariable> variables;  // largest first
};

// None if this is not a Jupyter kernel's folder. Throws if the file is damaged.
std::optional<Notebook> read_notebook_state(const std::filesystem::path& folder);
CellError parse_cell_error(std::string_view text);

// The N of In[N], by the file name that a cell's code was compiled under.
std::map<std::string, int> read_cell_files(const std::filesystem::path& folder);

// What reached the kernel's own stdout and stderr meanwhile, masked.
std::string output_during(const Activity& activity, const std::filesystem::path& folder);

// For a Jupyter kernel that has died, while its rings are still there: keeps its last output,
// masks what it wrote, and drops what only a live one needs.
void settle_notebook(const std::filesystem::path& folder, Notebook notebook);

}  // namespace cutriage::recording
