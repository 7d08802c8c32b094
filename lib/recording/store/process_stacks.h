// The stacks of one process with names and lines, stored beside its process file so that a run
// folder can be read where the binaries are not.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "lib/recording/format/frame.h"

namespace cutriage::recording {

struct ThreadStack {
  int tid = 0;
  std::string name;
  std::vector<Frame> frames;  // innermost first
};

struct NumberedStack {
  std::uint64_t number = 0;  // a failure's number, or a site's id
  std::vector<Frame> frames;
};

struct SourceLine {
  std::string file;
  std::uint64_t number = 0;
  std::string text;
};

struct ProcessStacks {
  std::vector<ThreadStack> threads;  // crashed ones first
  std::vector<NumberedStack> host_refusals;
  std::vector<NumberedStack> cuda_errors;
  std::vector<NumberedStack> sites;
  std::vector<std::string> notes;  // why names or threads are missing
  std::string bus_error_file;      // what was mapped at the address of its first crash, a SIGBUS
  std::vector<SourceLine> growing_lines;  // on the stack whose tensors grew the most
};

std::string stacks_text(const ProcessStacks& stacks);
ProcessStacks parse_stacks(std::string_view text);

void write_stacks(const std::filesystem::path& path, const ProcessStacks& stacks);
ProcessStacks read_stacks(const std::filesystem::path& path);

}  // namespace cutriage::recording
