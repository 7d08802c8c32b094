#include "lib/recording/writer/device_writer.h"

namespace cutriage::recording {

void set_live(layout::Device& device, std::uint64_t bytes, std::uint64_t time_ns) {
  device.live = bytes;
  device.peak = std::max(device.peak, bytes);
  auto& points = device.points;
  std::size_t count = std::min<std::uint64_t>(device.point_count, points.size());
  if (count != 0 && time_ns < points[count - 1].time_ns + device.point_span_ns) {
    points[count - 1].bytes = std::max(points[count - 1].bytes, bytes);
    return;
  }
  if (count == points.size()) {
    count /= 2;
    for (std::size_t i = 0; i < count; ++i) {
      points[i] = {points[2 * i].time_ns, std::max(points[2 * i].bytes, points[(2 * i) + 1].bytes)};
    }
    device.point_span_ns = (time_ns - points.front().time_ns) / count;
  }
  points[count] = {time_ns, bytes};
  publish(device.point_count, count + 1);
}

void end_step(layout::Device& device) {
  auto& floors = device.floors;
  if (device.steps >> (device.floor_shift % 64) >= floors.size()) {
    for (std::size_t i = 0; i < floors.size() / 2; ++i) {
      floors[i] = std::min(floors[2 * i], floors[(2 * i) + 1]);
    }
    ++device.floor_shift;
  }
  const std::uint64_t width = std::uint64_t{1} << (device.floor_shift % 64);
  std::uint64_t& floor = floors[device.steps / width % floors.size()];
  floor = device.steps % width == 0 ? device.live : std::min(floor, device.live);
  publish(device.steps, device.steps + 1);
}

}  // namespace cutriage::recording
