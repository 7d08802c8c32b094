#include "analyzer/recordings/cuda/device_account.h"

#include <algorithm>
#include <functional>

#include "analyzer/recordings/cuda/call_events.h"
#include "analyzer/recordings/cuda/device_identity.h"
#include "lib/os/units.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using recording::GpuHolder;
using recording::GpuSample;

// The NVML sample is requested just before the failure is recorded.
constexpr std::uint64_t sample_may_lead_by = os::second;
constexpr std::uint64_t sample_may_lag_by = 60 * os::second;

// The driver lists a process until it has freed its memory.
constexpr std::uint64_t teardown = 5 * os::second;

bool has_answer(const GpuSample& sample) { return sample.ended_ns != 0 && sample.problem.empty(); }

// The first sample from that time on; else the last before it, which still identifies the GPUs.
const GpuSample* sample_for(std::uint64_t time_ns, const recording::GpuSamples& samples) {
  const GpuSample* chosen = nullptr;
  for (const GpuSample& sample : samples.looks) {
    // Once a GPU is lost, the others no longer have the places by which CUDA numbered them.
    if (!has_answer(sample) || (chosen != nullptr && sample.lost != chosen->lost)) continue;
    chosen = &sample;
    if (sample.ended_ns >= time_ns) break;
  }
  return chosen;
}

bool is_timely(const GpuSample& sample, std::uint64_t time_ns) {
  return sample.ended_ns + sample_may_lead_by >= time_ns &&
         sample.began_ns <= time_ns + sample_may_lag_by;
}

std::uint64_t live_at(const recording::DeviceUse& device, std::uint64_t time_ns) {
  if (device.timeline.empty() || device.timeline.back().time_ns <= time_ns) return device.live;
  std::uint64_t bytes = 0;
  for (const auto& point : device.timeline) {
    if (point.time_ns <= time_ns) bytes = point.bytes;
  }
  return bytes;
}

void add_rank_of(const recording::Process& process, DeviceAccount& account) {
  const std::optional<int> rank = origin_of(process).rank;
  if (rank && std::ranges::count(account.ranks, *rank) == 0) account.ranks.push_back(*rank);
}

void add_siblings(const recording::Process& process, int device,
                  const std::vector<ProcessEvents>& job, DeviceAccount& account) {
  const GpuSample none;
  add_rank_of(process, account);
  for (const ProcessEvents& each : job) {
    const recording::Process& sibling = each.process();
    if (sibling.pid == process.pid || (each.end_ns() != 0 && each.end_ns() < account.time_ns))
      continue;
    for (const recording::DeviceUse& use : sibling.cuda.devices) {
      const std::uint64_t bytes = live_at(use, account.time_ns);
      if (bytes != 0 && is_same_gpu(process, device, sibling, use.device,
                                    account.sample != nullptr ? *account.sample : none)) {
        account.sharers.push_back({.pid = sibling.pid,
                                   .bytes = bytes,
                                   .command = join(sibling.command),
                                   .in_job = true,
                                   .same_user = true});
        add_rank_of(sibling, account);
      }
    }
  }
}

// Removes and returns the process's entry in NVML's list. Where the pids are another namespace's,
// that is the entry nearest in size. A process that outlived the sample must have an entry, and one
// that had just ended may.
std::optional<GpuHolder> take_holder(std::vector<GpuHolder>& holders, const ProcessEvents& process,
                                     std::uint64_t hooked, const DeviceAccount& account) {
  const auto distance = [&](const GpuHolder& each) {
    constexpr std::uint64_t never = ~std::uint64_t{0};
    if (each.identified) return each.pid == process.process().pid ? 0 : never;
    const std::uint64_t bytes = each.bytes < 0 ? hooked : each.bytes;
    const std::uint64_t apart = std::max(bytes, hooked) - std::min(bytes, hooked);
    const bool outlived = process.end_ns() == 0 || process.end_ns() > account.sample->ended_ns;
    const bool may_be_listed = process.end_ns() + teardown > account.sample->began_ns &&
                               apart < (hooked / 4) + (account.capacity.value_or(0) / 16);
    return outlived || may_be_listed ? apart + 1 : never;
  };
  const auto found = std::ranges::min_element(holders, {}, distance);
  if (found == holders.end() || distance(*found) == ~std::uint64_t{0}) return std::nullopt;
  GpuHolder holder = *found;
  holders.erase(found);
  return holder;
}

