// All that differs by architecture. Each file in arch/ implements it for one. Signal-safe.
#pragma once

#include <sys/procfs.h>
#include <ucontext.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "stacks/memory.h"

namespace cutriage::stacks {

struct Registers {
  std::uint64_t pc = 0;
  std::uint64_t sp = 0;
  std::uint64_t link = 0;                   // where the architecture has a link register
  std::array<std::uint64_t, 32> general{};  // by DWARF number
};

struct Architecture {
  const char* name;
  unsigned general_register_count;
  int frame_register;      // the DWARF number of the register that starts the frame chain
  int link_register;       // its DWARF number, or -1 if it is among the general ones or absent
  std::uint64_t red_zone;  // how far below the stack pointer a function may keep data
  const char* unw_prefix;  // of libunwind's symbols for local unwinding
  int unw_pc_register;     // libunwind's UNW_REG_IP
};

extern const Architecture architecture;

Registers registers_of(const ucontext_t& context);
Registers registers_of(const elf_gregset_t& ptrace_registers);

// Stores the program counter and the stack pointer.
void move_to(ucontext_t& context, const Registers& registers);

// The caller's registers, for a thread that has just made a call: `pc` is the return address.
std::optional<Registers> undo_call(const Registers& registers, const Memory& memory);

// One link of the frame chain, which the ABI keeps even where there are no unwind tables.
struct FrameLink {
  std::uint64_t next_frame;
  std::uint64_t return_address;
};
std::optional<FrameLink> frame_link(std::uint64_t frame, const Memory& memory);

// Calls `function` with the stack pointer at `top`. Unwinders can walk back across the switch.
extern "C" void cutriage_call_on_stack(void* argument, void (*function)(void*), std::byte* top);

}  // namespace cutriage::stacks
