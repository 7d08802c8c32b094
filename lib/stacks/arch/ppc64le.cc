#include <elf.h>

#include <algorithm>

#include "lib/stacks/arch/code_path.h"
#include "lib/stacks/architecture.h"
#include "lib/stacks/table_cursor.h"

namespace cutriage::stacks {
namespace {

constexpr int dwarf_r1 = 1;
constexpr int dwarf_link = 65;
// Signal contexts and ptrace both give Linux's pt_regs.
constexpr int pt_regs_pc = 32;
constexpr int pt_regs_link = 36;
constexpr int pt_regs_trap = 40;
constexpr int pt_regs_fault_address = 41;
constexpr std::uint64_t context_registers_offset = 232;
// Where ELFv2 has a callee store its return address in the caller's frame.
constexpr std::uint64_t link_save_offset = 16;

template <typename Word>
Registers from_words(const Word* words) {
  Registers registers{.pc = words[pt_regs_pc], .sp = words[dwarf_r1], .link = words[pt_regs_link]};
  std::copy_n(words, registers.general.size(), registers.general.begin());
  return registers;
}

// Infers the state of a function's frame from the instructions up to its next call or return.
class FrameReader {
 public:
  bool has_frame = false;
  bool link_is_return_address = false;

  Flow read(std::uint32_t code) {
    const std::uint32_t opcode = code >> 26U;
    const std::uint32_t extended = (code >> 1U) & 0x3ffU;
    const bool to_link = opcode == 19 && extended == 16;      // bclr
    const bool to_counter = opcode == 19 && extended == 528;  // bcctr
    if ((opcode == 16 || opcode == 18 || to_link || to_counter) && code % 2 == 1) {
      has_frame = true;  // a call
      return {Flow::decided};
    }
    if (to_link || pushes_frame(code)) {
      link_is_return_address |= !restores_link_;
      return {Flow::decided};
    }
    if (opcode == 18) return {Flow::jump, signed_field(code, 2, 24) * 4};
    if (opcode == 16) return {Flow::branch, signed_field(code, 2, 14) * 4};
    if (opcode == 1) return {Flow::jump, 8};  // a prefix
    if (opcode == 0 || to_counter || code == 0x7fe00008 /* trap */) return {Flow::dead_end};
    if ((code & 0xfc1fffffU) == 0x7c0802a6 /* mflr */) link_is_return_address |= !restores_link_;
    restores_link_ |= (code & 0xfc1fffffU) == 0x7c0803a6;  // mtlr
    has_frame |= pops_frame(code);
    return {};
  }

 private:
  static bool pushes_frame(std::uint32_t code) {
    return (code & 0xffff0003U) == 0xf8210001 ||  // stdu r1, N(r1)
           (code & 0xffff07ffU) == 0x7c21016a;    // stdux r1, r1, rN
  }

  static bool pops_frame(std::uint32_t code) {
    return (code & 0xffe00000U) == 0x38200000 ||  // addi r1, rN, N
           (code & 0xfc1f07ffU) == 0x7c010378 ||  // mr r1, rN
           code == 0xe8210000;                    // ld r1, 0(r1)
  }

  bool restores_link_ = false;
};

std::optional<FrameLink> frame_link(std::uint64_t frame, const Memory& memory) {
  const auto next_frame = memory.word_at(frame);
  if (!next_frame) return std::nullopt;
  const auto return_address = memory.word_at(*next_frame + link_save_offset);
  if (!return_address) return std::nullopt;
  return FrameLink{*next_frame, *return_address, *next_frame};
}

std::optional<FrameLink> link_from_code(const Registers& registers, const Memory& memory) {
  const auto state = read_ahead<FrameReader>(registers.pc, memory);
  if (!state) return std::nullopt;
  const auto caller = state->has_frame ? memory.word_at(registers.sp) : registers.sp;
  if (!caller) return std::nullopt;
  const auto return_address =
      state->link_is_return_address ? registers.link : memory.word_at(*caller + link_save_offset);
  if (!return_address) return std::nullopt;
  return FrameLink{*caller, *return_address, *caller};
}

bool returns_from_signal(std::uint64_t pc, const Memory& memory) {
  constexpr std::uint64_t sigreturn = 0x380000ac'38210080;  // addi r1, r1, 128; li r0, 172
  return TableCursor(memory, pc).fixed<std::uint64_t>() == sigreturn;
}

bool is_in_system_call(std::uint64_t pc, const Memory& memory) {
  constexpr std::uint32_t sc = 0x44000002;
  constexpr std::uint32_t scv = 0x44000001;
  const auto instruction = memory.value_at<std::uint32_t>(pc - 4);
  return instruction == sc || instruction == scv;
}

// A handler without SA_SIGINFO gets the same frame on 64-bit Linux.
std::optional<Interruption> read_signal_frame(std::uint64_t sp, const Memory& memory) {
  constexpr std::uint64_t callers_frame_size = 128;
  constexpr std::uint64_t context_size = 1696;
  const std::uint64_t context = sp + callers_frame_size;
  const auto saved = read_words<std::array<std::uint64_t, pt_regs_fault_address + 1>>(
      memory, context + context_registers_offset);
  if (!saved) return std::nullopt;
  Interruption interruption{from_words(saved->data())};
  const std::uint64_t trap = (*saved)[pt_regs_trap] & 0xff00U;
  if (trap == 0x300) interruption.fault_address = (*saved)[pt_regs_fault_address];  // in data
  if (trap == 0x400) interruption.fault_address = interruption.registers.pc;        // in a fetch

  // After one context, or two if Linux has transactional memory, and a trampoline whose size
  // differs by release, come pointers to the siginfo_t and to the context.
  for (const std::uint64_t end : {context + context_size, context + (2 * context_size)}) {
    for (std::uint64_t at = end; at < end + 80; at += 8) {
      if (memory.word_at(at) == at + 16 && memory.word_at(at + 8) == context) {
        interruption.info_address = at + 16;
      }
    }
  }
  return interruption;
}

}  // namespace

constinit const Architecture ppc64le{
    .name = "ppc64le",
    .elf_machine = EM_PPC64,
    .general_register_count = 32,
    .linux_register_count = 48,
    .stack_register = dwarf_r1,
    .frame_register = dwarf_r1,
    .link_register = dwarf_link,
    .always_keeps_chain = true,
    .red_zone = 288,
    .sampled_registers = 0x1f'ffff'ffff,  // up to the link register, in Linux's order
    .from_linux = [](const LinuxRegisters& words) { return from_words(words.data()); },
    .from_sample = [](const LinuxRegisters& words) { return from_words(words.data()); },
    .undo_call = undo_call_by_link,
    .frame_link = frame_link,
    .link_from_code = link_from_code,
    .size_of_variables = [](auto, auto, const Memory&) { return std::uint64_t{0}; },
    .returns_from_signal = returns_from_signal,
    .is_in_system_call = is_in_system_call,
    .read_signal_frame = read_signal_frame,
};

#ifdef __powerpc64__

static_assert(offsetof(ucontext_t, uc_mcontext.gp_regs) == context_registers_offset);

constinit const Architecture& architecture = ppc64le;

Registers registers_of(const ucontext_t& context) {
  return from_words(&context.uc_mcontext.gp_regs[0]);
}

void move_to(ucontext_t& context, const Registers& registers) {
  context.uc_mcontext.gp_regs[pt_regs_pc] = registers.pc;
  context.uc_mcontext.gp_regs[dwarf_r1] = registers.sp;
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

#endif

}  // namespace cutriage::stacks
