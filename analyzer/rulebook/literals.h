// Text that every match of a pattern must contain. To look for it costs far less than to compile
// the pattern.
#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::analyzer {

// In lower case, a line each. A match has one of each group, and an empty line ends a group.
std::string find_literals(const std::string& pattern);

// A text, made ready for many searches.
class Haystack {
 public:
  explicit Haystack(std::string_view text);

 private:
  friend class Literals;
  std::string lower_;
  std::bitset<1U << 13U> triples_;  // the hashes of all runs of three bytes
};

class Literals {
 public:
  // Those that the build has found for the pattern; else none, which rules out no text.
  explicit Literals(std::string_view pattern);

  [[nodiscard]] bool are_in(const Haystack& text) const;

 private:
  struct Literal {
    std::string_view text;  // empty at the end of a group
    std::uint16_t first_triple;
    std::uint16_t last_triple;
  };
  std::vector<Literal> literals_;
};

}  // namespace cutriage::analyzer
