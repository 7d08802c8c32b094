#include <elf.h>

#include <algorithm>

#include "lib/stacks/arch/code_path.h"
#include "lib/stacks/architecture.h"
#include "lib/stacks/table_cursor.h"

namespace cutriage::stacks {
namespace {

constexpr int dwarf_x29 = 29;
constexpr int dwarf_x30 = 30;
constexpr int dwarf_sp = 31;
constexpr int ptrace_pc = 32;
constexpr std::uint64_t machine_context_offset = 176;
// Pointer authentication signs a return address in the bits above the user address space.
constexpr std::uint64_t code_mask = 0xffff'ffff'ffff;

// Signal contexts, ptrace and samples all give x0 to x30, sp and pc.
Registers from_words(const std::uint64_t* words) {
  Registers registers{
      .pc = words[ptrace_pc], .sp = words[dwarf_sp], .link = words[dwarf_x30] & code_mask};
  std::copy_n(words, registers.general.size(), registers.general.begin());
  return registers;
}

// x30 is the return address if the function will save it or return through it before it
// overwrites it.
struct LinkReader {
  bool link_is_return_address = false;

  Flow read(std::uint32_t code) {
    const auto is = [code](std::uint32_t mask, std::uint32_t bits) {
      return (code & mask) == bits;
    };
    const bool is_indirect = is(0xfe000000, 0xd6000000);
    const std::uint32_t indirect_kind = (code >> 21U) & 7U;
    const bool moves_link = is(0xfe007c00, 0xa8007800) ||  // ldp or stp xN, x30
                            is(0xfe00001f, 0xa800001e) ||  // ldp or stp x30, xN
                            is(0xfe80001f, 0xf800001e);    // ldr or str x30
    const bool loads = is(0x00400000, 0x00400000);
    link_is_return_address = (moves_link && !loads) ||
                             (is_indirect && indirect_kind == 2) ||  // ret
                             is(0xff8003ff, 0x910003fd);             // add x29, sp, N
    const bool calls = is(0xfc000000, 0x94000000) || (is_indirect && indirect_kind == 1);
    if (link_is_return_address || moves_link || calls) return {Flow::decided};
    if (is(0xfc000000, 0x14000000)) return {Flow::jump, signed_field(code, 0, 26) * 4};
    if (is(0xff000000, 0x54000000) || is(0x7e000000, 0x34000000)) {  // b.cond, cbz
      return {Flow::branch, signed_field(code, 5, 19) * 4};
    }
    if (is(0x7e000000, 0x36000000)) return {Flow::branch, signed_field(code, 5, 14) * 4};  // tbz
    const bool traps = is(0xffff0000, 0) || is(0xffe0001f, 0xd4200000);  // udf, brk
    return {is_indirect || traps ? Flow::dead_end : Flow::onward};
  }
};

std::optional<FrameLink> frame_link(std::uint64_t frame, const Memory& memory) {
  const auto next_frame = memory.word_at(frame);
  const auto return_address = memory.word_at(frame + 8);
  if (!next_frame || !return_address) return std::nullopt;
  return FrameLink{*next_frame, *return_address & code_mask};
}

std::optional<FrameLink> link_from_code(const Registers& registers, const Memory& memory) {
  const auto state = read_ahead<LinkReader>(registers.pc, memory);
  if (!state) return std::nullopt;
  const std::uint64_t frame = registers.general[dwarf_x29];
  if (state->link_is_return_address) return FrameLink{frame, registers.link};
  return frame_link(frame, memory);
}

// The vDSO has had no tables for this since Linux 5.8.
bool returns_from_signal(std::uint64_t pc, const Memory& memory) {
  constexpr std::uint64_t sigreturn = 0xd4000001'd2801168;  // mov x8, #139; svc #0
  return TableCursor(memory, pc).fixed<std::uint64_t>() == sigreturn;
}

bool is_in_system_call(std::uint64_t pc, const Memory& memory) {
  // Linux has already stepped back to a call that it means to restart.
  constexpr std::uint32_t svc = 0xd4000001;
  return memory.value_at<std::uint32_t>(pc - 4) == svc || memory.value_at<std::uint32_t>(pc) == svc;
}

std::optional<Interruption> read_signal_frame(std::uint64_t sp, const Memory& memory) {
  constexpr std::uint64_t info_size = 128;
  const std::uint64_t context = sp + info_size + machine_context_offset;
  // The fault's address, and then the registers.
  const auto saved = read_words<std::array<std::uint64_t, ptrace_pc + 2>>(memory, context);
  if (!saved) return std::nullopt;
  // Only after a fault does a record of its syndrome follow that of the vector registers.
  constexpr std::uint64_t second_record_offset = 288 + 528;
  constexpr std::uint64_t syndrome_record = 0x10'45535201;
  const bool has_faulted = memory.word_at(context + second_record_offset) == syndrome_record;
  return Interruption{from_words(&(*saved)[1]),
                      has_faulted ? std::optional(saved->front()) : std::nullopt, sp};
}

}  // namespace

constinit const Architecture aarch64{
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .general_register_count = 32,
    .linux_register_count = 34,
    .stack_register = dwarf_sp,
    .frame_register = dwarf_x29,
    .red_zone = 0,
    .code_mask = code_mask,
    .sampled_registers = 0x1'ffff'ffff,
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

#ifdef __aarch64__

static_assert(offsetof(ucontext_t, uc_mcontext) == machine_context_offset);

constinit const Architecture& architecture = aarch64;

Registers registers_of(const ucontext_t& context) {
  const mcontext_t& machine = context.uc_mcontext;
  Registers registers{
      .pc = machine.pc, .sp = machine.sp, .link = machine.regs[dwarf_x30] & code_mask};
  std::ranges::copy(machine.regs, registers.general.begin());
  registers.general[dwarf_sp] = machine.sp;
  return registers;
}

void move_to(ucontext_t& context, const Registers& registers) {
  context.uc_mcontext.pc = registers.pc;
  context.uc_mcontext.sp = registers.sp;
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

#endif

}  // namespace cutriage::stacks
