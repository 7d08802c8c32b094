// The head and the tail of a job's output, in a mapped file of fixed size that outlives SIGKILL.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace cutriage::recording {

inline constexpr std::size_t output_head_size = std::size_t{256} * 1024;
inline constexpr std::size_t output_tail_size = std::size_t{1024} * 1024;

class OutputBuffer {
 public:
  // Creates the file with all its space. A forked child shares the buffer with its parent.
  explicit OutputBuffer(const std::filesystem::path& path);

  // One process appends; it allocates nothing.
  void append(std::string_view bytes) { write_from(total(), bytes); }
  // Replaces what was written from `position` on. A position past the end leaves a gap, which
  // `bytes` must push out of the tail.
  void write_from(std::uint64_t position, std::string_view bytes);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::uint64_t total() const;

  // The text in a file that an OutputBuffer left behind.
  static std::string read(const std::filesystem::path& path);
  // That is the file's first word, where a Jupyter kernel reads it too.
  static std::uint64_t read_total(const std::filesystem::path& path);

 private:
  struct Layout;
  std::shared_ptr<Layout> file_;
};

// Joins the two ends of an output of `total` bytes. If some are missing, it drops the two broken
// lines and says so in a line between.
std::string join_ends(std::string_view head, std::string_view tail, std::uint64_t total);

}  // namespace cutriage::recording
