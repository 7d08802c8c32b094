#include <sys/user.h>

#include <bit>

#include "stacks/architecture.h"

namespace cutriage::stacks {
namespace {

constexpr int dwarf_rbp = 6;
constexpr int dwarf_rsp = 7;

}  // namespace

const Architecture architecture{.name = "x86_64",
                                .general_register_count = 16,
                                .frame_register = dwarf_rbp,
                                .link_register = -1,
                                .red_zone = 128,
                                .unw_prefix = "_ULx86_64_",
                                .unw_pc_register = 16};

Registers registers_of(const ucontext_t& context) {
  constexpr std::array by_dwarf_number{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                       REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                       REG_R12, REG_R13, REG_R14, REG_R15};
  Registers registers;
  for (std::size_t i = 0; i < by_dwarf_number.size(); ++i) {
    registers.general[i] = context.uc_mcontext.gregs[by_dwarf_number[i]];
  }
  registers.pc = context.uc_mcontext.gregs[REG_RIP];
  registers.sp = registers.general[dwarf_rsp];
  return registers;
}

Registers registers_of(const elf_gregset_t& ptrace_registers) {
  const auto r = std::bit_cast<user_regs_struct>(ptrace_registers);
  return {.pc = r.rip,
          .sp = r.rsp,
          .general = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10,
                      r.r11, r.r12, r.r13, r.r14, r.r15}};
}

void move_to(ucontext_t& context, const Registers& registers) {
  context.uc_mcontext.gregs[REG_RIP] = static_cast<greg_t>(registers.pc);
  context.uc_mcontext.gregs[REG_RSP] = static_cast<greg_t>(registers.sp);
}

std::optional<Registers> undo_call(const Registers& registers, const Memory& memory) {
  const auto return_address = memory.word_at(registers.sp);
  if (!return_address) return std::nullopt;
  Registers caller = registers;
  caller.pc = *return_address;
  caller.general[dwarf_rsp] = caller.sp = registers.sp + 8;
  return caller;
}

std::optional<FrameLink> frame_link(std::uint64_t frame, const Memory& memory) {
  const auto next_frame = memory.word_at(frame);
  const auto return_address = memory.word_at(frame + 8);
  if (!next_frame || !return_address) return std::nullopt;
  return FrameLink{*next_frame, *return_address};
}

asm(R"(
  .pushsection .text
  .globl cutriage_call_on_stack
  .hidden cutriage_call_on_stack
  .type cutriage_call_on_stack, @function
cutriage_call_on_stack:
  .cfi_startproc
  pushq %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  movq %rsp, %rbp
  .cfi_def_cfa_register %rbp
  movq %rdx, %rsp
  callq *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size cutriage_call_on_stack, . - cutriage_call_on_stack
  .popsection
)");

}  // namespace cutriage::stacks
