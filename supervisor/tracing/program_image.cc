#include "supervisor/tracing/program_image.h"

#include <elf.h>
#include <fcntl.h>

#include <cstring>

#include "lib/os/proc.h"
#include "lib/os/regions.h"
#include "lib/os/tasks.h"

namespace cutriage::supervisor::tracing {

ProgramImage::ProgramImage(pid_t pid, pid_t tid)
    : pid_(pid),
      tid_(tid),
      maps_(open(os::proc_path(tid, "maps").c_str(), O_RDONLY | O_CLOEXEC)),
      auxiliary_vector_(os::read_task_file(pid, tid, "auxv")) {
  os::Regions(maps()).next();  // makes Linux allocate the file's buffer now
  Elf64_auxv_t entry{};
  for (std::size_t at = 0; at + sizeof(entry) <= auxiliary_vector_.size(); at += sizeof(entry)) {
    std::memcpy(&entry, &auxiliary_vector_[at], sizeof(entry));
    if (entry.a_type == AT_PHDR) program_headers_ = entry.a_un.a_val;
    if (entry.a_type == AT_PHNUM) program_header_count_ = entry.a_un.a_val;
    if (entry.a_type == AT_BASE) is_static_ = entry.a_un.a_val == 0;
  }
}

bool ProgramImage::is_current() const {
  return os::Regions(maps()).next() && os::read_task_file(pid_, tid_, "auxv") == auxiliary_vector_;
}

bool ProgramImage::is_loaded(const stacks::Memory& memory) const {
  return is_static_ || exports(memory, "__libc_start_main");
}

bool ProgramImage::exports(const stacks::Memory& memory, std::string_view name) const {
  return stacks::python::find_export(memory, link_map(memory), name).address != 0;
}

const stacks::python::Interpreter& ProgramImage::interpreter(const stacks::Memory& memory) {
  if (!interpreter_.is_readable) {
    interpreter_ = stacks::python::find_interpreter(memory, link_map(memory));
  }
  return interpreter_;
}

std::uint64_t ProgramImage::link_map(const stacks::Memory& memory) const {
  return stacks::python::first_link_map(memory, program_headers_, program_header_count_);
}

}  // namespace cutriage::supervisor::tracing
