#include "analyzer/rulebook/literals.h"

#include <re2/filtered_re2.h>

#include <algorithm>
#include <numeric>

#include "analyzer/rulebook/prepared_rules.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr int shortest_literal = 2;
constexpr int most_groups = 4;

std::uint16_t triple_at(std::string_view text, std::size_t at) {
  const auto byte = [&](std::size_t i) -> std::uint32_t {
    return static_cast<unsigned char>(text[at + i]);
  };
  return ((byte(0) | byte(1) << 8U | byte(2) << 16U) * 0x9e3779b1U) >> 19U;
}

}  // namespace

// RE2 tells only whether a set of literals allows a match. So literals are added, shortest first,
// as long as the set allows none. Every match then needs one of the literals that were left out.
std::string find_literals(const std::string& pattern) {
  re2::FilteredRE2 filter(shortest_literal);
  int id = 0;
  if (filter.Add(expand_pattern(pattern), pattern_options(), &id) != RE2::NoError) return "";
  std::vector<std::string> atoms;
  filter.Compile(&atoms);
  const auto is_enough = [&](const std::vector<int>& present) {
    std::vector<int> possible;
    filter.AllPotentials(present, &possible);
    return !possible.empty();
  };
  const auto is_odd = [](const std::string& atom) { return atom.empty() || contains(atom, "\n"); };
  if (std::ranges::any_of(atoms, is_odd)) return "";
  std::vector<int> order(atoms.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int atom) { return atoms[atom].size(); });

  std::string literals;
  std::vector<int> used;
  for (int group = 0; group < most_groups && !is_enough(used); ++group) {
    std::vector<int> present = used;
    for (const int atom : order) {
      if (std::ranges::find(used, atom) != used.end()) continue;
      present.push_back(atom);
      if (!is_enough(present)) continue;
      present.pop_back();
      used.push_back(atom);
      literals += atoms[atom] + "\n";
    }
    literals += "\n";
  }
  return literals;
}

Haystack::Haystack(std::string_view text) : lower_(text) {
  for (char& each : lower_) each = each >= 'A' && each <= 'Z' ? static_cast<char>(each + 32) : each;
  for (std::size_t i = 0; i + 3 <= lower_.size(); ++i) triples_[triple_at(lower_, i)] = true;
}

Literals::Literals(std::string_view pattern) {
  const auto& all = prepared_rules.patterns;
  const auto found = std::ranges::lower_bound(all, pattern, {}, &PreparedRules::Pattern::text);
  if (found == all.end() || found->text != pattern) return;
  for (std::string_view rest = found->literals; !rest.empty();) {
    const std::string_view text = rest.substr(0, rest.find('\n'));
    literals_.push_back(text.size() < 3
                            ? Literal{text}
                            : Literal{text, triple_at(text, 0), triple_at(text, text.size() - 3)});
    rest.remove_prefix(text.size() + 1);
  }
}

bool Literals::are_in(const Haystack& text) const {
  bool has_one = false;
  for (const Literal& each : literals_) {
    if (each.text.empty()) {
      if (!has_one) return false;
      has_one = false;
    } else if (!has_one && (each.text.size() < 3 || (text.triples_[each.first_triple] &&
                                                     text.triples_[each.last_triple]))) {
      has_one = text.lower_.find(each.text) != std::string::npos;
    }
  }
  return true;
}

}  // namespace cutriage::analyzer
