#include "analyzer/compare/outline.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "analyzer/compare/outline_memory.h"
#include "analyzer/edit/shell_script.h"
#include "analyzer/model/event_fields.h"
#include "lib/recording/writer/environment.h"
#include "lib/secrets/secrets.h"

namespace cutriage::analyzer {
namespace {

// These tell one process or one run from another, and differ whatever the job does.
constexpr auto identities = std::to_array<std::string_view>(
    {"RANK", "JOB_ID", "TASK_ID", "PROCID", "LOCALID", "SESSION_ID", "RESTART_COUNT",
     "COMPLETION_INDEX", "NCCL_COMM_ID", "CUDA_COREDUMP_FILE", "RUN_ID", "_INJECTION_PORT_"});

bool is_ours(std::string_view path) {
  return path.substr(path.rfind('/') + 1).starts_with("libcutriage");
}

std::string without_ours(std::string_view list) {
  std::string kept;
  while (!list.empty()) {
    const std::string_view path = list.substr(0, list.find_first_of(": "));
    if (!path.empty() && !is_ours(path)) kept.append(kept.empty() ? "" : ":").append(path);
    list.remove_prefix(std::min(path.size() + 1, list.size()));
  }
  return kept;
}

using Variables = std::map<std::string, std::string>;

void add_variable(const std::string& name, std::string value, Variables& variables) {
  const auto is_in_name = [&](std::string_view word) {
    return name.find(word) != std::string::npos;
  };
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

// None of a line that the log has cut off inside a quote.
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

void for_each_text(Outline& outline, const std::function<void(std::string&)>& visit) {
  visit(outline.name);
  visit(outline.summary);
  std::ranges::for_each(outline.command, visit);
  for (GpuUse& gpu : outline.gpus) visit(gpu.host);
  for (SiteUse& site : outline.sites) {
    visit(site.function);
    visit(site.file);
  }
  for (auto& [name, value] : outline.variables) visit(value);
  for (auto& [name, software] : outline.software) {
    visit(software.name);
    visit(software.version);
    visit(software.path);
  }
}

}  // namespace cutriage::analyzer
