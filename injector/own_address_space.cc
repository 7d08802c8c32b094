#include "injector/own_address_space.h"

#include "injector/system_calls.h"
#include "recording/process_writer.h"

namespace cutriage::injector {

std::optional<std::uint64_t> OwnAddressSpace::word_at(std::uint64_t address) const {
  constexpr std::uint64_t smallest_page = 4096;  // where pages are larger, it asks more often
  if (address % sizeof(address) != 0) return std::nullopt;
  const std::uint64_t page = address / smallest_page;
  std::uint64_t& known = readable_pages_[page % readable_pages_.size()];
  if (known != page + 1 && !is_readable(address)) return std::nullopt;
  known = page + 1;
  return *reinterpret_cast<const volatile std::uint64_t*>(address);
}

stacks::CodeModule OwnAddressSpace::module_at(std::uint64_t address) const {
  const recording::layout::Module* module = recording::module_at(*modules_, address);
  return module != nullptr ? stacks::CodeModule{module->start, module->unwind_index}
                           : stacks::CodeModule{};
}

}  // namespace cutriage::injector
