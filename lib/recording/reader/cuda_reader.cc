#include "lib/recording/reader/cuda_reader.h"

#include <functional>

#include "lib/recording/format/process_format.h"
#include "lib/text/strings.h"

namespace cutriage::recording {
namespace {

constexpr std::size_t most_named_launches = 512;
constexpr std::size_t most_named_holdings = 64;

std::string uuid_text(const std::array<std::uint8_t, 16>& uuid) {
  std::string text;
  if (uuid == std::array<std::uint8_t, 16>{}) return text;
  constexpr std::string_view digits = "0123456789abcdef";
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    if (i >= 4 && i <= 10 && i % 2 == 0) text += '-';
    text += {digits[uuid[i] / 16], digits[uuid[i] % 16]};
  }
  return text;
}

DeviceUse device_of(const layout::Device& stored, int number, WallClock wall_time) {
  DeviceUse device{number,      uuid_text(stored.uuid), stored.capacity, stored.live, stored.peak,
                   stored.steps};
  for (const layout::DevicePoint& point : first(stored.points, stored.point_count)) {
    device.timeline.push_back({wall_time(point.time_ns), point.bytes});
  }
  const auto floors = first(stored.floors, stored.steps >> (stored.floor_shift % 64));
  device.floors.assign(floors.begin(), floors.end());
  return device;
}

struct DroppedKernel {
  layout::Launch last;
  std::uint64_t launches = 0;
  std::uint32_t site = 0;
};

std::vector<DroppedKernel> dropped_from(const layout::ProcessFile& file, std::size_t stream) {
  const layout::DroppedKernels& dropped = file.dropped_kernels[stream];
  const layout::FewDroppedKernels& few = file.few_dropped_kernels[stream];
  std::vector<DroppedKernel> kernels;
  for (const auto& kernel : first(few.kernels, few.count < few.kernels.size() ? few.count : 0))
    kernels.push_back({kernel.last, kernel.launches});
  for (std::size_t i = 0; i < dropped.kernels.size(); ++i) {
    const auto& kernel = dropped.kernels[i];
    if (dropped.round != 0 && kernel.round == dropped.round)
      kernels.push_back({kernel.last, kernel.launches, file.launch_sites[stream].dropped[i]});
  }
  return kernels;
}

void add_pending(const layout::ProcessFile& file, std::size_t index, CudaUse& cuda) {
  const layout::CudaTable& table = file.cuda;
  const layout::Stream& stream = table.streams[index];
  if (stream.clean >= stream.launched) return;
  const auto pending = [&](const layout::Launch& launch, std::uint32_t site) {
    constexpr std::uint32_t among_others = layout::LaunchSites::among_others;
    const bool finished =
        launch.correlation != 0 &&
        table.finished[launch.correlation % table.finished.size()] == launch.correlation;
    return PendingLaunch{launch.order,
                         stream.device,
                         stream.handle,
                         kernel_name(table, launch.kernel),
                         is_graph(launch.kernel) ? launch.kernel : 0,
                         finished,
                         1,
                         site & ~among_others,
                         (site & among_others) != 0};
  };
  const auto recent = [&](std::uint64_t age) {
    const std::size_t place = (stream.launched - age) % stream.launches.size();
    return pending(stream.launches[place], file.launch_sites[index].recent[place]);
  };
  const std::uint64_t kept =
      std::min<std::uint64_t>(stream.launched - stream.clean, stream.launches.size());
  std::uint64_t earlier = stream.launched - stream.clean - kept;
  for (const auto& kernel : dropped_from(file, index)) {
    PendingLaunch launch = pending(kernel.last, kernel.site);
    launch.finished = launch.finished || recent(kept).finished;  // a stream keeps its order
    launch.launches = std::min(kernel.launches, earlier);
    earlier -= launch.launches;
    if (launch.launches != 0) cuda.pending.push_back(std::move(launch));
  }
  cuda.earlier_pending += earlier;
  for (std::uint64_t age = kept; age > 0; --age) cuda.pending.push_back(recent(age));
}

// `room` bounds the work on a damaged file, whose lists may all overlap.
std::vector<GraphKernel> kernels_in(const layout::ProcessFile& file, std::uint32_t graph,
                                    std::size_t& room) {
  const auto stored = first(file.graphs.kernels, file.graphs.size);
  std::vector<GraphKernel> kernels;
  for (std::size_t place = graph - graph_bit; place < stored.size() && room > 0; ++place, --room) {
    const auto [kernel, nodes] = stored[place];
    if (nodes == 0 && kernel == 0) return kernels;
    if (nodes == 0) break;
    kernels.push_back({kernel_name(file.cuda, kernel), nodes});
  }
  kernels.emplace_back();
  return kernels;
}

ErrorDetail detail_of(const layout::CudaTable& table, const layout::ErrorDetail& stored) {
  ErrorDetail detail{.purpose = std::min(stored.purpose, Purpose::context),
                     .device = stored.device,
                     .repeats = stored.repeats,
                     .launches = stored.launches,
                     .live = stored.live,
                     .pointer = stored.pointer,
                     .pointer_state = std::min(stored.pointer_state, PointerState::foreign),
                     .block_site = stored.block_site,
                     .kernel = kernel_name(table, stored.kernel)};
  if (stored.free != 0) detail.free = stored.free - 1;
  if (stored.exit_code != layout::ErrorDetail::not_exiting) detail.exit_code = stored.exit_code;
  return detail;
}

}  // namespace

