// Writes the job's memory file. If the disk is full, the samples are kept in memory only.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "lib/os/files.h"
#include "lib/recording/format/memory_format.h"

namespace cutriage::supervisor::memory {

using recording::layout::MemorySample;

class MemoryFile {
 public:
  explicit MemoryFile(const std::string& path);

  [[nodiscard]] int descriptor() const { return file_.get(); }

  recording::layout::MemoryHeader& header() { return header_; }
  void store_header();

  // When the file is full, drops the sample that leaves the smallest gap relative to its age. So
  // the last second has as many samples as the last week.
  void add(const MemorySample& sample);
  // Oldest first.
  [[nodiscard]] const std::vector<MemorySample>& samples() const { return samples_; }

 private:
  void store(const void* bytes, std::size_t size, std::size_t offset);

  os::Descriptor file_;
  recording::layout::MemoryHeader header_{};
  std::vector<MemorySample> samples_;
  std::vector<std::size_t> slots_;  // of each sample, in the file
};

}  // namespace cutriage::supervisor::memory
