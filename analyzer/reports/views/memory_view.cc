// Memory over time, and who held each GPU.

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <tuple>

#include "analyzer/reports/content/content.h"
#include "analyzer/reports/html/chart.h"
#include "analyzer/reports/html/page.h"
#include "analyzer/reports/views/views.h"
#include "lib/os/units.h"
#include "lib/text/escaping.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer::html {
namespace {

constexpr std::size_t most_devices = 16;
constexpr std::size_t most_shares = 8;
constexpr std::size_t most_parts = 16;
constexpr std::uint64_t least_shared = 16 * os::mib;

// The time axis and the end of the job, which all charts share.
Chart frame_for(const Report& report, const std::vector<ProcessDevice>& devices) {
  const Metadata& job = report.metadata;
  std::vector<std::uint64_t> times{job.started_ns, job.ended_ns};
  const auto add = [&](const std::vector<MemoryPoint>& points) {
    if (!points.empty()) times.insert(times.end(), {points.front().time_ns, points.back().time_ns});
  };
  add(report.host_memory.timeline);
  for (const ProcessDevice& each : devices) add(each.device->timeline);
  std::erase(times, 0);
  if (times.empty()) return {};
  Chart chart{.start_ns = std::ranges::min(times), .end_ns = std::ranges::max(times)};
  if (report.failed) {
    chart.moment_ns = job.ended_ns != 0 ? job.ended_ns : chart.end_ns;
    chart.moment_name = job.ended_ns == 0 ? "last seen" : "ended: " + job.ending;
  }
  return chart;
}

std::string host_chart(const HostMemory& memory, Chart chart) {
  chart.title = "Host memory";
  chart.series = {{"held by the job", memory.timeline}};
  chart.limit = memory.limit;
  chart.limit_name = "limit of " + size_text(memory.limit) + " (" + memory.limit_kind + ")";
  // Other jobs under the same limit, or mere address space, may have used up the limit.
  const std::uint64_t peak = most_of(memory.timeline);
  if (!memory.headroom_timeline.empty() &&
      std::ranges::min(memory.headroom_timeline, {}, &MemoryPoint::bytes).bytes <
          std::max(peak, memory.limit / 4))
    chart.series.push_back({"room left under the limit", memory.headroom_timeline});
  if (most_of(memory.shared_timeline) > std::max(peak / 20, least_shared))
    chart.series.push_back({"in /dev/shm", memory.shared_timeline});
  return draw(chart);
}

std::string device_chart(const ProcessDevice& each, const Report& report, Chart chart) {
  const DeviceMemory& device = *each.device;
  if (device.peak == 0 || device.timeline.empty()) return "";
  Series live{"allocated by the process", device.timeline, true};
  if (device.ran_out) {
    chart.moment_ns = device.time_ns;
    chart.moment_name = "ran out";
    chart.was_reached = true;
  }
  if (device.time_ns > live.points.back().time_ns && device.time_ns <= chart.end_ns)
    live.points.push_back({device.time_ns, device.live});
  live.points.insert(live.points.begin(), {live.points.front().time_ns, 0});
  chart.title = name_of(each, report);
  chart.series = {live};
  chart.limit = device.capacity;
  chart.limit_name = "capacity of " + size_text(device.capacity);
  return draw(chart);
}

using Share = GpuPart;

// The capacity that the shares leave is drawn as free only up to `free`; the rest is `rest_name`.
std::string bar(const std::string& title, const std::string& facts, std::vector<Share> shares,
                std::uint64_t capacity, std::optional<std::uint64_t> free,
                const std::string& rest_name) {
  while (shares.size() > most_parts) {
    const std::uint64_t bytes = shares.back().bytes;
    shares.pop_back();
    shares.back() = {"more processes", shares.back().bytes + bytes, "rest"};
  }
  std::uint64_t left = capacity;
  for (const Share& share : shares) left -= std::min(left, share.bytes);
  const std::uint64_t unused = std::min(left, free.value_or(0));
  shares.push_back({free ? rest_name : "free, or held by unseen processes", left - unused,
                    free ? "rest" : "free"});
  shares.push_back({"free", unused, "free"});
  std::string segments;
  std::string legend;
  for (const Share& share : shares) {
    if (share.bytes == 0) continue;
    const std::string size = size_text(share.bytes);
    segments += element("span", {{"class", share.style},
                                 {"style", "width:" + percent(share_of(share.bytes, capacity))},
                                 {"title", size + ": " + share.name}});
    legend +=
        element("li", {{"class", share.style}}, element("b", size) + " " + html_text(share.name));
  }
  return element("figure",
                 caption(title, facts) +
                     element("div", {{"class", "bar"}, {"aria-hidden", "true"}}, segments) +
                     element("ul", {{"class", "legend"}}, legend)) +
         "\n";
}

std::string style_of_other(std::size_t number) { return fmt::format("other{}", number % 3); }

std::string recorded_bar(const ProcessDevice& each, const Report& report) {
  const DeviceMemory& device = *each.device;
  if (device.capacity == 0 || (device.live == 0 && device.sharers.empty() && !device.ran_out))
    return "";
  std::vector<Share> shares = own_parts(device);
  const std::size_t own_count = shares.size();
  std::string unmeasured;
  for (const DeviceSharer& sharer : device.sharers) {
    std::string name = fmt::format("pid {}", sharer.pid);
    if (!sharer.bytes) {
      unmeasured.append(", ").append(name);
      continue;
    }
    name += sharer.in_job ? " of this job" : sharer.owner.empty() ? "" : " of " + sharer.owner;
    if (!sharer.command.empty()) name += ": " + brief(sharer.command, 100);
    shares.push_back({name, *sharer.bytes, style_of_other(shares.size() - own_count)});
  }
  return bar(name_of(each, report),
             size_text(device.capacity) + (device.ran_out ? ", when it ran out" : ", at the end"),
             shares, device.capacity, device.free,
             "the driver and others" + brief(unmeasured, 100));
}

std::string logged_bar(const GpuState& gpu) {
  if (gpu.capacity == 0 || !gpu.used) return "";
  std::vector<GpuTenant> tenants = gpu.tenants;
  std::ranges::stable_sort(tenants, std::greater(), &GpuTenant::bytes);
  std::vector<Share> shares;
  shares.reserve(tenants.size());
  for (const GpuTenant& tenant : tenants) {
    shares.push_back({fmt::format("pid {}: {}", tenant.pid, brief(tenant.program, 100)),
                      tenant.bytes, style_of_other(shares.size())});
  }
  if (tenants.empty()) shares.push_back({"in use", *gpu.used, "own"});
  std::string facts = gpu.model.empty() ? "" : brief(gpu.model, 60) + ", ";
  facts += size_text(gpu.capacity);
  if (gpu.utilization) facts += fmt::format(", {}% busy", *gpu.utilization);
  if (gpu.table_line != 0) facts += fmt::format(", in the table at line {}", gpu.table_line);
  return bar(gpu.index ? fmt::format("GPU {}", *gpu.index) : "A GPU", facts, shares, gpu.capacity,
             gpu.capacity - std::min(gpu.capacity, *gpu.used), "not listed");
}

}  // namespace

