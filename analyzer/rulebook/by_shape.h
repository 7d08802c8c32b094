// Remembers what was found out about a text, for all texts that differ from it only in decimal
// digits. Such texts have one shape.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace cutriage::analyzer {

// A hash, and never `no_shape`.
std::uint64_t digit_blind_shape(std::string_view text);
inline constexpr std::uint64_t no_shape = 0;

// Each shape has one slot, and displaces the shape that had it before.
template <typename Value>
class ByShape {
 public:
  // Valid until the next keep().
  [[nodiscard]] Value* find(std::uint64_t shape) {
    if (slots_.empty() || shape == no_shape) return nullptr;
    auto& [owner, value] = slots_[shape % slot_count];
    return owner == shape ? &value : nullptr;
  }

  // The first few values are dropped, so that a short log needs no slots.
  void keep(std::uint64_t shape, const Value& value) {
    constexpr std::size_t few = 1024;
    if (shape == no_shape || ++offered_ <= few) return;
    slots_.resize(slot_count);
    slots_[shape % slot_count].first = shape;
    slots_[shape % slot_count].second = value;
  }

 private:
  static constexpr std::size_t slot_count = 4096;
  std::vector<std::pair<std::uint64_t, Value>> slots_;
  std::size_t offered_ = 0;
};

}  // namespace cutriage::analyzer
