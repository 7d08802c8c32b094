#include "analyzer/bytes/plain_data.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <stdexcept>

namespace cutriage::analyzer {
namespace {

using Json = nlohmann::json;
using Id = PlainData::Id;

constexpr std::size_t most_values = std::size_t{3} << 20U;
constexpr std::size_t most_items = std::size_t{16} << 20U;
constexpr std::size_t most_keys = 64;
constexpr std::size_t longest_text = 512;

// nlohmann's SAX interface.
class JsonReader {
 public:
  JsonReader(PlainData& data, std::size_t size)
      : data_(&data), size_(size), open_{data.add(PlainData::list)} {}

  bool null() { return put(0); }
  bool boolean(bool flag) { return number_integer(flag ? 1 : 0); }
  bool number_integer(std::int64_t value) { return put(data_->add(PlainData::number, value)); }
  bool number_unsigned(std::uint64_t value) {
    return number_integer(static_cast<std::int64_t>(value));
  }
  bool number_float(double /*value*/, const std::string& /*text*/) { return null(); }
  bool string(std::string& text) { return put(data_->add_copy(std::move(text))); }
  bool binary(Json::binary_t& /*bytes*/) { return null(); }
  bool key(std::string& text) {
    const auto [entry, is_new] = keys_.try_emplace(text);
    if (is_new) entry->second = data_->add_copy(std::move(text));
    return put(entry->second);
  }
  bool start_object(std::size_t /*size*/) { return open(PlainData::dictionary); }
  bool start_array(std::size_t /*size*/) { return open(PlainData::list); }
  bool end_object() { return end_array(); }
  bool end_array() {
    open_.pop_back();
    return true;
  }
  [[nodiscard]] bool parse_error(std::size_t position, const std::string& /*token*/,
                                 const Json::exception& /*error*/) const {
    if (position > size_) throw PlainData::CutShort();
    throw std::runtime_error(fmt::format("its JSON is broken at byte {}", position));
  }

  [[nodiscard]] Id result() const { return data_->items_at(open_.front()).front(); }

 private:
  bool put(Id id) {
    data_->append(open_.back(), {&id, 1});
    return true;
  }
  bool open(PlainData::Kind kind) {
    const Id id = data_->add(kind);
    put(id);
    open_.push_back(id);
    return true;
  }

  PlainData* data_;
  std::size_t size_;
  std::vector<Id> open_;
  std::map<std::string, Id> keys_;
};

}  // namespace

PlainData PlainData::from_json(std::string_view bytes) {
  PlainData data;
  JsonReader reader(data, bytes.size());
  Json::sax_parse(bytes, &reader);
  data.root_ = reader.result();
  return data;
}

std::optional<std::int64_t> PlainData::number_at(Id id) const {
  return values_[id].kind == number ? std::optional(values_[id].amount) : std::nullopt;
}

std::string PlainData::text_at(Id id) const {
  return std::string(values_[id].words.substr(0, longest_text));
}

Id PlainData::find(Id record, std::string_view key) const {
  if (values_[record].kind != dictionary) return 0;
  const std::vector<Id>& items = values_[record].items;
  for (std::size_t i = 0; i + 1 < std::min(items.size(), 2 * most_keys); i += 2) {
    if (values_[items[i]].words == key) return items[i + 1];
  }
  return 0;
}

Id PlainData::add(Kind kind, std::int64_t amount, std::string_view words) {
  if (values_.size() == most_values) throw std::runtime_error("it holds too many values");
  values_.push_back({kind, amount, words});
  return static_cast<Id>(values_.size() - 1);
}

Id PlainData::add_copy(std::string words) {
  return add(text, 0, copies_.emplace_back(std::move(words)));
}

void PlainData::append(Id container, std::span<const Id> items) {
  Item& item = values_[container];
  if (item.kind != list && item.kind != dictionary) throw std::runtime_error("it is damaged");
  item_count_ += items.size();
  if (item_count_ > most_items) throw std::runtime_error("it holds too many values");
  item.items.insert(item.items.end(), items.begin(), items.end());
}

}  // namespace cutriage::analyzer
