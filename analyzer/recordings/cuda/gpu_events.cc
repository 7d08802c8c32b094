#include "analyzer/recordings/cuda/gpu_events.h"

#include <algorithm>
#include <array>
#include <functional>

#include "analyzer/logs/series.h"
#include "analyzer/model/rank_groups.h"
#include "analyzer/recordings/cuda/device_account.h"
#include "analyzer/recordings/cuda/tensor_events.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_sites = 64;
constexpr std::size_t most_site_events = 16;
constexpr std::array memory_kinds{"plain", "stream-ordered", "virtual", "managed", "pinned"};

void set(Fields& fields, const char* name, std::optional<double> value) {
  if (value) fields[name] = *value;
}

std::vector<MemorySite> sites_on(const ProcessEvents& events, int device, bool at_oom) {
  std::vector<MemorySite> sites;
  for (const recording::DeviceHolding& holding : events.process().cuda.holdings) {
    const std::uint64_t bytes = at_oom ? holding.bytes_at_oom : holding.bytes;
    if (holding.device != device || bytes == 0 || sites.size() == most_sites) continue;
    sites.push_back({.bytes = bytes,
                     .blocks = at_oom ? holding.blocks_at_oom : holding.blocks,
                     .stack = stack_numbered(events.stacks().sites, holding.site),
                     .kind = memory_kinds.at(static_cast<std::size_t>(holding.kind))});
  }
  std::ranges::stable_sort(sites, std::greater(), &MemorySite::bytes);
  return sites;
}

DeviceMemory memory_of(const ProcessEvents& events, const recording::DeviceUse& use,
                       const DeviceAccount& account) {
  DeviceMemory memory{.device = use.device,
                      .uuid = use.uuid.empty() ? "" : "GPU-" + use.uuid,
                      .capacity = account.capacity.value_or(0),
                      .live = account.hooked,
                      .peak = use.peak,
                      .sites = sites_on(events, use.device, account.ran_out),
                      .ran_out = account.ran_out,
                      .sharers = account.sharers,
                      .time_ns = account.time_ns,
                      .own = account.own,
                      .free = account.free};
  for (const auto& point : use.timeline) memory.timeline.push_back({point.time_ns, point.bytes});
  if (account.gpu != nullptr) {
    memory.uuid = account.gpu->uuid;
    memory.index = account.gpu->index;
  }
  return memory;
}

void describe_steps(const recording::DeviceUse& use, Fields& fields) {
  const std::vector<double> floors(use.floors.begin(), use.floors.end());
  fields["steps"] = static_cast<double>(use.steps);
  if (floors.empty()) return;
  fields["samples"] = static_cast<double>(floors.size());
  fields["value"] = floors.front();
  fields["last_value"] = floors.back();
  describe_trend(floors, fields);
}

void describe_jupyter_kernel(int pid, const DeviceAccount& account, Fields& fields) {
  if (account.gpu == nullptr) return;
  const auto holder = std::ranges::find(account.gpu->holders, pid, &recording::GpuHolder::pid);
  if (holder == account.gpu->holders.end() || !holder->is_kernel) return;
  fields.insert(
      {{"is_kernel", true}, {"notebook", holder->notebook}, {"is_idle", holder->is_idle}});
  if (holder->idle_since_ns != 0 && holder->idle_since_ns <= account.sample->ended_ns)
    fields["idle_for"] = seconds_between(holder->idle_since_ns, account.sample->ended_ns);
}

