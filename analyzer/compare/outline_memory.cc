// The memory figures of an outline, from a recording, a table of nvidia-smi or lines of a log.

#include <algorithm>
#include <span>
#include <tuple>

#include "analyzer/compare/outline.h"
#include "analyzer/logs/series.h"
#include "analyzer/model/frame_names.h"
#include "analyzer/recordings/host/growth.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "lib/os/units.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// No CUDA context is this small, so such a GPU has only the driver's own or a desktop's.
constexpr double idle_gpu = 64.0 * os::mib;
constexpr double least_steady_samples = 4;

using Place = std::tuple<std::optional<int>, std::string, std::optional<int>>;
using Gpus = std::map<Place, GpuUse>;

std::optional<int> device_of(const Event& event) {
  const auto device = number_of(event, "device");
  return device && *device >= 0 && *device < 1e6 ? std::optional(static_cast<int>(*device))
                                                 : std::nullopt;
}

// Processes of one rank and GPU may have run one after another, so only the largest counts.
void add(Gpus& gpus, const Origin& origin, std::optional<int> device, const MemoryUse& use) {
  GpuUse& known = gpus[{origin.rank, origin.host, device}];
  if (use.peak > known.peak) known = {use, origin.rank, origin.host, device};
}

MemoryUse use_of_series(const Event& series) {
  const bool is_long = number_of(series, "samples") >= least_steady_samples;
  return {number_of(series, "highest").value_or(0),
          is_long ? number_of(series, "usual") : std::nullopt};
}

Gpus recorded_gpus(const Evidence& evidence, const Report& report) {
  std::map<Place, const Event*> steps;  // by pid instead of rank
  for (const Event& event : evidence.events) {
    if (event.kind == "device_use")
      steps[{event.origin.pid, event.origin.host, device_of(event)}] = &event;
  }
  Gpus gpus;
  for (const Process& process : report.processes) {
    for (const DeviceMemory& device : process.devices) {
      if (device.peak == 0) continue;
      MemoryUse use{.peak = static_cast<double>(device.peak)};
      if (device.capacity != 0) use.limit = static_cast<double>(device.capacity);
      const auto found = steps.find({process.origin.pid, process.origin.host, device.device});
      if (found != steps.end()) use.steady = use_of_series(*found->second).steady;
      add(gpus, process.origin, device.index.value_or(device.device), use);
    }
  }
  return gpus;
}

Gpus tabled_gpus(const Evidence& evidence) {
  Gpus gpus;
  std::map<Place, std::vector<double>> samples;
  for (const Event& event : evidence.events) {
    const auto used = event.kind == "gpu" ? number_of(event, "used") : std::nullopt;
    if (!used || *used < idle_gpu) continue;
    // Whichever rank prints a table, it shows the whole machine.
    const Place place{std::nullopt, event.origin.host, device_of(event)};
    GpuUse& gpu = gpus[place];
    std::tie(gpu.rank, gpu.host, gpu.device) = place;
    gpu.peak = std::max(gpu.peak, *used);
    gpu.limit = number_of(event, "capacity");
    if (const auto busy = number_of(event, "utilization")) gpu.utilization.push_back(*busy);
    samples[place].push_back(*used);
  }
  for (const auto& [place, values] : samples) {
    if (static_cast<double>(values.size()) >= least_steady_samples)
      gpus[place].steady = usual_value(values);
  }
  return gpus;
}

bool has_unit(const Event& series) { return series.fields.contains("unit"); }

Gpus logged_gpus(const Evidence& evidence) {
  Gpus gpus;
  for (const Event& event : evidence.events) {
    if (event.kind == "device_memory" && has_unit(event))
      add(gpus, {.rank = event.origin.rank}, std::nullopt, use_of_series(event));
  }
  for (const Event& event : evidence.events) {
    const auto held =
        number_of(event, "reserved") ? number_of(event, "reserved") : number_of(event, "live");
    if (event.kind != "device_oom" || !held) continue;
    GpuUse& gpu = gpus[{event.origin.rank, "", std::nullopt}];
    gpu.rank = event.origin.rank;
    gpu.peak = std::max(gpu.peak, *held);
    gpu.limit = number_of(event, "capacity");
  }
  std::erase_if(gpus, [](const auto& entry) { return !(entry.second.peak > 0); });
  return gpus;
}

std::optional<MemoryUse> host_use(const Evidence& evidence, const HostMemory& recorded) {
  const History& history = recorded.timeline;
  if (!history.empty() && recorded.peak != 0) {
    // Samples are closer together the later they are.
    constexpr std::uint64_t count = 64;
    const std::uint64_t step = (history.back().time_ns - history.front().time_ns) / count;
    std::vector<double> values;
    for (std::uint64_t i = 1; i <= count; ++i)
      values.push_back(bytes_at(history, history.front().time_ns + (i * step)));
    MemoryUse use{static_cast<double>(recorded.peak), usual_value(values)};
    if (recorded.limit != 0) use.limit = static_cast<double>(recorded.limit);
    return use;
  }
  std::optional<MemoryUse> largest;
  for (const Event& event : evidence.events) {
    if (event.kind != "host_memory" || !has_unit(event)) continue;
    if (const MemoryUse use = use_of_series(event); !largest || use.peak > largest->peak)
      largest = use;
  }
  return largest;
}

void add_sites(std::span<const MemorySite> sites, bool on_gpu, std::vector<SiteUse>& all) {
  for (const MemorySite& site : sites) {
    const Frame* frame = telling_frame(site.stack);
    if (frame == nullptr) continue;
    const std::string& file = frame->file.empty() ? frame->module : frame->file;
    all.push_back({on_gpu, frame_label(*frame), base_name(file), static_cast<int>(frame->line),
                   static_cast<double>(site.bytes)});
  }
}

void add_classes(const Tensors& tensors, Outline& outline) {
  for (std::size_t i = 0; i < tensors.peak_bytes.size(); ++i)
    outline.tensors[recording::tensor_class_names.at(i)] +=
        static_cast<double>(tensors.peak_bytes[i]);
}

}  // namespace

void outline_memory(const Evidence& evidence, const Report& report, Outline& outline) {
  for (const auto& [source, gpus] :
       {std::pair("recording", recorded_gpus(evidence, report)),
        std::pair("nvidia-smi", tabled_gpus(evidence)), std::pair("log", logged_gpus(evidence))}) {
    if (gpus.empty() || !outline.gpus.empty()) continue;
    outline.gpu_source = source;
    for (const auto& [place, gpu] : gpus) outline.gpus.push_back(gpu);
  }
  outline.host = host_use(evidence, report.host_memory);
  for (const Process& process : report.processes) {
    // A short peak can fall between two of the supervisor's samples.
    double held = 0;
    for (const MemorySite& site : process.host_sites)
      held += static_cast<double>(site.bytes - site.unmeasured);
    if (outline.host) outline.host->peak = std::max(outline.host->peak, held);
    if (!process.ended_early) add_sites(process.host_sites, false, outline.sites);
    for (const DeviceMemory& device : process.devices) {
      if (device.tensors) add_classes(*device.tensors, outline);
      const auto& tensors = device.tensors;
      add_sites(tensors && is_mostly_tensors(device) ? tensors->peak_sites : device.sites, true,
                outline.sites);
    }
  }
}

}  // namespace cutriage::analyzer
