// Takes a snapshot in two steps, so that the process is held only for the first.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "lib/os/regions.h"
#include "lib/os/units.h"
#include "supervisor/crash/snapshot.h"
#include "supervisor/tracing/program_image.h"

namespace cutriage::supervisor::tracing {

inline constexpr std::uint64_t most_per_stack = os::mib;

class SnapshotBuffer {
 public:
  // Pages are taken as they are needed.
  explicit SnapshotBuffer(std::size_t capacity);
  SnapshotBuffer(const SnapshotBuffer&) = delete;
  SnapshotBuffer& operator=(const SnapshotBuffer&) = delete;
  ~SnapshotBuffer();

  // From now on, uses only `size` bytes, and keeps them resident.
  void confine_to(std::size_t size);

  // Copies the threads that are in a ptrace stop, the list of files, and all Python frames. `live`
  // is any live thread, since the main thread may have ended. Allocates nothing.
  void fill(ProgramImage& image, pid_t live, std::span<const pid_t> stopped,
            std::span<const std::uint64_t> more_stack_pointers = {});

  // The threads may have ended meanwhile, but should not have been reaped.
  [[nodiscard]] Snapshot unpack(pid_t pid) const;

 private:
  struct Header;
  struct Thread;
  struct Entry;

  [[nodiscard]] std::span<std::byte> usable() const;
  [[nodiscard]] std::span<std::byte> room() const;
  Entry* add(const Entry& entry, std::string_view text = {}, std::string_view more_text = {});
  void copy_registers(std::span<const pid_t> stopped, std::span<const std::uint64_t> more);
  os::Region copy_layout(int maps);
  void copy_memory(pid_t tid, std::uint64_t start, std::uint64_t size);
  void copy_stacks(pid_t tid);
  void copy_python(ProgramImage& image, const stacks::Memory& memory);

  std::span<std::byte> mapping_;  // the header, the threads, and then entries
  Header* header_;
  std::size_t confined_size_ = 0;
  std::span<Thread> threads_;
};

}  // namespace cutriage::supervisor::tracing
