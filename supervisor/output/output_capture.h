// Keeps the head and the tail of what the job writes to stdout and stderr.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/os/files.h"
#include "supervisor/output/burst_log.h"
#include "supervisor/output/relay.h"

namespace cutriage::supervisor {

class OutputCapture {
 public:
  explicit OutputCapture(const std::filesystem::path& folder);

  // In the job, between fork and exec.
  void connect_job() const;
  // In the supervisor, once the job has its ends.
  void release_job_ends();

  // The value of recording::terminals_variable.
  [[nodiscard]] std::string terminals() const;
  [[nodiscard]] std::vector<int> descriptors() const;
  // The descriptors that a forked child needs for the functions below.
  [[nodiscard]] std::vector<int> files() const;
  void child_ended(pid_t child, int status);
  void copy_window_size() const;

  struct Gain {
    bool is_relayed = false;
    std::optional<std::string> text;  // none if it is over the limit
  };
  // For a forked child. Just what each stream has gained since `offsets`, which it advances.
  [[nodiscard]] std::vector<Gain> gains_since(std::vector<std::uint64_t>& offsets,
                                              std::size_t limit) const;

  // For a forked child, while the job runs. What the streams have gained since `offsets`, which it
  // advances, as far as that is kept.
  [[nodiscard]] std::string text_since(std::vector<std::uint64_t>& offsets) const;
  // Also for such a child. Stores what files hold so far, as a relay does all the time.
  [[nodiscard]] std::vector<std::filesystem::path> store_files() const;

  // Notes how far each stream has come, and returns when to call again. Never waits on a file.
  std::chrono::milliseconds sample_times();

  // Lets the output catch up with the job, which has ended, and stores it as text. Returns the text
  // of each stream.
  std::vector<std::string> finish();

 private:
  // A regular file is left with the job, which may seek in it or fsync it, and is read afterwards.
  // A pipe or a terminal gets a relay. A socket or another device is left alone, and not read: a
  // relay could not give the job its errors and its other calls.
  struct Stream {
    std::vector<int> job_descriptors;  // both, if stdout and stderr are one file
    std::filesystem::path stem;
    std::unique_ptr<Relay> relay;
    os::Descriptor file;
    off_t file_start = 0;
    os::Descriptor jobs_file;  // shares its offset with the job's descriptor
    bool appends = false;
    BurstLog bursts;
  };

  // None if Linux does not tell.
  static std::optional<std::uint64_t> written_to(const Stream& stream);
  static bool has_other_writers(const Stream& stream);

  void add(std::vector<int> job_descriptors, const std::filesystem::path& stem);

  std::filesystem::path folder_;
  std::vector<Stream> streams_;
  std::chrono::milliseconds rest_{};
};

// A standard descriptor that the caller left closed must stay closed for the job, and must not be
// taken by a file of ours. This fills each with a close-on-exec placeholder.
void reserve_closed_standard_descriptors();

// As os::say, but gives up if stderr is full: the job may be stuck because nobody reads its output.
bool say_if_possible(std::string_view message);

}  // namespace cutriage::supervisor
