// Numbers, texts, lists and dictionaries, from a pickle or from JSON. Nothing is ever executed,
// memory is bounded, and a value that a pickle refers to many times is kept once.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::analyzer {

class PlainData {
 public:
  using Id = std::uint32_t;  // 0 stands for None, and for whatever is missing
  enum Kind : std::uint8_t { nothing, number, text, list, dictionary };
  struct CutShort : std::runtime_error {
    CutShort() : std::runtime_error("it is cut short") {}
  };

  // Both throw std::runtime_error with the reason. `bytes` must outlive the result.
  static PlainData from_pickle(std::string_view bytes);
  static PlainData from_json(std::string_view bytes);

  [[nodiscard]] Id root() const { return root_; }
  // A flag is 0 or 1.
  [[nodiscard]] std::optional<std::int64_t> number_at(Id id) const;
  // Cut to 512 bytes, which is enough for any name.
  [[nodiscard]] std::string text_at(Id id) const;
  [[nodiscard]] std::string_view whole_text_at(Id id) const { return values_[id].words; }
  // A dictionary's keys and values alternate.
  [[nodiscard]] std::span<const Id> items_at(Id id) const { return values_[id].items; }
  // Searches only the first 64 keys; no real record has more.
  [[nodiscard]] Id find(Id record, std::string_view key) const;

  // For the two parsers.
  Id add(Kind kind, std::int64_t amount = 0, std::string_view words = {});
  Id add_copy(std::string words);
  void append(Id container, std::span<const Id> items);

 private:
  struct Item {
    Kind kind = nothing;
    std::int64_t amount = 0;
    std::string_view words;
    std::vector<Id> items;
  };

  std::deque<Item> values_{1};
  std::deque<std::string> copies_;
  std::size_t item_count_ = 0;
  Id root_ = 0;
};

}  // namespace cutriage::analyzer
