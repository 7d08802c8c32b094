#include "analyzer/verdict/metadata_of.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analyzer/model/event_fields.h"
#include "lib/secrets/secrets.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_excerpts = 6;
constexpr std::size_t most_uncited_logs = 2;
constexpr std::size_t most_gpus = 32;

// None if the number is out of range: a log can state any number.
template <typename Whole>
std::optional<Whole> whole_of(const Event& event, const std::string& name) {
  const double most = sizeof(Whole) == sizeof(int) ? 2e9 : 1e18;
  const std::optional<double> number = number_of(event, name);
  if (!number || !(*number >= 0 && *number < most)) return std::nullopt;
  return static_cast<Whole>(*number);
}

GpuState gpu_of(const Event& event) {
  const auto size = [&](const char* name) { return whole_of<std::uint64_t>(event, name); };
  GpuState gpu{.index = whole_of<int>(event, event.recorded ? "index" : "device"),
               .uuid = text_field(event, "uuid"),
               .model = text_field(event, "model"),
               .capacity = size("capacity").value_or(0),
               .used = size("used"),
               .utilization = whole_of<int>(event, "utilization"),
               .table_line = size("table").value_or(0)};
  const auto free = size("free");
  if (gpu.capacity == 0 && gpu.used && free) gpu.capacity = *gpu.used + *free;
  return gpu;
}

void add_tenant(const Event& event, std::vector<GpuState>& gpus) {
  const GpuState place = gpu_of(event);
  const auto gpu = std::ranges::find_if(gpus, [&](const GpuState& each) {
    return each.index == place.index && each.table_line == place.table_line;
  });
  if (gpu == gpus.end() || !place.used) return;
  gpu->tenants.push_back(
      {whole_of<int>(event, "holder_pid").value_or(0), text_field(event, "program"), *place.used});
}

void add_version(const Event& event, Metadata& result) {
  constexpr auto asked_about = std::to_array<std::string_view>(
      {"python",       "torch",      "tensorflow",   "jax",          "numpy",       "triton",
       "transformers", "accelerate", "deepspeed",    "lightning",    "horovod",     "vllm",
       "flash-attn",   "libcuda.so", "libcudart.so", "libcublas.so", "libcudnn.so", "libnccl.so",
       "libcupti.so",  "nsys",       "ncu",          "nvprof"});
  const std::string name = text_field(event, "name");
  const std::string version = text_field(event, "version");
  if (!version.empty() && std::ranges::find(asked_about, name) != asked_about.end())
    result.versions.try_emplace(name, version);
}

void add_event(const Event& event, Metadata& result) {
  if (event.kind == "gpu" || event.kind == "machine_gpu") {
    if (result.gpus.size() < most_gpus) result.gpus.push_back(gpu_of(event));
  } else if (event.kind == "gpu_process") {
    add_tenant(event, result.gpus);
  } else if (event.kind == "software") {
    add_version(event, result);
  } else if (event.kind == "setting") {
    result.environment.try_emplace(text_field(event, "name"), text_field(event, "setting"));
  } else if (event.kind == "command_line") {
    result.stated_command = text_field(event, "command");
  } else if (event.kind == "job" && result.ending.empty()) {
    const std::optional<int> code = whole_of<int>(event, "exit_code");
    result.ending = code ? fmt::format("exit code {}", *code) : text_field(event, "signal");
    result.host = event.origin.host;
  }
}

Excerpt part_of(const Excerpt& whole, std::set<std::uint64_t> quoted) {
  if (!whole.lines.empty()) quoted.insert(whole.lines.back().number);
  // Masks before any line is left out, since a private key spans many lines.
  std::vector<std::string> texts;
  texts.reserve(whole.lines.size());
  for (const LogLine& line : whole.lines) texts.push_back(line.text);
  texts = secrets::masked_words(std::move(texts), '\n');
  Excerpt part{whole.source};
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (is_near_any(whole.lines[i], quoted))
      part.lines.push_back({whole.lines[i].number, std::move(texts[i])});
  }
  return part;
}

// The logs that are cited, and then the ends of a few others.
std::vector<Excerpt> excerpts_for(const Report& report, const std::vector<const Excerpt*>& logs) {
  std::vector<std::string> order;
  std::map<std::string, std::set<std::uint64_t>> quoted;
  for (const Diagnosis& diagnosis : report.diagnoses) {
    for (const Quote& quote : diagnosis.evidence) {
      if (quote.line == 0) continue;
      if (!quoted.contains(quote.source)) order.push_back(quote.source);
      quoted[quote.source].insert(quote.line);
    }
  }
  std::vector<Excerpt> excerpts;
  for (const std::string& source : order) {
    const auto log = std::ranges::find(logs, source, &Excerpt::source);
    if (log != logs.end() && excerpts.size() < most_excerpts)
      excerpts.push_back(part_of(**log, quoted[source]));
  }
  for (const Excerpt* log : logs) {
    if (report.failed && excerpts.size() < most_uncited_logs && !log->lines.empty() &&
        !quoted.contains(log->source)) {
      excerpts.push_back(part_of(*log, {}));
    }
  }
  return excerpts;
}

}  // namespace

Metadata metadata_of(const Evidence& evidence, const Report& report) {
  std::vector<const Evidence*> all{&evidence};
  for (const Evidence& part : evidence.parts) all.push_back(&part);
  Metadata result{.environment = evidence.environment};
  std::vector<const Excerpt*> logs;
  for (const Evidence* each : all) {
    if (result.started_ns == 0) {
      result.command = each->command;
      result.started_ns = each->metadata.started_ns;
      result.ended_ns = each->metadata.ended_ns;
      result.sources = each->metadata.sources;
    }
    for (const Excerpt& log : each->metadata.excerpts) logs.push_back(&log);
    if (!result.ending.empty() || !result.gpus.empty()) continue;
    for (const Event& event : each->events) add_event(event, result);
  }
  if (const std::string stated = text_field(evidence.facts, "command"); !stated.empty())
    result.stated_command = stated;
  result.is_from_logs = !logs.empty() && evidence.folder.empty();
  result.excerpts = excerpts_for(report, logs);
  return result;
}

}  // namespace cutriage::analyzer
