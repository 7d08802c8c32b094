#include "lib/symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <span>

#include "lib/symbols/demangle.h"

namespace cutriage::symbols {
namespace {

constexpr int deepest_nesting = 512;

const char* text_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

Dwarf_Word number_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
  return value;
}

template <typename Visit>
void for_each_within(Dwarf_Die& die, Dwarf_Addr bias, SourceFrames& frames, Visit visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr low = 0;
  Dwarf_Addr high = 0;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &low, &high)) > 0;) {
    if (low == 0) continue;  // code that the linker dropped
    for (auto frame = frames.lower_bound(low + bias);
         frame != frames.end() && frame->first < high + bias; ++frame) {
      visit(frame->first);
    }
  }
}

// For each address, the function that holds it and the calls inlined there, outermost first.
using Calls = std::map<std::uint64_t, std::vector<Dwarf_Die>>;

void find_inlined(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& calls, int depth) {
  Dwarf_Die child;
  if (depth > deepest_nesting || dwarf_child(&parent, &child) != 0) return;
  const std::size_t known = calls.size();
  for (bool more = true; more && calls.size() == known;
       more = dwarf_siblingof(&child, &child) == 0) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_inlined_subroutine) {
      if (dwarf_haspc(&child, address) <= 0) continue;
      calls.push_back(child);
    }
    if (tag != DW_TAG_subprogram) find_inlined(child, address, calls, depth + 1);
  }
}

// One walk serves all addresses. dwarf_getscopes walks once for each, and misses a lambda, whose
// entry is inside that of a function that does not hold the address.
void find_calls(Dwarf_Die& parent, Dwarf_Addr bias, SourceFrames& frames, Calls& calls, int depth) {
  Dwarf_Die child;
  if (depth > deepest_nesting || dwarf_child(&parent, &child) != 0) return;
  for (bool more = true; more; more = dwarf_siblingof(&child, &child) == 0) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram) {
      for_each_within(child, bias, frames, [&](std::uint64_t address) {
        const auto found = calls.find(address);
        if (found == calls.end() || !found->second.empty()) return;
        found->second.push_back(child);
        find_inlined(child, address - bias, found->second, depth + 1);
      });
    }
    if (tag != DW_TAG_inlined_subroutine) find_calls(child, bias, frames, calls, depth + 1);
  }
}

Dwarf_Die declaration_of(Dwarf_Die die) {
  for (const unsigned link : {DW_AT_abstract_origin, DW_AT_specification}) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (dwarf_formref_die(dwarf_attr(&die, link, &attribute), &target) != nullptr) die = target;
  }
  return die;
}

// GCC gives no linkage name to a function that is local to its file.
std::string enclosing_names(Dwarf_Die function) {
  Dwarf_Die declaration = declaration_of(function);
  Dwarf_Die unit;
  if (dwarf_diecu(&declaration, &unit, nullptr, nullptr) == nullptr) return {};
  constexpr std::array without_scopes{DW_LANG_C89, DW_LANG_C, DW_LANG_C99, DW_LANG_C11};
  if (std::ranges::count(without_scopes, dwarf_srclang(&unit)) != 0) return {};
  Dwarf_Die* scopes = nullptr;
  const int count = dwarf_getscopes_die(&declaration, &scopes);
  if (count <= 0) return {};
  const std::unique_ptr<Dwarf_Die, void (*)(void*)> owner(scopes, std::free);
  std::string names;
  for (Dwarf_Die& scope : std::span(scopes + 1, count - 1)) {
    const int tag = dwarf_tag(&scope);
    const char* name = dwarf_diename(&scope);
    if (tag == DW_TAG_compile_unit || tag == DW_TAG_partial_unit || name == nullptr) continue;
    names.insert(0, std::string(name) + "::");
  }
  return names;
}

std::string function_name(Dwarf_Die& function) {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    const char* symbol = text_attribute(function, attribute);
    if (symbol != nullptr && std::string_view(symbol).starts_with("_Z")) {
      return demangle_symbol(symbol);
    }
  }
  const char* name = text_attribute(function, DW_AT_name);
  return name != nullptr ? enclosing_names(function) + name : "";
}

std::string full_path(Dwarf_Die& unit, const char* file) {
  if (file == nullptr) return {};
  const char* folder = text_attribute(unit, DW_AT_comp_dir);
  const bool is_absolute = folder != nullptr && folder[0] == '/';
  return (std::filesystem::path(is_absolute ? folder : "") / file).lexically_normal();
}

std::vector<SourceFrame> describe(Dwarf_Die& unit, Dwarf_Addr address,
                                  std::vector<Dwarf_Die> calls) {
  std::vector<SourceFrame> frames(1);
  if (Dwarf_Line* line = dwarf_getsrc_die(&unit, address)) {
    frames.back().file = full_path(unit, dwarf_linesrc(line, nullptr, nullptr));
    dwarf_lineno(line, &frames.back().line);
  }
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  for (; !calls.empty(); calls.pop_back()) {
    Dwarf_Die& call = calls.back();
    frames.back().function = function_name(call);
    if (dwarf_tag(&call) != DW_TAG_inlined_subroutine) break;
    const char* file =
        dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), nullptr, nullptr);
    frames.push_back({.file = full_path(unit, file),
                      .line = static_cast<int>(number_attribute(call, DW_AT_call_line))});
  }
  return frames;
}

}  // namespace

void describe_from_dwarf(Dwfl_Module* module, SourceFrames& frames) {
  Dwarf_Addr bias = 0;
  Dwarf* dwarf = dwfl_module_getdwarf(module, &bias);
  if (dwarf == nullptr) return;
  // One pass over the units, since clang writes no .debug_aranges for libdw's own look-up.
  Dwarf_CU* cursor = nullptr;
  Dwarf_Die unit;
  while (dwarf_get_units(dwarf, cursor, &cursor, nullptr, nullptr, &unit, nullptr) == 0) {
    Calls calls;
    for_each_within(unit, bias, frames, [&](std::uint64_t address) {
      if (frames[address].empty()) calls[address];
    });
    if (calls.empty()) continue;
    find_calls(unit, bias, frames, calls, 0);
    for (auto& [address, chain] : calls)
      frames[address] = describe(unit, address - bias, std::move(chain));
  }
}

}  // namespace cutriage::symbols
