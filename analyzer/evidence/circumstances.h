// What a report shows around its diagnosis.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace cutriage::analyzer {

struct LogLine {
  std::uint64_t number = 0;
  std::string text;
};

// The lines of one log around those that say something, and its last ones. In order, with gaps.
struct Excerpt {
  std::string source;
  std::vector<LogLine> lines;
};

struct GpuTenant {
  int pid = 0;
  std::string program;
  std::uint64_t bytes = 0;
};

// As NVML or a table of nvidia-smi saw it. What is not known is empty or 0.
struct GpuState {
  std::optional<int> index;
  std::string uuid;
  std::string model;
  std::uint64_t capacity = 0;
  std::optional<std::uint64_t> used;
  std::optional<int> utilization;
  std::vector<GpuTenant> tenants;  // only from a table
  std::uint64_t table_line = 0;
};

// What is not known is empty or 0. Times are nanoseconds since the Unix epoch.
struct Circumstances {
  std::vector<std::string> command;  // of a recording
  std::string stated_command;        // by a log or a fact
  std::string host;
  std::uint64_t started_ns = 0;
  std::uint64_t ended_ns = 0;
  std::string ending;  // "exit code 1", "SIGKILL"
  std::map<std::string, std::string> environment;
  std::vector<GpuState> gpus;
  std::vector<Excerpt> excerpts;
};

}  // namespace cutriage::analyzer
