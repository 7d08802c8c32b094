#include "supervisor/memory/memory_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <limits>
#include <tuple>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/recording/format/process_format.h"

namespace cutriage::supervisor::memory {
namespace {

using Layout = recording::layout::MemoryFile;

constexpr std::size_t most_samples = std::tuple_size_v<decltype(Layout::samples)>;

// Written out in full, so that no later write needs a new block or page.
os::Descriptor create(const std::string& path) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(Layout)) return {};
  os::Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return file;
  if (!os::write_all(file.get(), std::string(sizeof(Layout), '\0'))) {
    unlink(path.c_str());
    return {};
  }
  flock(file.get(), LOCK_EX | LOCK_NB);
  return file;
}

std::size_t least_missed(const std::vector<MemorySample>& samples, std::uint64_t time) {
  std::size_t best = 1;
  double least = std::numeric_limits<double>::max();
  for (std::size_t i = 1; i + 1 < samples.size(); ++i) {
    const double gap = static_cast<double>(samples[i + 1].time_ns - samples[i - 1].time_ns) /
                       static_cast<double>(time - samples[i].time_ns + 1);
    if (gap < least) {
      least = gap;
      best = i;
    }
  }
  return best;
}

}  // namespace

MemoryFile::MemoryFile(const std::string& path) : file_(create(path)) {
  recording::store_text(header_.magic, recording::memory_magic);
  header_.version = recording::format_version;
  header_.wall_clock_offset_ns = os::wall_clock_ns() - os::now();
  store_header();
}

void MemoryFile::store(const void* bytes, std::size_t size, std::size_t offset) {
  if (file_) std::ignore = pwrite(file_.get(), bytes, size, static_cast<off_t>(offset));
}

void MemoryFile::store_header() { store(&header_, sizeof(header_), 0); }

void MemoryFile::add(const MemorySample& sample) {
  std::size_t slot = samples_.size();
  if (slot == most_samples) {
    const auto index = static_cast<std::ptrdiff_t>(least_missed(samples_, sample.time_ns));
    slot = slots_[index];
    samples_.erase(samples_.begin() + index);
    slots_.erase(slots_.begin() + index);
  }
  samples_.push_back(sample);
  slots_.push_back(slot);
  store(&sample, sizeof(sample), offsetof(Layout, samples) + (slot * sizeof(sample)));
  if (sample.job >= header_.peak.job) header_.peak = sample;
}

}  // namespace cutriage::supervisor::memory
