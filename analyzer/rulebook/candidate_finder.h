// Finds in one pass which of many patterns could match a text, whatever its digits are.
#pragma once

#include <re2/set.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzer/rulebook/digit_blind.h"
#include "analyzer/rulebook/prepared_database.h"

namespace cutriage::analyzer {

// Vectorscan searches for the patterns that the build has prepared. RE2 searches for the others:
// a user's, and all where the build or the processor cannot use Vectorscan.
class CandidateFinder {
 public:
  CandidateFinder(const std::vector<std::string_view>& patterns, Digits digits);

  // The numbers of the patterns, in order, that could match the text with any digits in place of
  // its own. Valid until the next call.
  const std::vector<int>& find(std::string_view text);

  // See BlindPattern.
  [[nodiscard]] bool tells_digits_apart(int number) const { return tells_digits_apart_[number]; }
  [[nodiscard]] std::size_t unprepared_count() const { return unprepared_numbers_.size(); }

 private:
  Digits digits_;
  std::vector<bool> tells_digits_apart_;
  std::optional<PreparedDatabase> database_;
  std::vector<std::pair<unsigned, int>> prepared_numbers_;  // sorted by id in the database
  std::unique_ptr<RE2::Set> unprepared_;
  std::vector<int> unprepared_numbers_;
  std::string zeroed_;
  std::vector<unsigned> ids_;
  std::vector<int> found_;
};

}  // namespace cutriage::analyzer
