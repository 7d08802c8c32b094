// What a report shows around its diagnosis.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cutriage::analyzer {

struct LogLine {
  std::uint64_t number = 0;
  std::string text;
};

inline constexpr std::uint64_t lines_before_evidence = 10;
inline constexpr std::uint64_t lines_after_evidence = 6;

inline bool is_near_any(const LogLine& line, const std::set<std::uint64_t>& numbers) {
  const auto next = numbers.lower_bound(
      line.number > lines_after_evidence ? line.number - lines_after_evidence : 1);
  return next != numbers.end() && *next <= line.number + lines_before_evidence;
}

// A file's lines around those that are evidence, and its last lines. In order, with gaps.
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
struct Metadata {
  std::vector<std::string> command;  // of a recording
  std::string stated_command;        // by a log or a fact
  bool is_from_logs = false;         // nothing was recorded
  std::string host;
  std::uint64_t started_ns = 0;
  std::uint64_t ended_ns = 0;
  std::string ending;  // "exit code 1", "SIGKILL"
  std::map<std::string, std::string> environment;
  std::map<std::string, std::string> versions;  // of the software that bug reports ask about
  std::vector<GpuState> gpus;
  std::vector<Excerpt> excerpts;  // of logs
  std::vector<Excerpt> sources;   // of the user's code
};

}  // namespace cutriage::analyzer
