#include "analyzer/compare/outline.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "analyzer/edit/shell_script.h"
#include "analyzer/model/event_fields.h"
#include "analyzer/model/text_walk.h"
#include "lib/recording/writer/environment.h"
#include "lib/secrets/secrets.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// These tell one process or one run from another, and differ whatever the job does.
constexpr auto identities = std::to_array<std::string_view>(
    {"RANK", "JOB_ID", "TASK_ID", "PROCID", "LOCALID", "SESSION_ID", "RESTART_COUNT",
     "COMPLETION_INDEX", "NCCL_COMM_ID", "CUDA_COREDUMP_FILE", "RUN_ID", "_INJECTION_PORT_"});

bool is_ours(std::string_view path) { return base_name(path).starts_with("libcutriage"); }

std::string without_ours(std::string_view list) {
  std::vector<std::string> paths = split_copy(list, ": ");
  std::erase_if(paths, [](const std::string& path) { return path.empty() || is_ours(path); });
  return join(paths, ":");
}

using Variables = std::map<std::string, std::string>;

void add_variable(const std::string& name, std::string value, Variables& variables) {
  const auto is_in_name = [&](std::string_view word) { return contains(name, word); };
  if (!recording::may_record(name + "=") || std::ranges::any_of(identities, is_in_name)) return;
  if (name == "LD_PRELOAD" || name == "CUDA_INJECTION64_PATH") {
    value = without_ours(value);
    if (value.empty()) return;
  }
  variables[name] = std::move(value);
}

void outline_variables(const Evidence& evidence, Outline& outline) {
  const bool is_supervised = !evidence.command.empty();
  outline.has_all_variables = is_supervised || outline.is_recorded;
  Variables given;
  Variables shown;
  for (const Event& event : evidence.events) {
    if (event.kind == "setting")
      add_variable(text_field(event, "name"), text_field(event, "setting"),
                   event.recorded ? given : shown);
  }
  for (const auto& [name, value] : evidence.environment)
    add_variable(name, value, outline.variables);
  for (const auto& [name, value] : outline.variables) {
    if (is_supervised && (!given.contains(name) || given[name] != value))
      outline.set_within.insert(name);
  }
  outline.variables.merge(outline.has_all_variables ? given : shown);
}

void add_software(const Event& event, Outline& outline) {
  recording::Software software{text_field(event, "sort"), text_field(event, "name"),
                               text_field(event, "version"), text_field(event, "build_id"),
                               text_field(event, "path")};
  if (!is_ours(software.name)) outline.software.try_emplace(software.name, software);
}

// Empty if the log cut the line off inside a quote.
Words first_command_of(const std::string& line) {
  try {
    const std::vector<SimpleCommand> commands = split_shell(line);
    return commands.empty() ? Words() : commands.front().words;
  } catch (const std::invalid_argument&) {
    return {};
  }
}

std::vector<std::string> command_of(const Evidence& evidence, const Report& report) {
  if (!evidence.command.empty()) return evidence.command;
  for (const Process& process : report.processes) {
    if (!process.command.empty()) return process.command;
  }
  std::vector<std::string> words;
  for (const Event& event : evidence.events) {
    if (event.kind == "command_line") words = first_command_of(text_field(event, "command"));
  }
  if (!words.empty() && is_assignment(words.front())) words.insert(words.begin(), "env");
  return words;
}

}  // namespace

Outline outline_of(const std::string& name, const Evidence& evidence, const Report& report) {
  Outline outline{.name = name, .failed = report.failed, .command = command_of(evidence, report)};
  if (!report.diagnoses.empty()) {
    outline.cause = report.diagnoses.front().cause;
    outline.summary = report.diagnoses.front().summary;
  }
  outline_memory(evidence, report, outline);
  for (const Event& event : evidence.events) {
    if (event.kind == "process") outline.is_recorded = true;
    if (event.kind == "software") add_software(event, outline);
  }
  outline_variables(evidence, outline);
  outline.command = secrets::masked_words(outline.command);
  for_each_text(outline, [](std::string& text) { text = secrets::masked(text); });
  return outline;
}

CUTRIAGE_IDS(Outline, &Outline::cause, &Outline::gpu_source);
CUTRIAGE_IDS(recording::Software, &recording::Software::kind, &recording::Software::build_id);

template <typename Visit>
void for_each_member(GpuUse& gpu, Visit visit) {
  static_assert(member_count<GpuUse>() == 5, "visit the new member");
  visit(static_cast<MemoryUse&>(gpu));
  visit(gpu.host);  // the others are numbers
}

void for_each_text(Outline& outline, const TextVisitor& visit) { walk_texts(outline, visit); }

}  // namespace cutriage::analyzer
