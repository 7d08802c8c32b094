// All that differs by architecture. Each file in arch/ describes one, for any machine to use, and
// ends with the part that only that architecture builds. Signal-safe.
#pragma once

#include <sys/procfs.h>
#include <ucontext.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "lib/stacks/memory.h"

namespace cutriage::stacks {

struct Registers {
  std::uint64_t pc = 0;
  std::uint64_t sp = 0;
  std::uint64_t link = 0;                   // where the architecture has a link register
  std::array<std::uint64_t, 32> general{};  // by DWARF number
};

// As ptrace and core files give them. Architectures that have fewer leave the rest unused.
using LinuxRegisters = std::array<std::uint64_t, 48>;

// One link of the frame chain, which the ABI keeps even where there are no unwind tables.
struct FrameLink {
  std::uint64_t next_frame;
  std::uint64_t return_address;
  std::uint64_t stack_pointer = 0;  // the caller's; 0 where the chain does not tell
};

// What Linux saved on the stack when it entered a signal handler.
struct Interruption {
  Registers registers;
  std::optional<std::uint64_t> fault_address;  // of the thread's last bad access to memory
  std::uint64_t info_address = 0;  // a siginfo_t, filled in only for an SA_SIGINFO handler

  [[nodiscard]] bool called_bad_address() const { return fault_address == registers.pc; }
};

struct Architecture {
  const char* name;
  unsigned elf_machine;
  unsigned general_register_count;
  unsigned linux_register_count;
  unsigned stack_register;  // its DWARF number
  unsigned frame_register;  // the DWARF number of the register that starts the frame chain
  int link_register = -1;   // its DWARF number, or -1 if it is among the general ones or absent
  bool always_keeps_chain = false;  // the ABI demands it of every function that calls another
  std::uint64_t red_zone;           // how far below the stack pointer a function may keep data
  std::uint64_t code_mask = ~0ULL;  // removes pointer authentication from a return address
  std::uint64_t sampled_registers;  // those to ask perf_event_open for, as its mask

  Registers (*from_linux)(const LinuxRegisters& words);
  Registers (*from_sample)(const LinuxRegisters& words);
  // The caller's registers, for a thread that has just made a call: `pc` is the return address.
  std::optional<Registers> (*undo_call)(const Registers& registers, const Memory& memory);
  std::optional<FrameLink> (*frame_link)(std::uint64_t frame, const Memory& memory);
  // The link to the caller of a function that was interrupted anywhere, told from the instructions
  // that it would run next. Nothing if they do not tell.
  std::optional<FrameLink> (*link_from_code)(const Registers& registers, const Memory& memory);
  // The least distance from the stack pointer up to the frame record, for a function that keeps a
  // record and has run from `start` to `pc`. 0 if its code does not tell.
  std::uint64_t (*size_of_variables)(std::uint64_t start, std::uint64_t pc, const Memory& memory);
  // Recognizes the code that a signal handler returns to, which may have no unwind table.
  bool (*returns_from_signal)(std::uint64_t pc, const Memory& memory);
  // For a thread that ptrace has stopped.
  bool (*is_in_system_call)(std::uint64_t pc, const Memory& memory);
  // `sp` is the stack pointer as the handler returns.
  std::optional<Interruption> (*read_signal_frame)(std::uint64_t sp, const Memory& memory);
};

extern const Architecture x86_64;
extern const Architecture ppc64le;
extern const Architecture aarch64;

// The rest is about the machine that this runs on.
extern const Architecture& architecture;

Registers registers_of(const ucontext_t& context);

inline Registers registers_of(const elf_gregset_t& ptrace_registers) {
  LinuxRegisters words{};
  for (std::size_t i = 0; i < ELF_NGREG; ++i) words[i] = ptrace_registers[i];
  return architecture.from_linux(words);
}

// Stores the program counter and the stack pointer.
void move_to(ucontext_t& context, const Registers& registers);

// An object of whole words, at an aligned address.
template <typename Object>
std::optional<Object> read_words(const Memory& memory, std::uint64_t address) {
  std::array<std::uint64_t, sizeof(Object) / sizeof(std::uint64_t)> words{};
  for (std::uint64_t& word : words) {
    const auto value = memory.word_at(address);
    if (!value) return std::nullopt;
    word = *value;
    address += sizeof(word);
  }
  return std::bit_cast<Object>(words);
}

// Calls `function` with the stack pointer at `top`. Unwinders can walk back across the switch.
extern "C" void cutriage_call_on_stack(void* argument, void (*function)(void*), std::byte* top);

}  // namespace cutriage::stacks
