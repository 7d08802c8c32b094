// The parts of the HTML report. Each gives markup, or nothing where there is no data.
#pragma once

#include <string>

#include "analyzer/model/report.h"

namespace cutriage::analyzer::html {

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

// At most `most`, the most telling first: one that ran out, those of the failed process, the
// fullest.
std::vector<ProcessDevice> telling_devices(const Report& report, std::size_t most);
// "GPU 0", with its process if the job has several.
std::string name_of(const ProcessDevice& each, const Report& report);

}  // namespace cutriage::analyzer::html
