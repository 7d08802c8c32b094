#include "analyzer/recordings/host/open_file_events.h"

#include <fmt/format.h>

#include "lib/recording/format/job_files.h"
#include "lib/recording/store/open_files.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {

void add_open_file_events(const std::filesystem::path& folder, Evidence& evidence) {
  const std::filesystem::path file = folder / recording::open_files_name;
  if (!exists(file)) return;
  for (const recording::OpenFiles& process : recording::read_open_files(file)) {
    if (process.groups.empty()) continue;
    std::vector<std::string> groups;
    groups.reserve(process.groups.size());
    for (const auto& [name, count] : process.groups)
      groups.push_back(fmt::format("{} of {}", count, name));
    const std::string text = fmt::format("process {} had {}{} of its {} descriptors open: {}",
                                         process.pid, process.is_estimate ? "about " : "",
                                         process.open, process.limit, join(groups, ", "));
    evidence.events.push_back(
        {.kind = "open_files",
         .fields = {{"limit", static_cast<double>(process.limit)},
                    {"open", static_cast<double>(process.open)},
                    {"commonest", process.groups.front().name},
                    {"commonest_count", static_cast<double>(process.groups.front().count)}},
         .quotes = {{text, file.string()}},
         .origin = {.pid = process.pid},
         .recorded = true});
  }
}

}  // namespace cutriage::analyzer
