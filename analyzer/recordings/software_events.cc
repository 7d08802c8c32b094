#include "analyzer/recordings/software_events.h"

#include <algorithm>

#include "lib/recording/format/job_files.h"
#include "lib/recording/store/software.h"

namespace cutriage::analyzer {

void add_setting_events(const recording::RunSummary& run, Evidence& evidence) {
  if (!evidence.command.empty()) return;
  for (const auto& [name, value] : run.environment) {
    evidence.events.push_back(
        {.kind = "setting", .fields = {{"name", name}, {"setting", value}}, .recorded = true});
  }
}

void add_software_events(const std::filesystem::path& folder, Evidence& evidence) {
  const std::filesystem::path file = folder / recording::software_name;
  const auto is_listed = [](const Event& event) {
    return event.recorded && event.kind == "software";
  };
  if (!exists(file) || std::ranges::any_of(evidence.events, is_listed)) return;
  for (const recording::Software& each : recording::read_software(file)) {
    evidence.events.push_back({.kind = "software",
                               .fields = {{"sort", each.kind},
                                          {"name", each.name},
                                          {"version", each.version},
                                          {"build_id", each.build_id},
                                          {"path", each.path}},
                               .recorded = true});
  }
}

}  // namespace cutriage::analyzer