void add_events(ProcessEvents& events, const recording::DeviceUse& use,
                const DeviceAccount& account, const DeviceMemory& memory) {
  const auto add = [&](const char* kind) -> Event& {
    Event& event = events.add(kind, events.process().created_ns, "");
    event.fields["device"] = static_cast<double>(use.device);
    return event;
  };
  Fields& fields = add("device_use").fields;
  fields["ran_out"] = account.ran_out;
  fields["hooked"] = static_cast<double>(account.hooked);
  fields["peak"] = static_cast<double>(use.peak);
  fields["release_threshold"] = static_cast<double>(events.process().cuda.release_threshold);
  set(fields, "capacity", account.capacity);
  set(fields, "free", account.free);
  set(fields, "own", account.own);
  set(fields, "index", memory.index);
  if (account.gpu != nullptr && account.gpu->utilization >= 0)
    set(fields, "utilization", account.gpu->utilization);
  fields["uuid"] = memory.uuid;
  fields["ranks"] = format_ranks(account.ranks);
  fields["number_of_ranks"] = static_cast<double>(account.ranks.size());
  describe_steps(use, fields);
  for (const MemorySite& site :
       std::span(memory.sites).first(std::min(memory.sites.size(), most_site_events))) {
    Event& event = add("device_site");
    event.fields.insert({{"bytes", static_cast<double>(site.bytes)},
                         {"blocks", static_cast<double>(site.blocks)},
                         {"memory", site.kind}});
    event.stack = site.stack;
  }
  for (const DeviceSharer& sharer : account.sharers) {
    Fields& own = add("device_sharer").fields;
    own.insert({{"holder_pid", static_cast<double>(sharer.pid)},
                {"command", sharer.command},
                {"owner", sharer.owner},
                {"in_job", sharer.in_job},
                {"same_user", sharer.same_user},
                {"was_there_first", sharer.was_there_first}});
    set(own, "used", sharer.bytes);
    set(own, "age", sharer.age_seconds);
    describe_jupyter_kernel(sharer.pid, account, own);
  }
}

}  // namespace

recording::GpuSamples read_gpu_samples(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / recording::gpu_samples_name;
  if (folder.empty() || !std::filesystem::exists(file)) return {};
  return recording::parse_gpu_samples(os::read_file(file), file.string());
}

void add_device_events(std::vector<ProcessEvents>& own, const std::vector<ProcessEvents>& job,
                       const recording::GpuSamples& samples, std::uint64_t job_start_ns,
                       std::span<Process> processes) {
  for (std::size_t i = 0; i < own.size(); ++i) {
    const recording::CudaUse& cuda = own[i].process().cuda;
    const auto has = [](const auto& items, int device) {
      return std::ranges::any_of(items, [&](const auto& each) { return each.device == device; });
    };
    std::vector<recording::ErrorDetail> errors;
    for (const auto& [number, error] : cuda.errors) {
      if (error.purpose != recording::Purpose::probe) errors.push_back(error);
    }
    for (const recording::DeviceUse& use : cuda.devices) {
      if (use.peak == 0 && !has(cuda.holdings, use.device) && !has(errors, use.device)) continue;
      const DeviceAccount account = account_for(own[i], use.device, job, samples, job_start_ns);
      DeviceMemory& memory = processes[i].devices.emplace_back(memory_of(own[i], use, account));
      add_events(own[i], use, account, memory);
      add_tensors(own[i], memory);
    }
  }
}

void add_machine_gpus(const recording::GpuSamples& samples, Evidence& evidence) {
  const recording::GpuSample* answered = nullptr;
  for (const recording::GpuSample& sample : samples.looks) {
    if (sample.ended_ns != 0) answered = &sample;
  }
  if (!samples.looks.empty() && (answered == nullptr || !answered->problem.empty())) {
    evidence.events.push_back(
        {.kind = "nvml_failure",
         .fields = {{"problem", answered != nullptr ? answered->problem : ""}},
         .recorded = true});
  }
  if (answered == nullptr) return;
  for (const recording::Gpu& gpu : answered->gpus) {
    Fields fields{
        {"index", static_cast<double>(gpu.index)}, {"uuid", gpu.uuid}, {"model", gpu.model}};
    if (gpu.capability != 0) fields["capability"] = gpu.capability / 10.0;
    if (gpu.capacity >= 0) set(fields, "capacity", gpu.capacity);
    if (gpu.free >= 0) set(fields, "free", gpu.free);
    evidence.events.push_back(
        {.kind = "machine_gpu", .fields = std::move(fields), .recorded = true});
  }
}

}  // namespace cutriage::analyzer
