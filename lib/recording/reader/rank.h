// A process's place in a job of many ranks, from the variables that its launcher set.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace cutriage::recording {

using Variables = std::map<std::string, std::string>;

// Beyond this, a number is taken for something other than a rank.
inline constexpr int most_ranks = 1 << 20;

// A count of 0 is not known.
struct Rank {
  std::string launcher;
  int number = 0;
  int count = 0;
  std::optional<int> local_number;
  int local_count = 0;
};

// Where launchers nest, as torchrun does in srun, the innermost decides.
std::optional<Rank> rank_of(const Variables& variables);

// How often torchrun had restarted its workers before this one. None for any other process.
std::optional<int> restarts_of(const Variables& variables);

// Empty if it is not set.
std::string value_of(const Variables& variables, const std::string& name);

// None unless the text is a whole number below most_ranks.
std::optional<int> parse_rank(std::string_view text);

}  // namespace cutriage::recording
