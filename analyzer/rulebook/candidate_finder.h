// Finds in one pass which of many patterns could match a text, whatever its digits are.
#pragma once

#include <re2/set.h>

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::analyzer {

// Vectorscan searches for the patterns that the build has prepared. RE2 searches for the others:
// a user's, and all where the build or the processor cannot use Vectorscan.
class CandidateFinder {
 public:
  explicit CandidateFinder(const std::vector<std::string>& patterns);

  // The numbers of the patterns, in order, that could match the text with any hex digits in place
  // of its own. Valid until the next call.
  const std::vector<int>& find(std::string_view text);

  // See BlindPattern.
  [[nodiscard]] bool tells_digits_apart(int number) const { return tells_digits_apart_[number]; }
  [[nodiscard]] std::size_t unprepared_count() const { return unprepared_numbers_.size(); }

 private:
  std::vector<bool> tells_digits_apart_;
  std::multimap<unsigned, int> prepared_numbers_;  // by id in the database
  std::unique_ptr<RE2::Set> unprepared_;
  std::vector<int> unprepared_numbers_;
  std::string zeroed_;
  std::vector<unsigned> ids_;
  std::vector<int> found_;
};

}  // namespace cutriage::analyzer
