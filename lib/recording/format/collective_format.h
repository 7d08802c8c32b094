// What a process file holds about NCCL.
#pragma once

#include <array>
#include <cstdint>

namespace cutriage::recording::layout {

struct Collective {
  std::uint64_t elements;
  std::int32_t root;
  std::uint16_t function;  // index into ProcessFile::signatures
  std::uint8_t datatype;   // ncclDataType_t, or 255 if out of range
  std::uint8_t reduction;
};

struct Communicator {
  std::uint64_t handle;  // 0 once it is destroyed
  std::uint64_t id;      // the same in all its members; 0 while the place is free
  std::int32_t rank;     // rank and size are -1 if it was split from another
  std::int32_t size;
  std::uint64_t entered;  // collectives, whose numbers count from 1
  std::uint64_t splits;
  std::uint64_t collective_ns;  // when the last was entered
  std::uint64_t exchange_ns;    // likewise for a send or a receive, which have no number
  std::array<Collective, 128> collectives;  // a ring
};

using CommunicatorTable = std::array<Communicator, 64>;

}  // namespace cutriage::recording::layout
