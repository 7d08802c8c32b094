#include "cli/preflight.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "analyzer/recordings/cuda/gpu_events.h"
#include "analyzer/verdict/judge.h"
#include "cli/analysis.h"
#include "lib/os/child_process.h"
#include "lib/recording/writer/environment.h"
#include "supervisor/gpu/gpu_watch.h"
#include "supervisor/gpu/holders.h"

namespace cutriage::cli {
namespace {

using namespace std::chrono_literals;

// Only so that other jobs start without loading the rules and waiting for NVML.
bool may_involve_profiler(const std::string& command) {
  constexpr std::array<std::string_view, 7> tools{"nvprof",    "nsys",     "ncu",     "nv-nsight",
                                                  "sanitizer", "memcheck", "cuda-gdb"};
  return std::ranges::any_of(
             tools,
             [&](std::string_view tool) { return command.find(tool) != std::string::npos; }) ||
         std::getenv("NVPROF_ID") != nullptr ||
         std::getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR") != nullptr;
}

analyzer::Evidence gather(const std::string& command) {
  analyzer::Evidence evidence;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    const std::size_t equals = variable.find('=');
    if (equals == std::string::npos || !recording::may_record(variable)) continue;
    evidence.environment[variable.substr(0, equals)] = variable.substr(equals + 1);
  }
  evidence.events.push_back(
      {.kind = "launch",
       .fields = {{"command", command},
                  {"counters_restricted", supervisor::are_counters_restricted()}}});
  supervisor::GpuWatch gpus({}, "");
  analyzer::add_machine_gpus(gpus.wait_for_look(1s), evidence);
  return evidence;
}

}  // namespace

void warn_of_doomed_profilers(const Options& options) {
  const std::string command = fmt::format("{}", fmt::join(options.command, " "));
  if (!may_involve_profiler(command)) return;
  const auto warn = [&] {
    const analyzer::RuleBook book = load_rules(options);
    for (const std::string& note : analyzer::Judge(book).report(gather(command)).notes) {
      os::say("warning: " + note);
    }
  };
  try {
    os::wait_or_kill(os::fork_child({STDERR_FILENO}, warn), 10s);
  } catch (const std::system_error&) {
    return;  // out of processes
  }
}

}  // namespace cutriage::cli
