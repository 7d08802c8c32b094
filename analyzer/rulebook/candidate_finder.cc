#include "analyzer/rulebook/candidate_finder.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "analyzer/rulebook/digit_blind.h"
#include "analyzer/rulebook/prepared_database.h"
#include "analyzer/rulebook/prepared_rules.h"
#include "lib/os/units.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {

CandidateFinder::CandidateFinder(const std::vector<std::string>& patterns) {
  RE2::Options options = pattern_options();
  options.set_max_mem(24 * os::mib);  // for the automaton, which grows as lines need it
  unprepared_ = std::make_unique<RE2::Set>(options, RE2::UNANCHORED);
  const auto prepared = prepared_rules.patterns;
  for (int number = 0; const std::string& pattern : patterns) {
    const auto known =
        std::ranges::lower_bound(prepared, pattern, {}, &PreparedRules::Pattern::text);
    if (known != prepared.end() && known->text == pattern && has_prepared_database()) {
      prepared_numbers_.emplace(known - prepared.begin(), number++);
      tells_digits_apart_.push_back(known->tells_digits_apart);
      continue;
    }
    const BlindPattern blind = blind_to_digits(pattern);
    if (std::string error; unprepared_->Add(blind.text, &error) < 0)
      throw std::runtime_error(fmt::format("bad pattern {}: {}", pattern, error));
    unprepared_numbers_.push_back(number++);
    tells_digits_apart_.push_back(blind.tells_digits_apart);
  }
  if (!unprepared_numbers_.empty() && !unprepared_->Compile())
    throw std::runtime_error("the rules have too many patterns to compile");
}

const std::vector<int>& CandidateFinder::find(std::string_view text) {
  const std::string_view zeroed = converted<zero_hex_digits>(text, zeroed_);
  found_.clear();
  if (!unprepared_numbers_.empty()) unprepared_->Match(piece(zeroed), &found_);
  for (int& number : found_) number = unprepared_numbers_[number];
  ids_.clear();
  if (!prepared_numbers_.empty()) scan_prepared_database(zeroed, ids_);
  for (const unsigned id : ids_) {
    for (auto [each, end] = prepared_numbers_.equal_range(id); each != end; ++each)
      found_.push_back(each->second);
  }
  std::ranges::sort(found_);
  return found_;
}

}  // namespace cutriage::analyzer
