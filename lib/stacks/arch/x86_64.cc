#include <elf.h>

#include <algorithm>

#include "lib/stacks/architecture.h"
#include "lib/stacks/table_cursor.h"

namespace cutriage::stacks {
namespace {

constexpr int dwarf_rbp = 6;
constexpr int dwarf_rsp = 7;
constexpr std::uint64_t context_registers_offset = 40;

// By DWARF number, each register's index in one of Linux's register lists; rip comes last.
using Order = std::array<std::uint8_t, 17>;
constexpr Order ptrace_order{10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16};
constexpr Order sample_order{0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};
constexpr Order context_order{13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16};

template <typename Word>
Registers reorder(const Word* words, const Order& order) {
  Registers registers;
  for (std::size_t i = 0; i + 1 < order.size(); ++i) registers.general[i] = words[order[i]];
  registers.pc = words[order.back()];
  registers.sp = registers.general[dwarf_rsp];
  return registers;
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
  return FrameLink{*next_frame, *return_address, frame + 16};
}

// Not done on x86-64, whose variable-length instructions would need a real decoder.
std::optional<FrameLink> link_from_code(const Registers& /*registers*/, const Memory& /*memory*/) {
  return std::nullopt;
}

// The prologue has `sub $size, %rsp`, with a size of one byte or of four.
std::uint64_t size_of_variables(std::uint64_t start, std::uint64_t pc, const Memory& memory) {
  constexpr std::uint64_t longest_prologue = 64;
  constexpr std::uint32_t short_form = 0xec8348;
  constexpr std::uint32_t long_form = 0xec8148;
  for (std::uint64_t at = start; at < pc && at - start < longest_prologue; ++at) {
    const std::uint32_t form = TableCursor(memory, at).fixed<std::uint32_t>() & 0xffffffU;
    TableCursor size(memory, at + 3);
    if (form == short_form) return std::max<std::int32_t>(size.fixed<std::int8_t>(), 0);
    if (form == long_form) return std::max(size.fixed<std::int32_t>(), 0);
  }
  return 0;
}

bool returns_from_signal(std::uint64_t pc, const Memory& memory) {
  constexpr std::uint64_t sigreturn = 0x0f'0000000f'c0c748;  // mov $15, %rax; syscall
  return TableCursor(memory, pc).fixed<std::uint64_t>() == sigreturn;
}

bool is_in_system_call(std::uint64_t pc, const Memory& memory) {
  constexpr std::uint16_t system_call = 0x050f;
  return memory.value_at<std::uint16_t>(pc - 2) == system_call;
}

std::optional<Interruption> read_signal_frame(std::uint64_t sp, const Memory& memory) {
  constexpr std::uint64_t context_size = 304;  // Linux's, which is smaller than libc's
  constexpr std::size_t trap_number = 20;
  constexpr std::size_t cr2 = 22;
  constexpr std::uint64_t page_fault = 14;
  const auto saved =
      read_words<std::array<std::uint64_t, cr2 + 1>>(memory, sp + context_registers_offset);
  if (!saved) return std::nullopt;
  return Interruption{
      reorder(saved->data(), context_order),
      (*saved)[trap_number] == page_fault ? std::optional((*saved)[cr2]) : std::nullopt,
      sp + context_size};
}

}  // namespace

constinit const Architecture x86_64{
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .general_register_count = 16,
    .linux_register_count = 27,
    .stack_register = dwarf_rsp,
    .frame_register = dwarf_rbp,
    .red_zone = 128,
    .sampled_registers = 0xff01ff,  // without the flags and the segments
    .from_linux = [](const LinuxRegisters& words) { return reorder(words.data(), ptrace_order); },
    .from_sample = [](const LinuxRegisters& words) { return reorder(words.data(), sample_order); },
    .undo_call = undo_call,
    .frame_link = frame_link,
    .link_from_code = link_from_code,
    .size_of_variables = size_of_variables,
    .returns_from_signal = returns_from_signal,
    .is_in_system_call = is_in_system_call,
    .read_signal_frame = read_signal_frame,
};

#ifdef __x86_64__

static_assert(offsetof(ucontext_t, uc_mcontext.gregs) == context_registers_offset);

constinit const Architecture& architecture = x86_64;

Registers registers_of(const ucontext_t& context) {
  return reorder(&context.uc_mcontext.gregs[0], context_order);
}

void move_to(ucontext_t& context, const Registers& registers) {
  context.uc_mcontext.gregs[REG_RIP] = static_cast<greg_t>(registers.pc);
  context.uc_mcontext.gregs[REG_RSP] = static_cast<greg_t>(registers.sp);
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

#endif

}  // namespace cutriage::stacks
