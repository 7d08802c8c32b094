#include "confirm/run/progress_watch.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>

#include "analyzer/logs/log_formats.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/process_format.h"
#include "lib/text/regex.h"

namespace cutriage::confirm {
namespace {

namespace layout = recording::layout;

// So that a flood of output cannot keep the run from being stopped.
constexpr std::size_t most_read_at_once = std::size_t{256} * 1024;
// Ranks take turns, so a step that is only being repeated need not be the very last.
constexpr std::size_t remembered_steps = 8;

std::uint64_t number_at(int file, std::size_t offset) {
  std::uint64_t number = 0;
  return pread(file, &number, sizeof(number), static_cast<off_t>(offset)) == sizeof(number) ? number
                                                                                            : 0;
}

std::string captures(const RE2& pattern, std::string_view line) {
  std::string all;
  re2::StringPiece rest = piece(line);
  for (std::string each; RE2::FindAndConsume(&rest, pattern, &each);) all += each + " ";
  return all;
}

}  // namespace

ProgressWatch::ProgressWatch(fs::path folder, const std::vector<fs::path>& outputs,
                             analyzer::LogFormats& formats)
    : folder_(std::move(folder)), formats_(&formats) {
  for (const fs::path& path : outputs) {
    outputs_.push_back(
        {os::open_for_reading(path),
         analyzer::LineSplitter([this](const auto& line) { read_line(line.text); })});
  }
}

// A hung job may go on printing, so a line counts only if its counters are new.
void ProgressWatch::read_line(std::string_view line) {
  static const RE2 counter(
      R"((?i)(?:\b|_)(?:step|iter(?:ation)?|epoch|batch|episode|round)\W{0,4}(\d+))", RE2::Latin1);
  static const RE2 fraction(R"((\d+) ?/ ?\d)", RE2::Latin1);
  std::string step = captures(counter, line);
  if (formats_->match(line, {}).shows_progress) {
    step += captures(fraction, line);
    if (step.empty()) step = line;
  }
  if (step.empty() || std::ranges::find(latest_steps_, step) != latest_steps_.end()) return;
  if (latest_steps_.size() == remembered_steps) latest_steps_.pop_front();
  latest_steps_.push_back(std::move(step));
  ++progress_.lines;
}

// Returns the work of that process.
std::uint64_t ProgressWatch::read_recording(const fs::path& path) {
  using layout::ProcessFile;
  const os::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return 0;
  constexpr std::size_t cuda = offsetof(ProcessFile, cuda);
  std::uint64_t launches = number_at(file.get(), cuda + offsetof(layout::CudaTable, launches));
  std::uint64_t waits = 0;
  for (std::size_t at = 0; at < sizeof(layout::CudaTable::devices); at += sizeof(layout::Device)) {
    const std::size_t device = cuda + offsetof(layout::CudaTable, devices) + at;
    waits = std::max(waits, number_at(file.get(), device + offsetof(layout::Device, steps)));
    const std::uint64_t peak = number_at(file.get(), device + offsetof(layout::Device, peak));
    gpu_peak_ = std::max(gpu_peak_, peak);
  }
  std::uint64_t calls = 0;
  for (std::size_t at = 0; at < sizeof(ProcessFile::rings); at += sizeof(layout::CallRing)) {
    const std::size_t ring = offsetof(ProcessFile, rings) + at;
    calls += number_at(file.get(), ring + offsetof(layout::CallRing, completed));
    launches += number_at(file.get(), ring + offsetof(layout::CallRing, launches));
  }
  progress_.launches = std::max(progress_.launches, launches);
  progress_.waits = std::max(progress_.waits, waits);
  progress_.calls = std::max(progress_.calls, calls);
  has_seen_crash_ =
      has_seen_crash_ || number_at(file.get(), offsetof(ProcessFile, crashes.count)) > 0;
  return launches + calls;
}

bool ProgressWatch::sample() {
  is_behind_ = false;
  std::string bytes(most_read_at_once, '\0');
  for (Output& output : outputs_) {
    const ssize_t size = read(output.file.get(), bytes.data(), bytes.size());
    if (size > 0) output.splitter.feed(std::string_view(bytes).substr(0, size));
    is_behind_ = is_behind_ || size == std::ssize(bytes);
  }
  std::uint64_t work = progress_.lines;
  const std::uint64_t earlier_peak = gpu_peak_;
  std::error_code gone;
  for (fs::recursive_directory_iterator entry(folder_, gone); !gone && entry != end(entry);
       entry.increment(gone)) {
    if (entry->path().extension() == recording::process_suffix)
      work += read_recording(entry->path());
  }
  if (gpu_peak_ > earlier_peak) last_growth_ = {work_, work};
  return work > std::exchange(work_, std::max(work, work_));
}

}  // namespace cutriage::confirm
