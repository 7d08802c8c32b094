#include "confirm/plan/lost_variable.h"

#include <algorithm>

#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/reader/process_reader.h"
#include "lib/recording/writer/environment.h"
#include "lib/text/strings.h"

namespace cutriage::confirm {
namespace {

using Variables = std::map<std::string, std::string>;

// The variables of the failed process's last image, or else of the process that started last.
std::optional<Variables> recorded_variables(const fs::path& recording, std::optional<int> pid) {
  std::optional<Variables> variables;
  std::pair<bool, std::uint64_t> best{false, 0};
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(recording)) {
    if (entry.path().extension() != recording::process_suffix) continue;
    try {
      const recording::Process process = recording::read_process(entry.path());
      if (const std::pair fit(process.pid == pid, process.created_ns); fit > best) {
        best = fit;
        variables = process.environment;
      }
    } catch (const std::runtime_error&) {
      continue;  // the report has a note of it
    }
  }
  return variables;
}

std::string against_recording(const std::string& name, const std::string& wanted,
                              const Variables& variables) {
  const auto found = variables.find(name);
  if (found == variables.end()) return name + " did not reach the process";
  // The supervisor and many tools add to search paths.
  const bool is_path = name == "LD_PRELOAD" || name.ends_with("_PATH");
  const bool holds = is_path ? contains(found->second, wanted) : found->second == wanted;
  return holds ? "" : "the job itself sets " + name;
}

std::string against_command(const std::string& name, const analyzer::Words& words) {
  const std::string line = " " + join(words) + " ";
  const bool is_removed =
      analyzer::is_found("( -u ?| --unset[= ]|\\bunset (\\w+ )*)" + name + "\\b", line);
  const bool is_cut_off = analyzer::is_found(
      R"([ /;](docker|podman|ssh|sudo|kubectl) |[ /;]env (-i?|--ignore-environment) | --cleanenv | --export[= ][^A])",
      line);
  const bool is_passed_on = analyzer::is_found("[ ,=]" + name + "[ ,=]", line);
  return is_removed || (is_cut_off && !is_passed_on)
             ? "the command does not pass " + name + " on to the job"
             : "";
}

}  // namespace

std::string lost_variable(const Arm& arm, const analyzer::Invocation& variant,
                          const fs::path& recording, std::optional<int> failed_pid) {
  const std::optional<Variables> variables = recorded_variables(recording, failed_pid);
  for (const analyzer::Change& change : arm.changes) {
    for (const auto& [name, wanted] : change.set) {
      std::string problem = variables && recording::may_record(name + "=")
                                ? against_recording(name, wanted, *variables)
                                : against_command(name, variant.words);
      if (!problem.empty()) return problem;
    }
    for (const auto& entry : variables.value_or(Variables())) {
      const auto is_unset = [&](const std::string& pattern) {
        return analyzer::is_found("^(?:" + pattern + ")$", entry.first);
      };
      if (entry.first != "LD_PRELOAD" && !variant.environment.contains(entry.first) &&
          std::ranges::any_of(change.unset, is_unset))
        return "the job itself sets " + entry.first;
    }
  }
  return "";
}

}  // namespace cutriage::confirm
