#include "lib/symbols/symbolizer.h"

#include <elfutils/libdwfl.h>

#include <string_view>
#include <tuple>

#include "lib/symbols/demangle.h"

namespace cutriage::symbols {
namespace {

// Among aliases such as raise, gsignal and __GI_raise, the one that people call sorts first.
auto preference(std::string_view name, const GElf_Sym& symbol) {
  return std::tuple(name.find_first_not_of('_'), GELF_ST_BIND(symbol.st_info) != STB_GLOBAL,
                    name.size());
}

// One pass over the table: libdw's own look-up scans all of it for each address.
std::map<std::uint64_t, std::string> symbol_names(Dwfl_Module* module, const SourceFrames& frames) {
  std::map<std::uint64_t, std::pair<std::string_view, GElf_Sym>> best;
  const int count = dwfl_module_getsymtab(module);
  for (int index = 1; index < count; ++index) {
    GElf_Sym symbol;
    GElf_Addr start = 0;
    const char* text =
        dwfl_module_getsym_info(module, index, &symbol, &start, nullptr, nullptr, nullptr);
    if (text == nullptr || symbol.st_shndx == SHN_UNDEF ||
        GELF_ST_TYPE(symbol.st_info) != STT_FUNC) {
      continue;
    }
    for (auto frame = frames.lower_bound(start);
         frame != frames.end() && frame->first - start < symbol.st_size; ++frame) {
      std::string_view name = text;
      name = name.substr(0, name.find_first_of("@."));  // a version, or a suffix such as .cold
      const auto [known, is_new] = best.try_emplace(frame->first, name, symbol);
      if (preference(name, symbol) < preference(known->second.first, known->second.second)) {
        known->second = {name, symbol};
      }
    }
  }
  std::map<std::uint64_t, std::string> names;
  for (const auto& [address, symbol] : best) {
    names[address] = demangle_symbol(std::string(symbol.first));
  }
  return names;
}

}  // namespace

SourceFrames symbolize(ModuleFiles& files, std::span<const std::uint64_t> addresses,
                       std::span<const std::uint64_t> brief) {
  std::map<Dwfl_Module*, SourceFrames> by_module;
  for (const std::uint64_t address : addresses) by_module[files.open_at(address)][address];
  std::map<Dwfl_Module*, SourceFrames> brief_by_module;
  for (const std::uint64_t address : brief) brief_by_module[files.open_at(address)][address];
  for (const auto& entry : brief_by_module) by_module[entry.first];

  SourceFrames result;
  for (auto& [opened, frames] : by_module) {
    SourceFrames& more = brief_by_module[opened];
    // The time may be up by now.
    Dwfl_Module* module = files.open_at((frames.empty() ? more : frames).begin()->first);
    if (module != nullptr && !frames.empty()) describe_from_dwarf(module, frames);
    frames.merge(more);
    for (auto& entry : frames) {
      if (entry.second.empty()) entry.second.emplace_back();
    }
    if (module != nullptr) {
      for (auto& [address, name] : symbol_names(module, frames)) {
        frames[address].back().function = std::move(name);
      }
    }
    result.merge(frames);
  }
  return result;
}

}  // namespace cutriage::symbols
