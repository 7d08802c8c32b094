// What a snapshot needs to know of a process, read in advance. Valid until the process calls exec.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/os/files.h"
#include "lib/stacks/python/interpreter.h"

namespace cutriage::supervisor::tracing {

class ProgramImage {
 public:
  // `tid` is any live thread of the process.
  ProgramImage(pid_t pid, pid_t tid);

  [[nodiscard]] int maps() const { return maps_.get(); }

  [[nodiscard]] bool is_current() const;
  // Whether the loader has got as far as libc, or the program is static.
  [[nodiscard]] bool is_loaded(const stacks::Memory& memory) const;
  [[nodiscard]] bool exports(const stacks::Memory& memory, std::string_view name) const;

  // Searches on each call until Python is found. Allocates nothing, but may wait for page-ins.
  const stacks::python::Interpreter& interpreter(const stacks::Memory& memory);

 private:
  [[nodiscard]] std::uint64_t link_map(const stacks::Memory& memory) const;

  pid_t pid_;
  pid_t tid_;
  os::Descriptor maps_;
  std::string auxiliary_vector_;
  std::uint64_t program_headers_ = 0;
  std::uint64_t program_header_count_ = 0;
  bool is_static_ = false;
  stacks::python::Interpreter interpreter_;
};

}  // namespace cutriage::supervisor::tracing
