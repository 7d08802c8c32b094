#include "analyzer/rulebook/by_shape.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <string>

#include "analyzer/rulebook/digit_blind.h"

namespace cutriage::analyzer {

std::uint64_t digit_blind_shape(std::string_view text) {
  thread_local std::string room;
  const std::string_view zeroed = converted<zero_decimal_digits>(text, room);
  return std::max<std::uint64_t>(XXH3_64bits(zeroed.data(), zeroed.size()), no_shape + 1);
}

}  // namespace cutriage::analyzer
