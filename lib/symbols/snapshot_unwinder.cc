#include "lib/symbols/snapshot_unwinder.h"

#include <elfutils/libdwfl.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "lib/stacks/blocked_thread.h"
#include "lib/stacks/frame_chain.h"
#include "lib/symbols/process_memory.h"

namespace cutriage::symbols {
namespace {

using Addresses = std::vector<std::uint64_t>;

constexpr std::size_t deepest_stack = 256;
constexpr pid_t only_thread = 1;  // libdw is shown one thread at a time

// What libdw's callbacks work on.
struct Walk {
  const stacks::Architecture* machine;
  ModuleFiles* files;
  const stacks::Memory* memory;
  stacks::Registers registers;
  Addresses addresses;
};

pid_t next_thread(Dwfl* /*session*/, void* walk, void** thread_argument) {
  return std::exchange(*thread_argument, walk) == nullptr ? only_thread : 0;
}

bool read_word(Dwfl* /*session*/, Dwarf_Addr address, Dwarf_Word* result, void* walk) {
  const auto word = static_cast<Walk*>(walk)->memory->word_at(address);
  *result = word.value_or(0);
  return word.has_value();
}

bool set_registers(Dwfl_Thread* thread, void* walk) {
  const stacks::Registers& registers = static_cast<Walk*>(walk)->registers;
  const stacks::Architecture& machine = *static_cast<Walk*>(walk)->machine;
  dwfl_thread_state_register_pc(thread, registers.pc);
  if (machine.link_register >= 0) {
    dwfl_thread_state_registers(thread, machine.link_register, 1, &registers.link);
  }
  return dwfl_thread_state_registers(thread, 0, machine.general_register_count,
                                     registers.general.data());
}

bool has_tables(Dwfl_Module* module, Dwarf_Addr address) {
  if (module == nullptr) return false;
  for (auto* tables_of : {dwfl_module_eh_cfi, dwfl_module_dwarf_cfi}) {
    Dwarf_Addr bias = 0;
    Dwarf_CFI* tables = tables_of(module, &bias);
    Dwarf_Frame* row = nullptr;
    if (tables == nullptr || dwarf_cfi_addrframe(tables, address - bias, &row) != 0) continue;
    const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(row, std::free);
    return true;
  }
  return false;
}

int visit_frame(Dwfl_Frame* frame, void* argument) {
  Walk& walk = *static_cast<Walk*>(argument);
  Dwarf_Addr address = 0;
  if (!dwfl_frame_pc(frame, &address, nullptr)) return DWARF_CB_ABORT;
  // This comes first: asking whether the frame was interrupted makes libdw look for its caller.
  Dwfl_Module* module = walk.files->open_at(address);
  bool was_interrupted = false;
  dwfl_frame_pc(frame, &address, &was_interrupted);
  // Below a signal frame the address is exact, so it is made to look like a return address.
  walk.addresses.push_back(was_interrupted && !walk.addresses.empty() ? address + 1 : address);
  // Without tables libdw guesses, and on POWER it makes frames up.
  const bool goes_on = walk.addresses.size() < deepest_stack &&
                       has_tables(module, was_interrupted ? address : address - 1);
  return goes_on ? DWARF_CB_OK : DWARF_CB_ABORT;
}

Addresses without_unknown_tail(Addresses addresses, const ModuleFiles& files) {
  while (addresses.size() > 1 && files.module_at(addresses.back()) == nullptr) addresses.pop_back();
  return addresses;
}

class Unwinder {
 public:
  Unwinder(const stacks::Architecture& machine, ModuleFiles& files, const stacks::Memory& memory)
      : walk_{&machine, &files, &memory} {}

  Addresses unwind(const ThreadStart& thread) {
    if (thread.registers.sp == 0 && thread.registers.pc == 0) return {};
    if (thread.is_blocked) return walk_blocked(thread.registers);
    std::optional<stacks::Registers> caller;
    if (thread.called_bad_address)
      caller = walk_.machine->undo_call(thread.registers, *walk_.memory);
    if (!caller || walk_.files->module_at(caller->pc) == nullptr)
      return best_walk(thread.registers);

    --caller->pc;  // into the call instruction
    Addresses addresses = best_walk(*caller);
    ++addresses.front();
    addresses.insert(addresses.begin(), thread.registers.pc);
    return addresses;
  }

 private:
  [[nodiscard]] Addresses walk_blocked(const stacks::Registers& registers) const {
    Addresses addresses(deepest_stack);
    addresses.resize(stacks::walk_blocked_thread(
        registers.pc, registers.sp, ProcessMemory(*walk_.machine, *walk_.memory, *walk_.files),
        addresses));
    return addresses;
  }

  // libdw knows all of DWARF, and our own walk gets past code that has none.
  Addresses best_walk(const stacks::Registers& registers) {
    Addresses chain(deepest_stack);
    chain.resize(stacks::walk_frames(
        registers, ProcessMemory(*walk_.machine, *walk_.memory, *walk_.files), chain));
    chain = without_unknown_tail(std::move(chain), *walk_.files);
    Addresses tables = without_unknown_tail(walk_tables(registers), *walk_.files);
    return tables.size() >= chain.size() ? tables : chain;
  }

  Addresses walk_tables(const stacks::Registers& registers) {
    static constexpr Dwfl_Thread_Callbacks callbacks{.next_thread = next_thread,
                                                     .memory_read = read_word,
                                                     .set_initial_registers = set_registers};
    walk_.registers = registers;
    walk_.addresses.clear();
    // libdw learns the architecture from a module, so it needs one before it can attach.
    walk_.files->open_at(registers.pc);
    Dwfl* session = walk_.files->session();
    if (!attached_)
      attached_ = dwfl_attach_state(session, nullptr, only_thread, &callbacks, &walk_);
    if (attached_) dwfl_getthread_frames(session, only_thread, visit_frame, &walk_);
    return walk_.addresses;
  }

  Walk walk_;
  bool attached_ = false;
};

}  // namespace

void CopiedMemory::add(std::uint64_t address, std::string bytes) {
  largest_ = std::max(largest_, bytes.size());
  std::string& piece = pieces_[address];
  if (bytes.size() > piece.size()) piece = std::move(bytes);
}

void CopiedMemory::add(CopiedMemory other) {
  for (auto& [address, bytes] : other.pieces_) add(address, std::move(bytes));
}

std::optional<std::uint64_t> CopiedMemory::word_at(std::uint64_t address) const {
  // Pieces may overlap, so the nearest one need not be the one that holds the address.
  for (auto piece = std::make_reverse_iterator(pieces_.upper_bound(address));
       piece != pieces_.rend() && address - piece->first < largest_; ++piece) {
    const std::uint64_t offset = address - piece->first;
    std::uint64_t word = 0;
    if (offset >= piece->second.size() || piece->second.size() - offset < sizeof(word)) continue;
    std::memcpy(&word, &piece->second[offset], sizeof(word));
    return word;
  }
  return std::nullopt;
}

std::string CopiedMemory::piece_at(std::uint64_t address) const {
  const auto piece = pieces_.find(address);
  return piece == pieces_.end() ? "" : piece->second;
}

std::vector<Addresses> unwind_threads(ModuleFiles& files, const stacks::Memory& memory,
                                      const std::vector<ThreadStart>& threads,
                                      const stacks::Architecture& machine) {
  Unwinder unwinder(machine, files, memory);
  std::vector<Addresses> result;
  result.reserve(threads.size());
  for (const ThreadStart& thread : threads) result.push_back(unwinder.unwind(thread));
  return result;
}

}  // namespace cutriage::symbols
