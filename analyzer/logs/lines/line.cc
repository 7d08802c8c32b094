#include "analyzer/logs/lines/line.h"

namespace cutriage::analyzer {

std::uint64_t shape_of(std::string_view text) {
  std::uint64_t hash = 0;
  for (const char character : text) {
    if ((character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z')) {
      hash = (hash * 1099511628211U) + character;
    }
  }
  return hash;
}

}  // namespace cutriage::analyzer
