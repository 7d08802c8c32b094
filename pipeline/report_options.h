// How a report is made and where it goes: what all commands that report on jobs have in common.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lib/os/clock.h"

namespace cutriage::pipeline {

struct Output {
  std::string format = "text";
  std::string file;  // empty or "-" for stdout
  bool anonymize = false;

  [[nodiscard]] bool has_file() const { return !file.empty() && file != "-"; }
};

struct ReportOptions {
  std::vector<std::filesystem::path> rule_folders;
  Output output;
  std::vector<std::string> facts;  // KEY=VALUE
  bool explains = false;
  bool exits_afterwards = false;  // so memory need not be freed
  std::string max_unpacked;       // a size; empty for the default
  // When to stop looking up the symbols of stacks. Set when a SIGKILL may be on its way.
  os::Clock::time_point naming_deadline = os::Clock::time_point::max();
};

}  // namespace cutriage::pipeline