// By the time of the sample, processes of the job may have ended or freed their memory. So the
// sample adds only the size of the CUDA context, and what the rest of the machine holds.
void add_sample(const ProcessEvents& process, const std::vector<ProcessEvents>& job,
                std::uint64_t job_start_ns, DeviceAccount& account) {
  const GpuSample& sample = *account.sample;
  std::vector<GpuHolder> holders = account.gpu->holders;
  std::uint64_t job_at_sample = 0;
  std::uint64_t job_then = 0;
  const auto take = [&](const ProcessEvents& member, std::uint64_t hooked) {
    const std::optional<GpuHolder> holder = take_holder(holders, member, hooked, account);
    const std::uint64_t seen = !holder ? 0 : holder->bytes < 0 ? hooked : holder->bytes;
    job_at_sample += seen;
    job_then += std::max(seen, hooked);
    return holder && holder->bytes >= 0 && seen >= hooked ? std::optional(seen) : std::nullopt;
  };
  account.own = take(process, account.hooked);
  for (DeviceSharer& sibling : account.sharers) {
    const auto member = std::ranges::find_if(
        job, [&](const ProcessEvents& each) { return each.process().pid == sibling.pid; });
    if (const auto seen = take(*member, sibling.bytes.value_or(0))) sibling.bytes = seen;
  }
  for (const GpuHolder& holder : holders) {
    DeviceSharer& sharer = account.sharers.emplace_back(DeviceSharer{.pid = holder.pid});
    if (holder.bytes >= 0) sharer.bytes = holder.bytes;
    if (!holder.identified) continue;
    const bool in_job = holder.in_job || std::ranges::any_of(job, [&](const ProcessEvents& each) {
                          return each.process().pid == holder.pid &&
                                 each.process().created_ns + os::second >= holder.started_ns;
                        });
    sharer = {holder.pid,
              sharer.bytes,
              holder.command,
              holder.owner,
              seconds_between(holder.started_ns, sample.ended_ns),
              in_job,
              holder.same_user,
              holder.started_ns < job_start_ns && !in_job};
  }
  // A pool empties its cache before it gives up, so a sample from just before shows too much.
  if (account.own && account.free && account.capacity) {
    const std::uint64_t in_use = os::excess(*account.capacity, *account.free);
    account.own = std::max(account.hooked, std::min(*account.own, in_use));
  }
  if (!account.free && account.gpu->free >= 0) {
    const std::uint64_t without_job = account.gpu->free + job_at_sample;
    account.free = without_job - std::min(without_job, job_then);
  }
}

}  // namespace

DeviceAccount account_for(const ProcessEvents& process, int device,
                          const std::vector<ProcessEvents>& job,
                          const recording::GpuSamples& samples, std::uint64_t job_start_ns) {
  const recording::DeviceUse& use = process.process().cuda.devices.at(device);
  DeviceAccount account{.time_ns = process.end_ns(), .hooked = use.live};
  if (account.time_ns == 0) account.time_ns = ~std::uint64_t{0} - sample_may_lag_by;
  if (const recording::Failure* oom = last_device_oom(process.process())) {
    const recording::ErrorDetail detail = detail_of(process.process(), *oom);
    if (detail.device == device && !oom->recovered) {
      account = {
          .time_ns = oom->time_ns, .ran_out = true, .hooked = detail.live, .free = detail.free};
    }
  }
  if (use.capacity != 0) account.capacity = use.capacity;
  account.sample = sample_for(account.time_ns, samples);
  if (account.sample != nullptr) account.gpu = gpu_of(process.process(), device, *account.sample);
  add_siblings(process.process(), device, job, account);
  if (account.gpu != nullptr) {
    if (!account.capacity && account.gpu->capacity > 0) account.capacity = account.gpu->capacity;
    if (is_timely(*account.sample, account.time_ns))
      add_sample(process, job, job_start_ns, account);
  }
  std::ranges::stable_sort(account.sharers, std::greater(), &DeviceSharer::bytes);
  return account;
}

}  // namespace cutriage::analyzer
