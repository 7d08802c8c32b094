#include "supervisor/spool/spool.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/prctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <thread>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/reader/memory_reader.h"
#include "lib/recording/store/run_folder.h"
#include "supervisor/spool/group_access.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;

constexpr os::Clock::duration copy_tick = 250ms;
constexpr os::Clock::duration hurried_tick = 20ms;
constexpr os::Clock::duration shortest_copy_rest = 2s;
constexpr os::Clock::duration longest_copy_rest = 5min;
constexpr std::size_t block_size = 4096;

// NFS, Lustre, GPFS, BeeGFS, CephFS, SMB in three forms, PanFS, WekaFS, 9P and FUSE.
constexpr auto network_types = std::to_array<std::uint32_t>(
    {0x6969, 0x0bd00bd0, 0x47504653, 0x19830326, 0x00c36400, 0x517b, 0xff534d42, 0xfe534d42,
     0xaad7aaea, 0x18031977, 0x01021997, 0x65735546});

// Most of a process file is zeros, which stay holes.
void copy_with_holes(const fs::path& from, const fs::path& to) {
  const os::Descriptor source(open(from.c_str(), O_RDONLY | O_CLOEXEC));
  if (!source) return;  // it has been removed since the listing
  const auto copy_blocks = [&](int copy) {
    static constexpr std::array<char, block_size> zeros{};
    std::array<char, block_size> block{};
    off_t offset = 0;
    for (ssize_t size = 0; (size = read(source.get(), block.data(), block.size())) != 0;
         offset += size) {
      if (size < 0 || (block != zeros && pwrite(copy, block.data(), size, offset) != size))
        return false;
    }
    return ftruncate(copy, offset) == 0;
  };
  if (!os::replace_with(to, 0600, copy_blocks)) os::throw_errno("write " + to.string());
}

// A GPU core dump is too large to copy again and again.
bool is_up_to_date(const fs::path& file, const fs::path& copy) {
  std::error_code missing;
  const std::uintmax_t size = fs::file_size(copy, missing);
  return file.extension() == recording::gpu_core_suffix && !missing &&
         size == fs::file_size(file, missing);
}

// The times of the files that are written only on events, such as a crash or a snapshot.
std::map<fs::path, fs::file_time_type> event_files_in(const fs::path& spool) {
  std::map<fs::path, fs::file_time_type> news;
  std::error_code gone;
  for (const fs::path& file : recording::files_with_suffix(spool, "")) {
    if (file.extension() == ".json" || file.extension() == recording::snapshot_suffix)
      news[file] = fs::last_write_time(file, gone);
  }
  return news;
}

// The fraction of the job's memory limit that was free at the last sample.
double headroom_in(const fs::path& spool) {
  try {
    const auto samples = recording::read_job_memory(spool / recording::memory_file_name).samples;
    if (samples.empty() || samples.back().limit.bytes == 0) return 1;
    return static_cast<double>(samples.back().limit.headroom) /
           static_cast<double>(samples.back().limit.bytes);
  } catch (const std::runtime_error&) {
    return 1;
  }
}

bool try_to_copy(const fs::path& spool, const fs::path& destination) {
  try {
    copy_spool(spool, destination);
    return true;
  } catch (const std::system_error&) {
    return false;  // the server may be back next time
  }
}

void keep_copying(const fs::path& spool, const fs::path& destination, pid_t supervisor) {
  prctl(PR_SET_NAME, "cutriage-spool");
  const os::Clock::time_point start = os::Clock::now();
  os::Clock::time_point copied = start;
  os::Clock::time_point hurry_until = start + shortest_copy_rest;
  double lowest_copied = 1;
  std::map<fs::path, fs::file_time_type> known;
  for (; getppid() == supervisor;
       std::this_thread::sleep_for(os::Clock::now() < hurry_until ? hurried_tick : copy_tick)) {
    const os::Clock::time_point now = os::Clock::now();
    auto news = event_files_in(spool);
    const double headroom = headroom_in(spool);
    // A spike can take all that is left in less than any rest, and the spool may go with the job.
    const bool has_fallen = headroom < 0.75 * lowest_copied;
    const os::Clock::duration rest =
        headroom < 0.1 ? shortest_copy_rest
                       : std::clamp((now - start) / 8, shortest_copy_rest, longest_copy_rest);
    if (!has_fallen && news == known && now - copied < rest) continue;
    if (has_fallen) {
      lowest_copied = headroom;
      hurry_until = now + shortest_copy_rest;
    }
    known = std::move(news);
    try_to_copy(spool, destination);
    copied = os::Clock::now();
  }
  if (try_to_copy(spool, destination)) remove_spool(spool);
}

}  // namespace

bool is_on_network(const fs::path& folder) {
  std::error_code ignored;
  struct statfs system{};
  for (fs::path path = fs::absolute(folder, ignored); statfs(path.c_str(), &system) != 0;
       path = path.parent_path()) {
    if (!path.has_relative_path()) return false;
  }
  if (system.f_type == V9FS_MAGIC && os::is_in_gvisor()) return false;
  return std::ranges::count(network_types, static_cast<std::uint32_t>(system.f_type)) != 0;
}

pid_t start_copying(const fs::path& spool, const fs::path& destination, int mark) {
  return os::fork_child(
      {mark}, [&, supervisor = getpid()] { keep_copying(spool, destination, supervisor); });
}

void copy_spool(const fs::path& spool, const fs::path& destination) {
  std::vector<fs::path> files = recording::files_with_suffix(spool, "");
  std::erase(files, spool / recording::spool_mark_name);
  // A cleaner of temporary files may have been here, and then the copies are all that is left.
  if (files.empty()) return;
  // Whoever sees the job's end in the summary takes the rest to be there.
  std::ranges::stable_partition(
      files, [](const fs::path& file) { return file.filename() != recording::summary_name; });
  for (const fs::path& file : files) {
    const fs::path copy = destination / file.filename();
    if (file.extension() != os::draft_suffix && !is_up_to_date(file, copy))
      copy_with_holes(file, copy);
  }
  std::error_code ignored;
  for (const fs::path& copy : recording::files_with_suffix(destination, "")) {
    const bool may_be_dropped = copy.extension() == recording::process_suffix ||
                                copy.extension() == recording::snapshot_suffix ||
                                copy.native().ends_with(recording::stacks_suffix) ||
                                copy.extension() == recording::live_output_suffix;
    if (may_be_dropped && !fs::exists(spool / copy.filename(), ignored)) fs::remove(copy, ignored);
  }
  share_files(destination);
}

void remove_spool(const fs::path& spool) {
  std::error_code ignored;
  // The mark goes first, so that a half-removed spool is never recovered.
  fs::remove(spool / recording::spool_mark_name, ignored);
  fs::remove_all(spool, ignored);
}

}  // namespace cutriage::supervisor
