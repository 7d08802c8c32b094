// The stacks of one process with names and lines, stored beside its process file so that a run
// folder can be read where the binaries are not.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace cutriage::recording {

// What is not known is empty or 0.
struct Frame {
  std::uint64_t address = 0;
  std::string module;
  std::uint64_t offset = 0;  // the address in the module's file, as addr2line takes it
  std::string function;
  std::string file;
  int line = 0;
  bool inlined = false;  // into the next frame
};

struct ThreadStack {
  int tid = 0;
  std::string name;
  std::vector<Frame> frames;  // innermost first
};

struct FailureStack {
  std::uint64_t number = 0;  // Failure::number
  std::vector<Frame> frames;
};

struct ProcessStacks {
  std::vector<ThreadStack> threads;  // crashed ones first
  std::vector<FailureStack> host_refusals;
  std::vector<FailureStack> cuda_errors;
  std::vector<std::string> notes;  // why names or threads are missing
};

void write_stacks(const std::filesystem::path& path, const ProcessStacks& stacks);
ProcessStacks read_stacks(const std::filesystem::path& path);

}  // namespace cutriage::recording
