#include "pipeline/preflight.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "analyzer/recordings/cuda/gpu_events.h"
#include "analyzer/verdict/judge.h"
#include "lib/os/child_process.h"
#include "lib/recording/writer/environment.h"
#include "lib/secrets/secrets.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"
#include "pipeline/analysis.h"
#include "supervisor/gpu/gpu_watch.h"
#include "supervisor/gpu/holders.h"

namespace cutriage::pipeline {
namespace {

using namespace std::chrono_literals;

// Only so that other jobs start without loading the rules and waiting for NVML.
bool may_involve_profiler(const std::string& command) {
  constexpr std::array<std::string_view, 7> tools{"nvprof",    "nsys",     "ncu",     "nv-nsight",
                                                  "sanitizer", "memcheck", "cuda-gdb"};
  return std::ranges::any_of(tools, [&](auto tool) { return contains(command, tool); }) ||
         std::getenv("NVPROF_ID") != nullptr ||
         std::getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR") != nullptr;
}

bool may_clash_with_options(const supervisor::Job& job) {
  constexpr std::array variables{"CUDA_INJECTION64_PATH", "NSYS_PROFILING_SESSION_ID",
                                 "NV_SANITIZER_INJECTION_PORT_BASE"};
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  return (job.gpu_core && job.cupti) ||
         ((job.gpu_core || job.cupti) && std::ranges::any_of(variables, is_set));
}

analyzer::Evidence evidence_of_launch(const supervisor::Job& job) {
  analyzer::Evidence evidence;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = secrets::masked(*entry);
    const std::size_t equals = variable.find('=');
    if (equals == std::string::npos || !recording::may_record(variable)) continue;
    evidence.environment[variable.substr(0, equals)] = variable.substr(equals + 1);
  }
  evidence.events.push_back(
      {.kind = "launch",
       .fields = {{"command", join(secrets::masked_words(job.command))},
                  {"gpu_core", job.gpu_core},
                  {"cupti", job.cupti},
                  {"counters_restricted", supervisor::are_counters_restricted()}}});
  supervisor::GpuWatch gpus({}, "");
  analyzer::add_machine_gpus(gpus.wait_for_sample(1s), evidence);
  return evidence;
}

}  // namespace

std::vector<std::string> launch_warnings(const supervisor::Job& job, const ReportOptions& options) {
  const analyzer::RuleBook book = load_rules(options);
  std::vector<std::string> notes = analyzer::Judge(book).report(evidence_of_launch(job)).notes;
  for (std::string& note : notes) note = printable(note);
  return notes;
}

void warn_of_doomed_profilers(const supervisor::Job& job, const ReportOptions& options) {
  if (!may_involve_profiler(join(job.command)) && !may_clash_with_options(job)) return;
  const auto warn = [&] {
    for (const std::string& text : launch_warnings(job, options)) os::say("warning: " + text);
  };
  try {
    os::wait_or_kill(os::fork_child({STDERR_FILENO}, warn), 10s);
  } catch (const std::system_error&) {
    return;  // out of processes
  }
}

}  // namespace cutriage::pipeline
