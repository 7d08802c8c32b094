#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace cutriage::cli {

// Shows on stderr how far a long read has come, if that is a terminal, and wipes the line at the
// end.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void operator()(const std::string& name, std::uint64_t done, std::uint64_t size);

  // For many inputs. Without a terminal, as in CI, it prints a line for each tenth of a thousand or
  // more, and one every ten seconds.
  void count(std::uint64_t done, std::uint64_t total);

 private:
  bool on_terminal_;
  bool shown_ = false;
  std::uint64_t counted_ = 0;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace cutriage::cli
