// Text that every match of a pattern must contain. Searching for that text costs far less than
// compiling the pattern.
#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::analyzer {

// One literal a line, in lower case; an empty line ends a group. A match has one of each group.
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
  // The literals that the build found for the pattern. Without any, are_in() is always true.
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
