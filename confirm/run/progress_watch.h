// Reads how far a run has come, from its recordings and its output, while it runs.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "analyzer/logs/lines/line_splitter.h"
#include "confirm/run/run.h"
#include "lib/os/files.h"

namespace cutriage::analyzer {
class LogFormats;
}

namespace cutriage::confirm {

class ProgressWatch {
 public:
  ProgressWatch(std::filesystem::path folder, const std::vector<std::filesystem::path>& outputs,
                analyzer::LogFormats& formats);
  ProgressWatch(const ProgressWatch&) = delete;
  ProgressWatch& operator=(const ProgressWatch&) = delete;
  ~ProgressWatch() = default;

  // Returns whether any process has made progress since the last sample.
  bool sample();
  // For recordings that have moved.
  void sample_in(std::filesystem::path folder) {
    folder_ = std::move(folder);
    sample();
  }

  [[nodiscard]] const Progress& progress() const { return progress_; }
  // A measure of progress that only grows.
  [[nodiscard]] std::uint64_t work() const { return work_; }
  // The work at the two samples between which the peak of GPU memory last rose.
  struct Growth {
    std::uint64_t after = 0;
    std::uint64_t by = 0;
  };
  [[nodiscard]] Growth last_growth() const { return last_growth_; }
  // The other processes of a job may go on for a while after one has crashed.
  [[nodiscard]] bool has_seen_crash() const { return has_seen_crash_; }
  [[nodiscard]] bool is_behind() const { return is_behind_; }  // with reading the output

 private:
  struct Output {
    os::Descriptor file;
    analyzer::LineSplitter splitter;
  };

  std::uint64_t read_recording(const std::filesystem::path& path);
  void read_line(std::string_view line);

  std::filesystem::path folder_;
  analyzer::LogFormats* formats_;
  std::deque<Output> outputs_;
  std::deque<std::string> latest_steps_;
  Progress progress_;
  std::uint64_t work_ = 0;
  Growth last_growth_;
  std::uint64_t gpu_peak_ = 0;  // of any process on any GPU
  bool has_seen_crash_ = false;
  bool is_behind_ = false;
};

}  // namespace cutriage::confirm
