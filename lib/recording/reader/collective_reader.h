// The NCCL communicators of a process file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cutriage::recording {

namespace layout {
struct ProcessFile;
}  // namespace layout

// collective_format.h explains the members.
struct Collective {
  std::string function;
  std::uint64_t elements = 0;
  int root = 0;
  int datatype = 0;
  int reduction = 0;
};

struct Communicator {
  std::uint64_t id = 0;
  int rank = -1;
  int size = -1;
  std::uint64_t entered = 0;
  std::uint64_t collective_ns = 0;  // these two since the Unix epoch, in a Process
  std::uint64_t exchange_ns = 0;
  std::vector<Collective> latest;  // the last has the number `entered`
};

std::vector<Communicator> parse_communicators(const layout::ProcessFile& file);

}  // namespace cutriage::recording