std::vector<ProcessDevice> telling_devices(const Report& report, std::size_t most) {
  std::vector<ProcessDevice> all;
  for (const Process& process : report.processes) {
    for (const DeviceMemory& device : process.devices) all.push_back({&process, &device});
  }
  const Process* failed = first_failed_process(report);
  std::ranges::stable_sort(all, std::greater(), [&](const ProcessDevice& each) {
    return std::tuple(each.process == failed, each.device->ran_out, each.device->peak);
  });
  all.resize(std::min(all.size(), most));
  return all;
}

std::string name_of(const ProcessDevice& each, const Report& report) {
  const Origin& origin = each.process->origin;
  const std::string name = fmt::format("GPU {}", each.device->index.value_or(each.device->device));
  if (origin.rank) return name + fmt::format(" of rank {}", *origin.rank);
  const auto users = std::ranges::count_if(
      report.processes, [](const Process& process) { return !process.devices.empty(); });
  return users > 1 && origin.pid ? name + fmt::format(" of pid {}", *origin.pid) : name;
}

std::string memory_charts(const Report& report) {
  const std::vector<ProcessDevice> devices = telling_devices(report, most_devices);
  const Chart frame = frame_for(report, devices);
  std::string gpus;
  for (const ProcessDevice& each : devices) gpus += device_chart(each, report, frame);
  const std::string host = host_chart(report.host_memory, frame);
  if (host.empty() && gpus.empty()) return "";
  const bool gpu_matters = !devices.empty() && devices.front().device->ran_out;
  const bool is_cut = telling_devices(report, most_devices + 1).size() > most_devices;
  return element("div", {{"class", "charts"}}, gpu_matters ? gpus + host : host + gpus) +
         (is_cut ? hint("Further GPUs are left out; --format json has them.") : "");
}

std::string device_bars(const Report& report) {
  std::string bars;
  for (const ProcessDevice& each : telling_devices(report, most_shares)) {
    if (!is_only_leftovers(*each.device)) bars += recorded_bar(each, report);
  }
  for (const GpuState& gpu : report.metadata.gpus) bars += logged_bar(gpu);
  return bars;
}

}  // namespace cutriage::analyzer::html
