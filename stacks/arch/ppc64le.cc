#include <algorithm>

#include "stacks/architecture.h"

namespace cutriage::stacks {
namespace {

constexpr int dwarf_r1 = 1;
constexpr int dwarf_link = 65;
// Signal contexts and ptrace both give the kernel's pt_regs.
constexpr int kernel_pc = 32;
constexpr int kernel_link = 36;
// Where ELFv2 has a callee store its return address in the caller's frame.
constexpr std::uint64_t link_save_offset = 16;

template <typename Word>
Registers from_kernel(const Word* words) {
  Registers registers{.pc = words[kernel_pc], .sp = words[dwarf_r1], .link = words[kernel_link]};
  std::copy_n(words, registers.general.size(), registers.general.begin());
  return registers;
}

}  // namespace

const Architecture architecture{.name = "ppc64le",
                                .general_register_count = 32,
                                .frame_register = dwarf_r1,
                                .link_register = dwarf_link,
                                .red_zone = 288,
                                .unw_prefix = "_ULppc64_",
                                .unw_pc_register = 114};

Registers registers_of(const ucontext_t& context) {
  return from_kernel(&context.uc_mcontext.gp_regs[0]);
}

Registers registers_of(const elf_gregset_t& ptrace_registers) {
  return from_kernel(&ptrace_registers[0]);
}

void move_to(ucontext_t& context, const Registers& registers) {
  context.uc_mcontext.gp_regs[kernel_pc] = registers.pc;
  context.uc_mcontext.gp_regs[dwarf_r1] = registers.sp;
}

std::optional<Registers> undo_call(const Registers& registers, const Memory& /*memory*/) {
  Registers caller = registers;
  caller.pc = registers.link;
  return caller;
}

std::optional<FrameLink> frame_link(std::uint64_t frame, const Memory& memory) {
  const auto next_frame = memory.word_at(frame);
  if (!next_frame) return std::nullopt;
  const auto return_address = memory.word_at(*next_frame + link_save_offset);
  if (!return_address) return std::nullopt;
  return FrameLink{*next_frame, *return_address};
}

// The new stack starts with a frame whose back chain is the old stack pointer.
asm(R"(
  .pushsection .text
  .globl cutriage_call_on_stack
  .hidden cutriage_call_on_stack
  .type cutriage_call_on_stack, @function
  .p2align 2
cutriage_call_on_stack:
  .cfi_startproc
  mflr 0
  std 0, 16(1)
  std 31, -8(1)
  .cfi_offset 65, 16
  .cfi_offset 31, -8
  mr 31, 1
  .cfi_def_cfa_register 31
  stdu 1, -32(5)
  mr 1, 5
  std 2, 24(1)
  mr 12, 4
  mtctr 12
  bctrl
  ld 2, 24(1)
  mr 1, 31
  .cfi_def_cfa_register 1
  ld 0, 16(1)
  ld 31, -8(1)
  mtlr 0
  .cfi_restore 65
  .cfi_restore 31
  blr
  .cfi_endproc
  .size cutriage_call_on_stack, . - cutriage_call_on_stack
  .popsection
)");

}  // namespace cutriage::stacks
