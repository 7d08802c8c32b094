#include <algorithm>

#include "stacks/architecture.h"

namespace cutriage::stacks {
namespace {

constexpr int dwarf_x29 = 29;
constexpr int dwarf_x30 = 30;
constexpr int dwarf_sp = 31;
constexpr int ptrace_pc = 32;

// Pointer authentication signs a return address in the bits above the user address space.
std::uint64_t without_signature(std::uint64_t address) { return address & 0xffff'ffff'ffffULL; }

}  // namespace

const Architecture architecture{.name = "aarch64",
                                .general_register_count = 32,
                                .frame_register = dwarf_x29,
                                .link_register = -1,
                                .red_zone = 0,
                                .unw_prefix = "_ULaarch64_",
                                .unw_pc_register = 30};

Registers registers_of(const ucontext_t& context) {
  const mcontext_t& machine = context.uc_mcontext;
  Registers registers{
      .pc = machine.pc, .sp = machine.sp, .link = without_signature(machine.regs[dwarf_x30])};
  std::ranges::copy(machine.regs, registers.general.begin());
  registers.general[dwarf_sp] = machine.sp;
  return registers;
}

Registers registers_of(const elf_gregset_t& ptrace_registers) {
  Registers registers{.pc = ptrace_registers[ptrace_pc],
                      .sp = ptrace_registers[dwarf_sp],
                      .link = without_signature(ptrace_registers[dwarf_x30])};
  std::copy_n(ptrace_registers, registers.general.size(), registers.general.begin());
  return registers;
}

void move_to(ucontext_t& context, const Registers& registers) {
  context.uc_mcontext.pc = registers.pc;
  context.uc_mcontext.sp = registers.sp;
}

std::optional<Registers> undo_call(const Registers& registers, const Memory& /*memory*/) {
  Registers caller = registers;
  caller.pc = registers.link;
  return caller;
}

std::optional<FrameLink> frame_link(std::uint64_t frame, const Memory& memory) {
  const auto next_frame = memory.word_at(frame);
  const auto return_address = memory.word_at(frame + 8);
  if (!next_frame || !return_address) return std::nullopt;
  return FrameLink{*next_frame, without_signature(*return_address)};
}

asm(R"(
  .pushsection .text
  .globl cutriage_call_on_stack
  .hidden cutriage_call_on_stack
  .type cutriage_call_on_stack, %function
  .p2align 2
cutriage_call_on_stack:
  .cfi_startproc
  stp x29, x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset 29, -16
  .cfi_offset 30, -8
  mov x29, sp
  .cfi_def_cfa_register 29
  mov sp, x2
  blr x1
  mov sp, x29
  ldp x29, x30, [sp], 16
  .cfi_restore 29
  .cfi_restore 30
  .cfi_def_cfa 31, 0
  ret
  .cfi_endproc
  .size cutriage_call_on_stack, . - cutriage_call_on_stack
  .popsection
)");

}  // namespace cutriage::stacks
