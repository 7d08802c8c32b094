#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "supervisor/snapshot.h"
#include "supervisor/tracing/program_image.h"
#include "supervisor/tracing/regions.h"

namespace cutriage::supervisor::tracing {

// Takes a snapshot in two steps, so that the process is held only for the first.
class SnapshotBuffer {
 public:
  explicit SnapshotBuffer(std::size_t size);
  SnapshotBuffer(const SnapshotBuffer&) = delete;
  SnapshotBuffer& operator=(const SnapshotBuffer&) = delete;
  ~SnapshotBuffer();

  // A forked child does not have them.
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

  // Copies from threads that are in a ptrace stop; there must be one. Allocates nothing.
  void fill(ProgramImage& image, std::span<const pid_t> stopped,
            std::span<const std::uint64_t> more_stack_pointers = {});

  // The threads may have ended meanwhile, but should not have been reaped.
  [[nodiscard]] Snapshot unpack(pid_t pid) const;

 private:
  struct Thread;
  struct Entry;

  [[nodiscard]] std::span<std::byte> room() const;
  Entry* add(const Entry& entry, std::string_view text = {}, std::string_view more_text = {});
  void copy_registers(std::span<const pid_t> stopped, std::span<const std::uint64_t> more);
  Region copy_layout(int maps);
  void copy_memory(pid_t tid, std::uint64_t start, std::uint64_t size);
  void copy_stacks(pid_t tid);
  void copy_python(ProgramImage& image, const stacks::Memory& memory);

  std::span<std::byte> bytes_;  // the threads, and then entries
  std::span<Thread> threads_;
  std::size_t used_ = 0;
  bool is_cut_ = false;
  std::uint32_t unread_python_ = 0;
};

}  // namespace cutriage::supervisor::tracing
