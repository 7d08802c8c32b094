#include "symbols/snapshot_unwinder.h"

#include <elfutils/libdwfl.h>

#include <cstring>
#include <utility>

#include "stacks/frame_chain.h"

namespace cutriage::symbols {
namespace {

using Addresses = std::vector<std::uint64_t>;

constexpr std::size_t deepest_stack = 256;
constexpr pid_t only_thread = 1;  // libdw is shown one thread at a time

// What libdw's callbacks work on.
struct Walk {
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
  const stacks::Architecture& machine = stacks::architecture;
  dwfl_thread_state_register_pc(thread, registers.pc);
  if (machine.link_register >= 0) {
    dwfl_thread_state_registers(thread, machine.link_register, 1, &registers.link);
  }
  return dwfl_thread_state_registers(thread, 0, machine.general_register_count,
                                     registers.general.data());
}

int visit_frame(Dwfl_Frame* frame, void* argument) {
  Walk& walk = *static_cast<Walk*>(argument);
  Dwarf_Addr address = 0;
  if (!dwfl_frame_pc(frame, &address, nullptr)) return DWARF_CB_ABORT;
  walk.files->open_at(address);  // before libdw looks for the caller, as the next line makes it
  bool was_interrupted = false;
  dwfl_frame_pc(frame, &address, &was_interrupted);
  // Below a signal frame the address is exact, so it is made to look like a return address.
  walk.addresses.push_back(was_interrupted && !walk.addresses.empty() ? address + 1 : address);
  return walk.addresses.size() < deepest_stack ? DWARF_CB_OK : DWARF_CB_ABORT;
}

Addresses without_unknown_tail(Addresses addresses, const ModuleFiles& files) {
  while (addresses.size() > 1 && files.module_at(addresses.back()) == nullptr) addresses.pop_back();
  return addresses;
}

class Unwinder {
 public:
  Unwinder(ModuleFiles& files, const stacks::Memory& memory) : walk_{&files, &memory} {}

  Addresses unwind(const ThreadStart& thread) {
    std::optional<stacks::Registers> caller;
    if (thread.called_bad_address) caller = stacks::undo_call(thread.registers, *walk_.memory);
    if (!caller || walk_.files->module_at(caller->pc) == nullptr)
      return best_walk(thread.registers);

    --caller->pc;  // into the call instruction
    Addresses addresses = best_walk(*caller);
    ++addresses.front();
    addresses.insert(addresses.begin(), thread.registers.pc);
    return addresses;
  }

 private:
  Addresses best_walk(const stacks::Registers& registers) {
    Addresses chain(deepest_stack);
    chain.resize(stacks::walk_frame_chain(registers, *walk_.memory, chain));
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
  std::string& piece = pieces_[address];
  if (bytes.size() > piece.size()) piece = std::move(bytes);
}

std::optional<std::uint64_t> CopiedMemory::word_at(std::uint64_t address) const {
  // Pieces may overlap, so the nearest one need not be the one that holds the address.
  for (auto piece = std::make_reverse_iterator(pieces_.upper_bound(address));
       piece != pieces_.rend(); ++piece) {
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
                                      const std::vector<ThreadStart>& threads) {
  Unwinder unwinder(files, memory);
  std::vector<Addresses> result;
  result.reserve(threads.size());
  for (const ThreadStart& thread : threads) result.push_back(unwinder.unwind(thread));
  return result;
}

}  // namespace cutriage::symbols
