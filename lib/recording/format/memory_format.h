// The layout of a job's memory file: what the supervisor saw of the host memory of the whole
// process tree. It is kept up to date while the job runs, so that it outlives the supervisor. Times
// are those of CLOCK_MONOTONIC. The writer holds an exclusive flock on it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "lib/recording/format/fields.h"

namespace cutriage::recording {

inline constexpr std::string_view memory_magic = "CUTRIMEM";

namespace layout {

struct MemoryLimit {
  enum Kind : std::uint8_t { unknown, machine, cgroup_v1, cgroup_v2, address_space, data_size };
  std::uint64_t kind;
  std::uint64_t bytes;
  std::uint64_t used;      // by the job and all others under the limit, without reclaimable cache
  std::uint64_t headroom;  // with the swap that may still be used
};

struct MemorySample {
  std::uint64_t time_ns;  // 0 for none
  std::uint64_t job;      // anonymous and shared memory, with each page counted once
  std::uint64_t shared;   // in /dev/shm
  std::uint64_t processes;
  MemoryLimit limit;  // the one with the least headroom
};

// One of Linux's counters of OOM kills.
struct KillCount {
  std::uint64_t is_readable;
  std::uint64_t rose_ns;  // when a rise was last noticed; 0 for never
};

// A process of the job that ended just as Linux counted or logged an OOM kill.
struct Victim {
  enum Answer : std::uint8_t { unknown, no, yes };
  std::uint64_t time_ns;  // 0 for none
  std::uint64_t held;     // at the last sample
  MemoryLimit limit;      // of a cgroup or the machine, at the last sample
  std::int32_t pid;
  std::uint8_t by_sigkill;  // each of these is an Answer
  std::uint8_t counted_by_cgroup;
  std::uint8_t counted_by_machine;
  std::uint8_t named_by_log;  // no: the log names another process
  Text<16> program;
};

struct MemoryHeader {
  enum State : std::uint8_t { watching, finished, abandoned };  // abandoned: the job outlived it
  Text<8> magic;
  std::uint32_t version;
  std::uint32_t state;
  std::uint64_t wall_clock_offset_ns;
  std::uint64_t shared_capacity;
  std::uint64_t kills_group;  // memory.oom.group: an OOM kill takes the whole cgroup
  std::uint64_t ended_ns;
  KillCount cgroup_kills;
  KillCount machine_kills;
  MemorySample peak;
  std::array<Victim, 16> victims;  // the latest, in no order
};

struct MemoryFile {
  MemoryHeader header;
  std::array<MemorySample, 512> samples;  // in no order; the older, the farther apart
};

}  // namespace layout
}  // namespace cutriage::recording
