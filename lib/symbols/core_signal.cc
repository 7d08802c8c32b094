#include "lib/symbols/core_signal.h"

#include <algorithm>
#include <csignal>

namespace cutriage::symbols {
namespace {

constexpr int deepest_handler = 64;

bool is_bad_access(int signal) { return signal == SIGSEGV || signal == SIGBUS; }

// Linux does not always fill in the signal frame, so it must agree with the registers.
std::optional<SignalInfo> fault_info(const stacks::Interruption& frame,
                                     const stacks::Memory& memory) {
  const auto info = memory.value_at<SignalInfo>(frame.info_address);
  if (!info || info->was_sent() || info->code > SI_KERNEL || info->error != 0) return std::nullopt;
  if (is_bad_access(info->number)) {
    const bool agrees =
        info->code == SI_KERNEL ? info->address == 0 : info->address == frame.fault_address;
    return agrees ? info : std::nullopt;
  }
  const bool is_bad_instruction = info->number == SIGILL || info->number == SIGFPE;
  return is_bad_instruction && info->address == frame.registers.pc ? info : std::nullopt;
}

void take_fault(const stacks::Interruption& frame, const stacks::Memory& memory,
                CoreSignal& signal) {
  if (const std::optional<SignalInfo> info = fault_info(frame, memory)) {
    signal = {signal.tid, *info, frame.registers};
  } else if (signal.info.was_sent() && is_bad_access(signal.info.number) && frame.fault_address) {
    // The handler asked for no details. A code of 1 says no more than that the CPU raised it.
    signal = {signal.tid,
              {.number = signal.info.number, .code = 1, .address = *frame.fault_address},
              frame.registers};
  }
}

void look_below_handlers(CoreSignal& signal, const stacks::AddressSpace& memory) {
  stacks::FrameWalker walker(signal.registers, stacks::FrameWalker::interrupted, memory);
  for (int depth = 0; depth < deepest_handler && walker.step(); ++depth) {
    if (const auto& frame = walker.interruption()) take_fault(*frame, memory, signal);
  }
}

// Where the handler had the signal blocked, it came again just as the handler returned. The frame
// that it returned through is still there, with the very same registers.
void look_below_stack_pointer(CoreSignal& signal, const stacks::AddressSpace& memory) {
  constexpr std::uint64_t largest_signal_frame = 32768;
  const stacks::Registers now = signal.registers;
  for (std::uint64_t distance = 0; distance < largest_signal_frame; distance += 16) {
    const auto frame =
        memory.machine().read_signal_frame((now.sp & ~std::uint64_t{15}) - distance, memory);
    if (frame && frame->registers.pc == now.pc && frame->registers.general == now.general) {
      take_fault(*frame, memory, signal);
      return;
    }
  }
}

bool dumps_core(int signal) {
  constexpr std::array signals{SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,
                               SIGFPE,  SIGSEGV, SIGXCPU, SIGXFSZ, SIGSYS};
  return std::ranges::find(signals, signal) != signals.end();
}

}  // namespace

std::optional<CoreSignal> signal_of(const CoreFile& core, const stacks::AddressSpace& memory) {
  const CoreThread& thread = core.notes().threads.front();
  if (!dumps_core(thread.signal)) return std::nullopt;
  // A debugger stops its process with SIGTRAP.
  if (thread.signal == SIGTRAP && core.notes().is_from_debugger) return std::nullopt;
  CoreSignal signal{thread.tid, {.number = thread.signal, .code = SI_USER}, thread.registers};
  if (thread.info && thread.info->number == thread.signal) signal.info = *thread.info;

  const bool is_from_outside = signal.info.was_sent() && signal.info.sender() != core.notes().pid;
  if (!is_from_outside) look_below_handlers(signal, memory);
  if (!is_from_outside && signal.info.was_sent()) look_below_stack_pointer(signal, memory);
  return signal;
}

}  // namespace cutriage::symbols
