// Carries one stream of the job's output to its destination, and keeps its head and tail. Each
// relay is a small process of its own, so the job can write on when the supervisor is killed, and
// so can children that outlive the job.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "recording/output_buffer.h"
#include "supervisor/child_process.h"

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
  [[nodiscard]] int control() const { return control_.get(); }

  // For a pty: its entry in recording::terminals_variable.
  [[nodiscard]] const std::optional<std::string>& terminal_entry() const { return terminal_entry_; }

  void copy_window_size() const;
  [[nodiscard]] std::uint64_t total() const { return buffer_.total(); }

  // Waits until all that the job has written is passed on, and returns what was kept of it.
  [[nodiscard]] std::string finish() const;

 private:
  recording::OutputBuffer buffer_;
  pid_t pid_ = 0;
  Descriptor job_end_;
  Descriptor control_;
  std::optional<std::string> terminal_entry_;
};

}  // namespace cutriage::supervisor
