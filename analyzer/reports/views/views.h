// The sections that the HTML report draws in its own way. Each gives markup, or nothing where there
// is no data.
#pragma once

#include <string>

#include "analyzer/model/report.h"

namespace cutriage::analyzer::html {

std::string fix_view(const Report& report);
std::string proof_view(const Report& report);
std::string evidence_view(const Report& report);
std::string call_view(const Report& report);
std::string environment_view(const Report& report);
std::string step_charts(const Report& report);
std::string memory_charts(const Report& report);
std::string device_bars(const Report& report);
std::string flame_graphs(const Report& report);
std::string stack_view(const Report& report);
std::string stack_tree_view(const Report& report);
std::string rank_grid(const Report& report);
std::string log_view(const Report& report);

// The id of the line that a quote cites, if log_view shows it.
std::string anchor_of(const Report& report, const Quote& quote);

bool is_users_frame(const Frame& frame, bool has_python);

struct ProcessDevice {
  const Process* process;
  const DeviceMemory* device;
};

// At most `most`: first those of the process that failed, then those that ran out, then the
// fullest.
std::vector<ProcessDevice> telling_devices(const Report& report, std::size_t most);
// "GPU 0", with its process if the job has several.
std::string name_of(const ProcessDevice& each, const Report& report);

}  // namespace cutriage::analyzer::html
