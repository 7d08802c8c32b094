// Reads a process file without trusting it: the writer shared an address space with a program that
// may have been corrupting memory.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "lib/recording/format/call.h"
#include "lib/recording/reader/collective_reader.h"
#include "lib/recording/reader/cuda_reader.h"
#include "lib/recording/reader/heap_reader.h"
#include "lib/recording/reader/stack_reader.h"
#include "lib/recording/reader/tensor_reader.h"

namespace cutriage::recording {

struct Module {
  std::string path;
  std::string build_id;  // in hexadecimal; may be empty
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t bias = 0;
  std::uint64_t modified_ns = 0;
  std::uint32_t first_generation = 0;
  std::uint32_t last_generation = 0;
};

// Times are nanoseconds since the Unix epoch. process_format.h explains the other members.
struct Crash {
  int tid = 0;
  int signal = 0;
  int code = 0;
  int sender = 0;
  bool stack_has_room = true;
  std::uint64_t time_ns = 0;
  std::uint64_t address = 0;
  std::uint64_t pc = 0;
  std::uint64_t sp = 0;
  std::uint64_t link = 0;
  std::array<std::uint64_t, 32> registers{};
  std::string thread_name;
  std::string exception_type;
  std::string exception_text;
  RawStack stack;
};

struct Failure {
  std::uint64_t number = 0;
  std::uint64_t time_ns = 0;
  std::uint64_t bytes = 0;
  std::uint64_t address_space_limit = 0;
  int tid = 0;
  int error = 0;
  std::uint32_t runtime_version = 0;
  bool recovered = false;
  std::string function;
  RawStack stack;
};

struct Failures {
  std::uint64_t count = 0;    // all that happened
  std::vector<Failure> kept;  // oldest first
};

struct Process {
  int pid = 0;
  int parent_pid = 0;
  std::string host;
  std::string architecture;
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  std::uint64_t created_ns = 0;
  std::optional<int> exit_code;
  std::uint64_t exit_ns = 0;
  std::vector<Module> modules;
  std::vector<Crash> crashes;  // in the order of their arrival
  Failures host_refusals;
  Failures cuda_errors;
  std::vector<Call> calls;  // of all threads, oldest first
  LastSeen last_seen;       // only from a snapshot file
  CudaUse cuda;
  std::vector<DeviceTensors> tensors;
  Heap heap;
  std::vector<Communicator> communicators;
  std::map<std::uint32_t, RawStack> sites;  // those that the rest refers to
  std::vector<std::string> losses;          // what the file could not hold, or no longer does
};

inline bool has_stacks(const Process& process) {
  return process.last_seen.time_ns != 0 || !process.crashes.empty() ||
         !process.host_refusals.kept.empty() || !process.cuda_errors.kept.empty() ||
         !process.sites.empty();
}

class NewerFormat : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws NewerFormat. `name` is the file's, for the message.
void require_known_format(std::uint32_t version, const std::string& name);

// Both throw if this is no process file, or one of a newer format. `name` is for the message.
Process parse_process(std::string_view bytes, const std::string& name);
Process read_process(const std::filesystem::path& path);

}  // namespace cutriage::recording
