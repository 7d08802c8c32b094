// The files are read and written, not mapped: the job may truncate them, which would raise SIGBUS.

#include "supervisor/memory/process_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/os/units.h"
#include "lib/recording/format/block_shares.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/process_format.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor::memory {
namespace {

using recording::layout::HeapTable;
using recording::layout::OutsideMeasure;
using recording::layout::ProcessFile;
using recording::layout::WatchedBlock;

constexpr std::uint64_t time_for_measures = 3 * os::millisecond;
constexpr std::uint64_t least_change = os::mib;
constexpr std::uint64_t longest_measure_interval = 5 * os::second;

template <typename T>
bool read_heap(const os::Descriptor& file, T& value, std::size_t offset) {
  const auto at = static_cast<off_t>(offsetof(ProcessFile, heap) + offset);
  return pread(file.get(), &value, sizeof(value), at) == sizeof(value);
}

template <typename T>
bool write_heap(const os::Descriptor& file, const T& value, std::size_t offset) {
  const auto at = static_cast<off_t>(offsetof(ProcessFile, heap) + offset);
  return pwrite(file.get(), &value, sizeof(value), at) == sizeof(value);
}

// A process of the job may have loaded another release's injector.
os::Descriptor open_if_of_our_layout(const std::string& path) {
  os::Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (file && lseek(file.get(), 0, SEEK_END) != sizeof(ProcessFile)) file.reset();
  return file;
}

std::optional<std::uint64_t> touched_in(const WatchedBlock& block, const os::Descriptor& page_map) {
  constexpr std::uint64_t present_or_swapped = std::uint64_t{3} << 62U;
  return recording::touched_bytes(
      block.address, block.size, sysconf(_SC_PAGESIZE),
      [&](std::uint64_t first, std::uint64_t pages) -> std::optional<std::uint64_t> {
        std::array<std::uint64_t, recording::window_pages> entries;
        const std::span window(entries.data(), pages);
        if (pread(page_map.get(), window.data(), window.size_bytes(),
                  static_cast<off_t>(first * sizeof(std::uint64_t))) !=
            static_cast<ssize_t>(window.size_bytes())) {
          return std::nullopt;
        }
        return std::ranges::count_if(
            window, [](std::uint64_t entry) { return (entry & present_or_swapped) != 0; });
      });
}

// An estimate for each block under gVisor, which has no pagemap. Neighbouring blocks are one region
// of smaps. Its resident bytes go to the smallest first, since large blocks are often left empty.
std::vector<std::uint64_t> touched_by_region(std::string_view smaps,
                                             std::span<const WatchedBlock> blocks) {
  std::vector<std::size_t> by_size(blocks.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::erase_if(by_size, [&](std::size_t i) { return blocks[i].address == 0; });
  std::ranges::sort(by_size, {}, [&](std::size_t i) { return blocks[i].size; });

  std::vector<std::uint64_t> touched(blocks.size());
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  for (const std::string_view line : split(smaps, '\n')) {
    if (const std::size_t dash = line.find('-'); dash < line.find(' ')) {
      start = leading_number(line, 16).value_or(0);
      end = leading_number(line.substr(dash + 1), 16).value_or(0);
    }
    std::uint64_t left = os::amount_of(line, "Rss").value_or(0);
    for (auto i = by_size.begin(); left != 0 && i != by_size.end(); ++i) {
      const auto& block = blocks[*i];
      const std::uint64_t overlap =
          os::excess(std::min(end, block.address + block.size), std::max(start, block.address));
      touched[*i] += std::min(overlap, left);
      left = os::excess(left, overlap);
    }
  }
  return touched;
}

// The injector's measure or ours, whichever is later. Its time is 0 if there is none.
OutsideMeasure last_measure(const WatchedBlock& block, const OutsideMeasure& outside) {
  return outside.time_ns > std::max(block.placed_ns, block.measured_ns)
             ? outside
             : OutsideMeasure{block.measured_ns, block.touched};
}

// False if the time ran out.
bool measure(const std::string& path, pid_t pid, std::uint64_t deadline) {
  static decltype(HeapTable::watched) blocks;
  static decltype(HeapTable::outside) outside;
  const os::Descriptor file = open_if_of_our_layout(path);
  const os::Descriptor page_map(open(os::proc_path(pid, "pagemap").c_str(), O_RDONLY | O_CLOEXEC));
  const std::uint64_t start = os::now();  // a block placed after this voids the measure
  if (!file || !read_heap(file, blocks, offsetof(HeapTable, watched)) ||
      !read_heap(file, outside, offsetof(HeapTable, outside))) {
    return true;
  }
  std::vector<std::pair<std::uint64_t, std::size_t>> due;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const OutsideMeasure last = last_measure(blocks[i], outside[i]);
    if (blocks[i].address == 0 || blocks[i].size == 0 || last.touched >= blocks[i].size) continue;
    due.emplace_back(last.time_ns, i);
  }
  // The block that was placed last is the likeliest to be filling, so it never waits.
  const auto placed = [](const auto& entry) { return blocks[entry.second].placed_ns; };
  if (!due.empty()) std::ranges::max_element(due, {}, placed)->first = 0;
  std::ranges::sort(due);

  const std::vector<std::uint64_t> estimates =
      page_map || due.empty() || !os::is_in_gvisor()
          ? std::vector<std::uint64_t>()
          : touched_by_region(os::read_text(os::proc_path(pid, "smaps")), blocks);
  std::vector<std::pair<std::size_t, std::uint64_t>> found;
  std::size_t tried = 0;
  for (; tried < due.size() && (tried < 2 || !page_map || os::processor_time() < deadline);
       ++tried) {
    const std::size_t index = due[tried].second;
    if (const auto touched =
            estimates.empty() ? touched_in(blocks[index], page_map) : estimates[index])
      found.emplace_back(index, *touched);
  }
  // The pages of a victim are taken away while we read.
  if (!is_living(pid)) return true;
  for (const auto& [index, touched] : found) {
    write_heap(file, OutsideMeasure{start, touched},
               offsetof(HeapTable, outside) + (index * sizeof(OutsideMeasure)));
  }
  return tried == due.size();
}

}  // namespace

