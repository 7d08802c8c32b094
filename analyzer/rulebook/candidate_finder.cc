#include "analyzer/rulebook/candidate_finder.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <stdexcept>

#include "analyzer/rulebook/digit_blind.h"
#include "analyzer/rulebook/prepared_rules.h"
#include "lib/os/units.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

std::optional<unsigned> id_in(std::span<const PreparedRules::Pattern> prepared,
                              std::string_view pattern) {
  const auto found = std::ranges::lower_bound(prepared, pattern, {}, &PreparedRules::Pattern::text);
  if (found == prepared.end() || found->text != pattern) return std::nullopt;
  return found - prepared.begin();
}

}  // namespace

CandidateFinder::CandidateFinder(const std::vector<std::string_view>& patterns, Digits digits)
    : digits_(digits) {
  RE2::Options options = pattern_options();
  options.set_max_mem(24 * os::mib);  // for the automaton, which grows as lines need it
  unprepared_ = std::make_unique<RE2::Set>(options, RE2::UNANCHORED);
  std::span<const PreparedRules::Pattern> prepared;
  // Built-in patterns come after a user's, so the last pattern tells which set this is.
  for (const PreparedRules::Set& set : prepared_rules.sets) {
    if (database_ || patterns.empty() || !id_in(set.patterns, patterns.back())) continue;
    database_ = PreparedDatabase::open(set.databases.at(static_cast<std::size_t>(digits)));
    if (database_) prepared = set.patterns;
  }
  ids_.reserve(prepared.size());
  for (int number = 0; const std::string_view pattern : patterns) {
    if (const std::optional<unsigned> id = id_in(prepared, pattern)) {
      prepared_numbers_.emplace_back(*id, number++);
      tells_digits_apart_.push_back(prepared[*id].tells_digits_apart);
      continue;
    }
    const BlindPattern blind = blind_to_digits(std::string(pattern), digits);
    if (std::string error; unprepared_->Add(blind.text, &error) < 0)
      throw std::runtime_error(fmt::format("bad pattern {}: {}", pattern, error));
    unprepared_numbers_.push_back(number++);
    tells_digits_apart_.push_back(blind.tells_digits_apart);
  }
  std::ranges::sort(prepared_numbers_);
  if (!unprepared_numbers_.empty() && !unprepared_->Compile())
    throw std::runtime_error("the rules have too many patterns to compile");
}

const std::vector<int>& CandidateFinder::find(std::string_view text) {
  const std::string_view zeroed = digits_ == Digits::hex
                                      ? converted<zero_hex_digits>(text, zeroed_)
                                      : converted<zero_decimal_digits>(text, zeroed_);
  found_.clear();
  if (!unprepared_numbers_.empty()) unprepared_->Match(piece(zeroed), &found_);
  for (int& number : found_) number = unprepared_numbers_[number];
  ids_.clear();
  if (database_) database_->scan(zeroed, ids_);
  for (const unsigned id : ids_) {
    for (const auto& each :
         std::ranges::equal_range(prepared_numbers_, id, {}, &std::pair<unsigned, int>::first))
      found_.push_back(each.second);
  }
  std::ranges::sort(found_);
  return found_;
}

}  // namespace cutriage::analyzer
