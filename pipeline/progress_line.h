// Shows how far a long read has come, on a line of the terminal that is wiped at the end.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace cutriage::pipeline {

class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void operator()(const std::string& name, std::uint64_t done, std::uint64_t size);

  // For many inputs. Without a terminal, as in CI, it prints a line every ten seconds, and
  // one for each tenth of the total if that is a thousand or more.
  void count(std::uint64_t done, std::uint64_t total);

 private:
  bool on_terminal_;
  bool shown_ = false;
  std::uint64_t counted_ = 0;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace cutriage::pipeline