std::string ProcessFiles::latest_file_of(const Member& member) const {
  std::string latest;
  for (int image = 0;; ++image) {
    std::string path =
        fmt::format("{}/{}-{}{}", folder_, member.own_pid, image, recording::process_suffix);
    if (access(path.c_str(), F_OK) != 0) return latest;
    latest = std::move(path);
  }
}

void ProcessFiles::measure_blocks(const std::vector<Member>& members, bool is_calm) {
  if (is_calm && paid_until_ > os::now() + longest_measure_interval) return;
  const std::uint64_t start = os::processor_time();
  const std::uint64_t deadline = start + time_for_measures;
  for (const Member& member : members) {
    Measured& last = measured_[member.pid];
    const std::uint64_t change =
        std::max(member.held, last.held) - std::min(member.held, last.held);
    if (change < least_change && os::now() - last.time < longest_measure_interval) continue;
    const std::string path = latest_file_of(member);
    if (path.empty() || measure(path, member.pid, deadline)) last = {member.held, os::now()};
    if (os::processor_time() >= deadline) break;
  }
  if (is_calm)
    paid_until_ = std::max(paid_until_, os::now()) + (1000 * (os::processor_time() - start));
}

void ProcessFiles::note_end(const Member& member) {
  measured_.erase(member.pid);
  const std::string path = latest_file_of(member);
  if (path.empty()) return;
  if (const os::Descriptor file = open_if_of_our_layout(path)) {
    write_heap(file, os::now(), offsetof(HeapTable, gone_ns));
  }
}

}  // namespace cutriage::supervisor::memory
