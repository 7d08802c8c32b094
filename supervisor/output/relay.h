// Carries one stream of the job's output to its destination, and keeps its head and tail. Each
// relay is a small process of its own, so children that outlive the job can write on.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "lib/os/files.h"
#include "lib/recording/store/output_buffer.h"

namespace cutriage::supervisor {

class Relay {
 public:
  // The job gets a pty if `destination` is a terminal, else a pipe.
  Relay(int destination, const std::filesystem::path& buffer_file);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  [[nodiscard]] int job_end() const { return job_end_.get(); }
  void close_job_end() { job_end_.reset(); }
  [[nodiscard]] std::vector<int> descriptors() const {
    return {control_.get(), source_.get(), destination_.get()};
  }

  // A relay that is killed is started again. Its two sides are held open here for that.
  void child_ended(pid_t child, int status);

  // A pty's entry in recording::terminals_variable. Empty for a pipe.
  [[nodiscard]] const std::string& terminal_entry() const { return terminal_entry_; }

  void copy_window_size() const;
  [[nodiscard]] std::uint64_t total() const { return buffer_.total(); }
  [[nodiscard]] std::string text() const { return buffer_.text(); }
  // The bytes between two recent totals. None if they are no longer kept.
  [[nodiscard]] std::optional<std::string> recent(std::uint64_t start, std::uint64_t end) const;

  // Waits until all that the job has written is passed on, and returns what was kept of it.
  [[nodiscard]] std::string finish() const;

 private:
  void start();

  recording::OutputBuffer buffer_;
  os::Descriptor destination_;
  os::Descriptor source_;
  int restarts_ = 0;
  pid_t pid_ = 0;
  os::Descriptor job_end_;
  os::Descriptor control_;
  std::string terminal_entry_;
};

}  // namespace cutriage::supervisor
