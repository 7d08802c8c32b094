#include "analyzer/recordings/cuda/gpu_health.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/recordings/cuda/device_identity.h"

namespace cutriage::analyzer {
namespace {

using recording::Gpu;
using recording::GpuSample;
using recording::GpuSamples;

std::vector<const GpuSample*> answered_in_order(std::span<const GpuSamples> samples) {
  std::vector<const GpuSample*> answered;
  for (const GpuSamples& each : samples) {
    for (const GpuSample& sample : each.looks) {
      if (sample.ended_ns != 0 && sample.problem.empty()) answered.push_back(&sample);
    }
  }
  std::ranges::stable_sort(answered, {}, &GpuSample::began_ns);
  return answered;
}

// Programs ask every GPU for its properties, which is no use of it.
bool has_used(const recording::Process& process, const recording::DeviceUse& use) {
  return use.peak != 0 || std::ranges::any_of(process.cuda.errors, [&](const auto& error) {
           return error.second.device == use.device &&
                  error.second.purpose != recording::Purpose::probe;
         });
}

// Of several processes on one GPU, one that got a CUDA error stands for them.
std::map<const Gpu*, const recording::Process*> users_of_gpus(
    std::span<const ProcessEvents> processes, const GpuSample& sample) {
  std::map<const Gpu*, const recording::Process*> users;
  for (const ProcessEvents& each : processes) {
    const recording::Process& process = each.process();
    for (const recording::DeviceUse& use : process.cuda.devices) {
      const Gpu* gpu = has_used(process, use) ? gpu_of(process, use.device, sample) : nullptr;
      if (gpu != nullptr && (!users.contains(gpu) || process.cuda_errors.count != 0))
        users[gpu] = &process;
    }
  }
  return users;
}

class TroubleOfGpu {
 public:
  TroubleOfGpu(const Gpu& before, Event blank, std::vector<Event>& events)
      : before_(&before), blank_(std::move(blank)), events_(&events) {}

  void add_xids(std::span<const GpuSamples> samples) {
    std::map<int, std::uint64_t> latest;
    for (const GpuSamples& each : samples) {
      for (const recording::XidEvent& xid : each.xids) {
        if (xid.uuid == before_->uuid) latest[xid.code] = std::max(latest[xid.code], xid.time_ns);
      }
    }
    for (const auto& [code, time_ns] : latest) {
      add("xid", fmt::format("had Xid {}", code))
          .fields.insert(
              {{"code", static_cast<double>(code)}, {"seen_at", seconds_between(0, time_ns)}});
    }
  }

  void add_changes(const GpuSample& last) {
    if (std::ranges::count(last.lost, before_->index) != 0) add("lost", "is lost");
    const auto after = std::ranges::find(last.gpus, before_->uuid, &Gpu::uuid);
    if (after == last.gpus.end()) return;
    const auto rose = [&](std::int64_t Gpu::* count) {
      return before_->*count >= 0 && (*after).*count > before_->*count;
    };
    if (rose(&Gpu::ecc_errors)) {
      add("ecc", fmt::format("went from {} to {} uncorrectable ECC errors", before_->ecc_errors,
                             after->ecc_errors));
    }
    if (rose(&Gpu::remapped_rows)) {
      add("rows", fmt::format("went from {} to {} rows remapped for uncorrectable errors",
                              before_->remapped_rows, after->remapped_rows));
    }
    if (rose(&Gpu::remap_failed)) add("remap-failed", "failed to remap a row of its memory");
  }

 private:
  Event& add(const char* what, const std::string& text) {
    Event& event = events_->emplace_back(blank_);
    event.fields.insert({{"what", std::string(what)}, {"uuid", before_->uuid}, {"change", text}});
    event.quotes.front().text =
        fmt::format("NVML: GPU {} ({}) {}", before_->index, before_->uuid, text);
    return event;
  }

  const Gpu* before_;
  Event blank_;
  std::vector<Event>* events_;
};

}  // namespace

std::vector<Event> gpu_trouble_of(std::span<const ProcessEvents> processes,
                                  std::span<const GpuSamples> samples, const std::string& source) {
  std::vector<Event> events;
  const std::vector<const GpuSample*> answered = answered_in_order(samples);
  if (answered.empty()) return events;
  // The first sample also identifies the GPUs, since a lost one is missing from the later ones.
  for (const auto& [gpu, user] : users_of_gpus(processes, *answered.front())) {
    TroubleOfGpu trouble(*gpu,
                         {.kind = "gpu_trouble",
                          .quotes = {{"", source}},
                          .origin = origin_of(*user),
                          .recorded = true},
                         events);
    trouble.add_xids(samples);
    trouble.add_changes(*answered.back());
  }
  return events;
}

}  // namespace cutriage::analyzer
