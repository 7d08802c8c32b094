// Reads the memory of another process. Allocates nothing.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "lib/stacks/memory.h"

namespace cutriage::supervisor::tracing {

// How many bytes could be read, from the start.
std::size_t read_remote(pid_t tid, std::uint64_t address, std::span<std::byte> bytes);

// For one short walk, since it caches what it has read.
class RemoteMemory final : public stacks::Memory {
 public:
  explicit RemoteMemory(pid_t tid) : tid_(tid) {}

  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const override;
  [[nodiscard]] bool copy_out(std::uint64_t address, std::span<std::byte> bytes) const override;

 private:
  static constexpr std::size_t line_size = 256;
  struct Line {
    std::uint64_t number;
    std::array<std::byte, line_size> bytes;
  };

  pid_t tid_;
  mutable std::array<Line, 61> lines_{};
};

}  // namespace cutriage::supervisor::tracing
