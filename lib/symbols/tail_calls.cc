#include "lib/symbols/tail_calls.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <optional>

#include "lib/symbols/module_files.h"

namespace cutriage::symbols {
namespace {

constexpr std::size_t frames_from_top = 24;
constexpr int deepest_scope = 512;
constexpr std::size_t longest_way = 4;
constexpr int most_steps = 1000;

using Way = std::vector<std::uint64_t>;

// The same for a function's declaration, its body and its clones.
Dwarf_Off identity_of(Dwarf_Die die) {
  for (const unsigned link : {DW_AT_abstract_origin, DW_AT_specification}) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (dwarf_formref_die(dwarf_attr(&die, link, &attribute), &target) != nullptr) die = target;
  }
  return dwarf_dieoffset(&die);
}

std::optional<Dwarf_Addr> address_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Addr address = 0;
  return dwarf_formaddr(dwarf_attr(&die, name, &attribute), &address) == 0 ? std::optional(address)
                                                                           : std::nullopt;
}

// The system's libraries have debug files on some machines only.
bool is_in_signatures(const Module& module) {
  const std::string& path = module.path;
  return !path.starts_with("/usr/lib") && !path.starts_with("/lib") &&
         !path.substr(path.rfind('/') + 1).starts_with("libcutriage") && !module.is_python();
}

struct CallSite {
  Dwarf_Addr after = 0;
  Dwarf_Off target = 0;  // 0 for a call through a pointer
};

// DWARF 5, or GNU's extension of DWARF 4.
CallSite read_site(Dwarf_Die& die) {
  CallSite site;
  site.after = address_attribute(die, DW_AT_call_return_pc)
                   .value_or(address_attribute(die, DW_AT_low_pc).value_or(0));
  if (const auto at = address_attribute(die, DW_AT_call_pc); at && site.after == 0)
    site.after = *at + 1;
  for (const unsigned link : {DW_AT_call_origin, DW_AT_abstract_origin}) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (dwarf_formref_die(dwarf_attr(&die, link, &attribute), &target) != nullptr)
      site.target = identity_of(target);
  }
  return site;
}

}  // namespace

class TailCalls::Unit {
 public:
  Unit(Dwarf_Die unit, Dwarf_Addr bias) : unit_(unit), bias_(bias) { read(unit, nullptr, 0); }

  // Innermost first.
  Way between(std::uint64_t callee, std::uint64_t return_address) {
    const auto call = calls_.find(return_address - bias_);
    if (call == calls_.end() || !functions_.contains(call->second)) return {};
    Search search{callee - bias_};
    follow(call->second, search);
    // A jump out of this file may lead anywhere, so it counts only if the callee is outside too.
    const bool is_inside = dwarf_haspc(&unit_, search.callee) > 0;
    const std::vector<Way>& ways = is_inside ? search.arriving : search.leaving;
    if (ways.size() != 1 || search.steps > most_steps) return {};
    Way way(ways.front().rbegin(), ways.front().rend());
    for (std::uint64_t& address : way) address += bias_;
    return way;
  }

 private:
  struct Function {
    std::vector<Dwarf_Die> bodies;
    std::vector<CallSite> jumps;
  };
  struct Search {
    Dwarf_Addr callee;
    Way way;
    std::vector<Way> arriving;
    std::vector<Way> leaving;
    int steps = 0;
  };

  void read(Dwarf_Die& parent, Function* function, int depth) {
    Dwarf_Die child;
    if (depth > deepest_scope || dwarf_child(&parent, &child) != 0) return;
    for (bool more = true; more; more = dwarf_siblingof(&child, &child) == 0) {
      const int tag = dwarf_tag(&child);
      if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) {
        add_site(child, function);
      } else if (tag == DW_TAG_subprogram &&
                 (dwarf_hasattr(&child, DW_AT_low_pc) || dwarf_hasattr(&child, DW_AT_ranges))) {
        Function& own = functions_[identity_of(child)];
        own.bodies.push_back(child);
        read(child, &own, depth + 1);
      } else {
        read(child, function, depth + 1);
      }
    }
  }

  void add_site(Dwarf_Die& die, Function* function) {
    const CallSite site = read_site(die);
    if (site.after == 0 || function == nullptr) return;
    if (dwarf_hasattr(&die, DW_AT_call_tail_call) || dwarf_hasattr(&die, DW_AT_GNU_tail_call)) {
      function->jumps.push_back(site);
    } else {
      calls_[site.after] = site.target;
    }
  }

  void follow(Dwarf_Off identity, Search& search) {
    const auto found = functions_.find(identity);
    if (found == functions_.end()) {
      search.leaving.push_back(search.way);
    } else if (std::ranges::any_of(found->second.bodies, [&](Dwarf_Die& body) {
                 return dwarf_haspc(&body, search.callee) > 0;
               })) {
      search.arriving.push_back(search.way);
    } else if (search.way.size() < longest_way) {
      for (const CallSite& jump : found->second.jumps) {
        if (++search.steps > most_steps) return;
        search.way.push_back(jump.after);
        follow(jump.target, search);
        search.way.pop_back();
      }
    }
  }

  Dwarf_Die unit_;
  Dwarf_Addr bias_;
  std::map<Dwarf_Off, Function> functions_;
  std::map<Dwarf_Addr, Dwarf_Off> calls_;  // by their return addresses
};

TailCalls::TailCalls() = default;
TailCalls::~TailCalls() = default;

TailCalls::Unit* TailCalls::unit_at(Dwfl_Module* module, std::uint64_t address) {
  Dwarf_Addr bias = 0;
  Dwarf* dwarf = module != nullptr ? dwfl_module_getdwarf(module, &bias) : nullptr;
  Dwarf_Die die;
  if (dwarf == nullptr || dwarf_addrdie(dwarf, address - bias, &die) == nullptr) return nullptr;
  std::unique_ptr<Unit>& unit = units_[{module, dwarf_dieoffset(&die)}];
  if (!unit) unit = std::make_unique<Unit>(die, bias);
  return unit.get();
}

void TailCalls::restore(ModuleFiles& files, std::vector<std::uint64_t>& addresses,
                        bool starts_at_pc) {
  for (std::size_t caller = std::min(addresses.size(), frames_from_top); caller-- > 1;) {
    const std::uint64_t call = addresses[caller] - 1;
    const Module* module = files.module_at(call);
    if (module == nullptr || !is_in_signatures(*module)) continue;
    Unit* unit = unit_at(files.open_at(call), call);
    if (unit == nullptr) continue;
    const std::uint64_t callee = addresses[caller - 1] - (caller == 1 && starts_at_pc ? 0 : 1);
    const Way way = unit->between(callee, addresses[caller]);
    addresses.insert(addresses.begin() + static_cast<std::ptrdiff_t>(caller), way.begin(),
                     way.end());
  }
}

}  // namespace cutriage::symbols
