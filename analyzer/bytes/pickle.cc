// The opcodes of Python's pickle protocols 2 to 5 that build plain data, as pickletools names them.
// Opcodes that import or call anything are refused.

#include <stdexcept>

#include "analyzer/bytes/plain_data.h"

namespace cutriage::analyzer {
namespace {

using Id = PlainData::Id;

constexpr std::size_t deepest_stack = std::size_t{1} << 20U;
constexpr std::size_t largest_memo = std::size_t{3} << 20U;

enum Opcode : std::uint8_t {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  binfloat = 'G',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binunicode = 'X',
  empty_list = ']',
  append = 'a',
  appends = 'e',
  binget = 'h',
  long_binget = 'j',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = 0x80,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8a,
  short_binunicode = 0x8c,
  memoize = 0x94,
  frame = 0x95,
};

class Unpickler {
 public:
  Unpickler(std::string_view bytes, PlainData& data) : rest_(bytes), data_(&data) {}

  Id run() {
    for (std::uint64_t opcode = 0; (opcode = take_number(1)) != stop;) {
      if (!add_value(opcode) && !combine(opcode) && !use_memo(opcode)) {
        throw std::runtime_error("it holds Python objects, which cutriage never unpickles");
      }
      if (stack_.size() + marks_.size() > deepest_stack)
        throw std::runtime_error("its values are nested too deeply");
    }
    return top();
  }

 private:
  static void require(bool condition) {
    if (!condition) throw std::runtime_error("it is damaged");
  }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw PlainData::CutShort();
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

  std::uint64_t take_number(std::size_t size) {
    const std::string_view bytes = take(size);
    std::uint64_t number = 0;
    for (std::size_t i = size; i-- > 0;)
      number = number << 8U | static_cast<unsigned char>(bytes[i]);
    return number;
  }

  Id take_signed(std::size_t size) {
    const std::uint64_t bits = take_number(size);
    if (size == 0 || size > sizeof(bits)) return size == 0 ? data_->add(PlainData::number) : 0;
    const std::size_t unused = 8 * (sizeof(bits) - size);
    return data_->add(PlainData::number, static_cast<std::int64_t>(bits << unused) >> unused);
  }

  [[nodiscard]] Id top() const {
    require(!stack_.empty());
    return stack_.back();
  }

  bool push(Id id) {
    stack_.push_back(id);
    return true;
  }

  bool add_value(std::uint64_t opcode) {
    switch (opcode) {
      case binfloat:
        take(8);
        return push(0);
      case none:
        return push(0);
      case newtrue:
      case newfalse:
        return push(data_->add(PlainData::number, opcode == newtrue ? 1 : 0));
      case binint1:
      case binint2:
        return push(data_->add(PlainData::number,
                               static_cast<std::int64_t>(take_number(opcode == binint1 ? 1 : 2))));
      case binint:
        return push(take_signed(4));
      case long1:
        return push(take_signed(take_number(1)));
      case short_binunicode:
      case binunicode:
        return push(
            data_->add(PlainData::text, 0, take(take_number(opcode == binunicode ? 4 : 1))));
      case empty_list:
      case empty_tuple:
        return push(data_->add(PlainData::list));
      case empty_dict:
        return push(data_->add(PlainData::dictionary));
      default:
        return false;
    }
  }

  std::size_t since_mark() {
    require(!marks_.empty() && marks_.back() <= stack_.size());
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  // Moves the top `count` values into the container below them, or into a new list.
  bool move_top(std::size_t count, bool into_new) {
    require(count + (into_new ? 0 : 1) <= stack_.size());
    const std::size_t first = stack_.size() - count;
    const Id container = into_new ? data_->add(PlainData::list) : stack_[first - 1];
    data_->append(container, std::span(stack_).subspan(first));
    stack_.resize(first);
    return !into_new || push(container);
  }

  bool combine(std::uint64_t opcode) {
    switch (opcode) {
      case mark:
        marks_.push_back(stack_.size());
        return true;
      case append:
      case setitem:
        return move_top(opcode == append ? 1 : 2, false);
      case appends:
      case setitems:
      case tuple:
        return move_top(since_mark(), opcode == tuple);
      case tuple1:
      case tuple2:
      case tuple3:
        return move_top(opcode - tuple1 + 1, true);
      default:
        return false;
    }
  }

  bool store(std::uint64_t place) {
    require(place < largest_memo);
    if (place >= memo_.size()) memo_.resize(place + 1);
    memo_[place] = top();
    return true;
  }

  bool use_memo(std::uint64_t opcode) {
    switch (opcode) {
      case proto:
      case frame:
        take(opcode == proto ? 1 : 8);
        return true;
      case memoize:
        return store(memo_.size());
      case binput:
      case long_binput:
        return store(take_number(opcode == binput ? 1 : 4));
      case binget:
      case long_binget: {
        const std::uint64_t place = take_number(opcode == binget ? 1 : 4);
        require(place < memo_.size());
        return push(memo_[place]);
      }
      default:
        return false;
    }
  }

  std::string_view rest_;
  PlainData* data_;
  std::vector<Id> stack_;
  std::vector<std::size_t> marks_;
  std::vector<Id> memo_;
};

}  // namespace

PlainData PlainData::from_pickle(std::string_view bytes) {
  PlainData data;
  data.root_ = Unpickler(bytes, data).run();
  return data;
}

}  // namespace cutriage::analyzer
