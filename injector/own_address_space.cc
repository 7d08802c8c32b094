#include "injector/own_address_space.h"

#include "injector/loader_list.h"
#include "injector/system_calls.h"
#include "lib/recording/writer/process_writer.h"
#include "lib/stacks/unwind_tables.h"

namespace cutriage::injector {

std::optional<std::uint64_t> OwnAddressSpace::word_at(std::uint64_t address) const {
  constexpr std::uint64_t smallest_page = 4096;  // larger pages are only probed more often
  if (address % sizeof(address) != 0) return std::nullopt;
  const std::uint64_t page = address / smallest_page;
  std::uint64_t& known = readable_pages_[page % readable_pages_.size()];
  if (known != page + 1 && !is_readable(address)) return std::nullopt;
  known = page + 1;
  return *reinterpret_cast<const volatile std::uint64_t*>(address);
}

stacks::CodeModule OwnAddressSpace::module_at(std::uint64_t address) const {
  if (modules_ != nullptr) {
    const recording::layout::Module* module = recording::module_at(*modules_, address);
    return module != nullptr ? stacks::CodeModule{module->start, module->unwind_index}
                             : stacks::CodeModule{};
  }
  for (LoaderList list; address < last_found_.start || address >= last_found_.end;) {
    const std::optional<LoadedModule> loaded = list.next();
    if (!loaded) return {};
    last_found_ = loaded->module;
  }
  return {last_found_.start, last_found_.unwind_index};
}

std::uint64_t OwnAddressSpace::function_at(std::uint64_t address) const {
  const auto entry = stacks::find_unwind_entry(*this, module_at(address).unwind_index, address);
  return entry ? entry->code.start : 0;
}

[[gnu::noinline]] stacks::Registers registers_of_caller() {
  stacks::Registers registers{.pc = reinterpret_cast<std::uint64_t>(__builtin_return_address(0)),
                              .sp = reinterpret_cast<std::uint64_t>(__builtin_dwarf_cfa())};
  // On each architecture, a frame starts with the caller's value of the frame register.
  registers.general[stacks::architecture.frame_register] =
      *static_cast<const std::uint64_t*>(__builtin_frame_address(0));
  return registers;
}

}  // namespace cutriage::injector