std::string kernel_name(const layout::CudaTable& table, std::uint32_t id) {
  const auto names = first(table.kernel_names, table.kernel_names_size);
  if (id == 0 || id > names.size() || (id > 1 && names[id - 2] != '\0')) return "";
  return text_of(names.subspan(id - 1));
}

CudaUse parse_cuda(const layout::ProcessFile& file, WallClock wall_time) {
  const layout::CudaTable& table = file.cuda;
  CudaUse cuda{.used = table.used != 0,
               .overflowed = table.overflowed != 0,
               .launches = launches_of(file),
               .release_threshold = table.release_threshold,
               .ancestors = split_copy(text_of(table.ancestors), "\n"),
               .tracer = text_of(table.tracer),
               .has_nvbit = table.has_nvbit != 0,
               .driver_log = split_copy(text_of(table.driver_log), "\n"),
               .back_end = std::min(table.back_end, BackEnd::running),
               .back_end_result = table.back_end_result};
  for (std::size_t i = 0; i < table.devices.size(); ++i) {
    cuda.devices.push_back(device_of(table.devices[i], static_cast<int>(i), wall_time));
  }
  for (const layout::Holding& each : first(table.holdings, table.holding_count)) {
    if (each.bytes == 0 && each.bytes_at_oom == 0) continue;
    cuda.holdings.push_back({each.device, std::min(each.kind, MemoryKind::pinned), each.site,
                             each.bytes, each.blocks, each.bytes_at_oom, each.blocks_at_oom});
  }
  std::ranges::stable_sort(cuda.holdings, std::greater(), [](const DeviceHolding& each) {
    return std::max(each.bytes, each.bytes_at_oom);
  });
  for (std::size_t i = 0; i < table.streams.size(); ++i) add_pending(file, i, cuda);
  for (const std::uint64_t launches : file.evicted_launches) cuda.earlier_pending += launches;
  std::ranges::stable_sort(cuda.pending, {}, &PendingLaunch::order);
  std::size_t room = 2 * file.graphs.kernels.size();
  for (const PendingLaunch& launch : cuda.pending) {
    if (launch.graph != 0 && !cuda.graphs.contains(launch.graph))
      cuda.graphs[launch.graph] = kernels_in(file, launch.graph, room);
  }
  if (file.graphs.captures != 0) cuda.capture_site = file.graphs.first_site;
  for (const layout::ErrorDetail& error : table.errors) {
    if (error.number != 0) cuda.errors[error.number] = detail_of(table, error);
  }
  for (const layout::ProfilerCall& call : table.profiler_calls) {
    if (call.time_ns == 0) continue;
    cuda.profiler_calls.push_back({wall_time(call.time_ns), call.launches, call.site, call.result,
                                   std::min(call.action, ProfilerAction::stop_range),
                                   text_of(call.function)});
  }
  std::ranges::stable_sort(cuda.profiler_calls, {}, &ProfilerCall::time_ns);
  return cuda;
}

std::vector<std::uint32_t> sites_of(const CudaUse& cuda) {
  std::vector<std::uint32_t> sites;
  std::map<int, std::size_t> named;
  for (const DeviceHolding& holding : cuda.holdings) {
    if (++named[holding.device] <= most_named_holdings) sites.push_back(holding.site);
  }
  for (const auto& [number, error] : cuda.errors) sites.push_back(error.block_site);
  const auto& pending = cuda.pending;
  for (const PendingLaunch& launch :
       std::span(pending).last(std::min(pending.size(), most_named_launches))) {
    sites.push_back(launch.site);
  }
  for (const ProfilerCall& call : cuda.profiler_calls) sites.push_back(call.site);
  if (cuda.capture_site) sites.push_back(*cuda.capture_site);
  return sites;
}

}  // namespace cutriage::recording
