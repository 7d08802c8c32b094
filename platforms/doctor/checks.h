// doctor's checks. Each tries what a job would do, in processes and a folder of its own.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace cutriage::doctor {

struct Check {
  enum class Status : std::uint8_t { ok, limited, no };
  Status status = Status::ok;
  std::string finding;
  std::string fix;
};

inline constexpr std::chrono::seconds longest_trial{20};

// Runs `body` in a child process, so that doctor survives a crash or a hang in it. Returns what it
// returns, throws or writes to its descriptor. None if it hangs.
std::optional<std::string> in_child(const std::function<std::string(int output)>& body);

// Watching a process. `scratch` is an empty folder, or empty if none could be made.
Check check_injector();
Check check_ptrace();
Check check_python(const std::string& python, const std::filesystem::path& scratch);

// NVIDIA's libraries and tools.
Check check_nvml();
Check check_cupti();
Check check_profilers();

// Memory limits and disks.
Check check_cgroup();
Check check_spool();

}  // namespace cutriage::doctor
