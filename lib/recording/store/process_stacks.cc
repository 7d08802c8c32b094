#include "lib/recording/store/process_stacks.h"

#include "lib/recording/store/json_file.h"

namespace cutriage::recording {

CUTRIAGE_STORED(Frame, address, module, offset, function, file, line, inlined, python)
CUTRIAGE_STORED(ThreadStack, tid, name, frames)
CUTRIAGE_STORED(NumberedStack, number, frames)
CUTRIAGE_STORED(ProcessStacks, threads, host_refusals, cuda_errors, sites, notes)

std::string stacks_text(const ProcessStacks& stacks) { return json_text(stacks); }

ProcessStacks parse_stacks(std::string_view text) {
  return parse_json<ProcessStacks>(text, "a list of stacks");
}

void write_stacks(const std::filesystem::path& path, const ProcessStacks& stacks) {
  write_json_file(path, stacks);
}

ProcessStacks read_stacks(const std::filesystem::path& path) {
  return read_json_file<ProcessStacks>(path);
}

}  // namespace cutriage::recording
