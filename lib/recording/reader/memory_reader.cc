#include "lib/recording/reader/memory_reader.h"

#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <stdexcept>

#include "lib/os/files.h"
#include "lib/recording/reader/field_reader.h"
#include "lib/recording/reader/process_reader.h"

namespace cutriage::recording {
namespace {

using namespace std::chrono_literals;

// A lock may not reach from one machine to another, so a fresh sample counts where none can be had.
bool is_being_written(const std::string& path, std::uint64_t last_sample_ns) {
  if (flock(os::open_for_reading(path).get(), LOCK_SH | LOCK_NB) == 0) return false;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return errno == EWOULDBLOCK || now - std::chrono::nanoseconds(last_sample_ns) < 1min;
}

template <typename Stored>
auto in_order(const Stored& stored, WallClock wall_time) {
  std::vector<typename Stored::value_type> items;
  for (auto item : stored) {
    item.time_ns = wall_time(item.time_ns);
    if (item.time_ns != 0) items.push_back(item);
  }
  std::ranges::stable_sort(items, {}, &Stored::value_type::time_ns);
  return items;
}

}  // namespace

JobMemory read_job_memory(const std::string& path) {
  layout::MemoryFile file{};
  const std::string bytes = os::read_file(path, sizeof(file));
  if (!bytes.starts_with(memory_magic)) {
    throw std::runtime_error(path + " is not a cutriage memory file");
  }
  std::memcpy(&file, bytes.data(), bytes.size());
  require_known_format(file.header.version, path);
  if (bytes.size() < sizeof(file)) throw std::runtime_error(path + " is cut short");

  layout::MemoryHeader& header = file.header;
  const WallClock wall_time{header.wall_clock_offset_ns};
  for (std::uint64_t* time : {&header.ended_ns, &header.cgroup_kills.rose_ns,
                              &header.machine_kills.rose_ns, &header.peak.time_ns}) {
    *time = wall_time(*time);
  }
  JobMemory memory{header, in_order(file.samples, wall_time), in_order(header.victims, wall_time)};
  memory.is_being_written =
      header.state == layout::MemoryHeader::watching &&
      is_being_written(path, memory.samples.empty() ? 0 : memory.samples.back().time_ns);
  return memory;
}

std::string_view name_of(const layout::MemoryLimit& limit) {
  constexpr std::array names{"", "machine", "cgroup v1", "cgroup v2", "ulimit -v", "ulimit -d"};
  return limit.kind < names.size() ? names[limit.kind] : "";
}

}  // namespace cutriage::recording
