#include "lib/stacks/frame_rule.h"

#include <array>
#include <utility>

#include "lib/stacks/table_cursor.h"
#include "lib/stacks/unwind_tables.h"

namespace cutriage::stacks {
namespace {

// DW_CFA_*. The last three have an operand in their low six bits.
enum Instruction : std::uint8_t {
  nop = 0x00,
  advance_loc1 = 0x02,
  advance_loc2 = 0x03,
  advance_loc4 = 0x04,
  offset_extended = 0x05,
  restore_extended = 0x06,
  undefined = 0x07,
  same_value = 0x08,
  in_register = 0x09,
  remember_state = 0x0a,
  restore_state = 0x0b,
  def_cfa = 0x0c,
  def_cfa_register = 0x0d,
  def_cfa_offset = 0x0e,
  def_cfa_expression = 0x0f,
  expression = 0x10,
  offset_extended_sf = 0x11,
  def_cfa_sf = 0x12,
  def_cfa_offset_sf = 0x13,
  val_expression = 0x16,
  negate_ra_state = 0x2d,
  gnu_args_size = 0x2e,
  advance_loc = 0x40,
  offset = 0x80,
  restore = 0xc0,
};

// DW_OP_*
constexpr unsigned dereference = 0x06;
constexpr unsigned first_register_plus = 0x70;

struct Place {
  enum Kind : std::uint8_t {
    unchanged,
    lost,
    on_stack,
    at_frame_register,
    other_register,
    computed
  };
  Kind kind = unchanged;
  std::int64_t value = 0;
};

struct Row {
  std::uint64_t cfa_register = 0;
  std::int64_t cfa_offset = 0;
  enum : std::uint8_t { sum, saved_at_sum, computed } cfa_kind = sum;
  Place return_address;
  Place frame;
};

class Interpreter {
 public:
  Interpreter(const Architecture& machine, const Memory& memory, const UnwindEntry& entry)
      : frame_register_(machine.frame_register),
        memory_(&memory),
        entry_(&entry),
        location_(entry.code.start) {}

  std::optional<Row> row_at(std::uint64_t address) {
    if (!run(entry_->shared_instructions, address)) return std::nullopt;
    initial_ = row_;
    return run(entry_->own_instructions, address) ? std::optional(row_) : std::nullopt;
  }

 private:
  bool run(const AddressRange& instructions, std::uint64_t address) {
    TableCursor cursor(*memory_, instructions.start);
    constexpr int most_instructions = 1 << 20;  // a corrupt size can lead in a circle
    for (int count = 0; cursor.address() < instructions.end && location_ <= address; ++count) {
      if (count == most_instructions || !execute(cursor) || !cursor.ok()) return false;
    }
    return true;
  }

  bool execute(TableCursor& cursor) {
    const std::uint8_t byte = cursor.byte();
    const std::uint8_t instruction = byte < advance_loc ? byte : byte & 0xc0U;
    const auto column = [&] { return byte < advance_loc ? cursor.unsigned_leb() : byte & 0x3fU; };
    switch (instruction) {
      case advance_loc:
        return advance(byte & 0x3fU);
      case advance_loc1:
        return advance(cursor.byte());
      case advance_loc2:
        return advance(cursor.fixed<std::uint16_t>());
      case advance_loc4:
        return advance(cursor.fixed<std::uint32_t>());
      case offset:
      case offset_extended:
      case offset_extended_sf:
      case restore:
      case restore_extended:
      case undefined:
      case same_value:
      case in_register:
      case expression:
      case val_expression:
        move_register(instruction, column(), cursor);
        return true;
      case remember_state:
        if (remembered_count_ == remembered_.size()) return false;
        remembered_[remembered_count_++] = row_;
        return true;
      case restore_state:
        if (remembered_count_ == 0) return false;
        row_ = remembered_[--remembered_count_];
        return true;
      case gnu_args_size:
        cursor.unsigned_leb();
        return true;
      case nop:
      case negate_ra_state:  // return addresses lose their signature anyway
        return true;
      default:
        return define_cfa(instruction, cursor);
    }
  }

  bool advance(std::uint64_t units) {
    location_ += units * entry_->code_unit;
    return true;
  }

  // In unsigned arithmetic, since corrupt tables may overflow it.
  [[nodiscard]] std::int64_t scaled(std::uint64_t units) const {
    return static_cast<std::int64_t>(units * entry_->data_unit);
  }

  // Reads the one expression that compilers emit, to realign a stack: frame register plus offset.
  std::optional<std::int64_t> read_expression(TableCursor& cursor, bool is_dereferenced) const {
    const std::uint64_t size = cursor.unsigned_leb();
    TableCursor operations = cursor;
    cursor.skip(size);
    if (operations.byte() != first_register_plus + frame_register_) return std::nullopt;
    const std::int64_t distance = operations.signed_leb();
    if (is_dereferenced && operations.byte() != dereference) return std::nullopt;
    return operations.address() == cursor.address() ? std::optional(distance) : std::nullopt;
  }

  void move_register(std::uint8_t instruction, std::uint64_t column, TableCursor& cursor) {
    Place place;
    if (instruction == offset || instruction == offset_extended) {
      place = {Place::on_stack, scaled(cursor.unsigned_leb())};
    } else if (instruction == offset_extended_sf) {
      place = {Place::on_stack, scaled(cursor.signed_leb())};
    } else if (instruction == in_register) {
      place = {Place::other_register, static_cast<std::int64_t>(cursor.unsigned_leb())};
    } else if (instruction == undefined) {
      place.kind = Place::lost;
    } else if (instruction == expression || instruction == val_expression) {
      const bool is_simple = read_expression(cursor, false) == 0 && instruction == expression;
      place.kind = is_simple ? Place::at_frame_register : Place::computed;
    }
    const bool restores = instruction == restore || instruction == restore_extended;
    if (column == entry_->return_column) {
      row_.return_address = restores ? initial_.return_address : place;
    } else if (column == frame_register_) {
      row_.frame = restores ? initial_.frame : place;
    }
  }

  bool define_cfa(std::uint8_t instruction, TableCursor& cursor) {
    if (instruction < def_cfa || instruction > def_cfa_offset_sf) return false;
    if (instruction == def_cfa || instruction == def_cfa_sf || instruction == def_cfa_register) {
      row_.cfa_register = cursor.unsigned_leb();
      row_.cfa_kind = Row::sum;
    }
    if (instruction == def_cfa || instruction == def_cfa_offset) {
      row_.cfa_offset = static_cast<std::int64_t>(cursor.unsigned_leb());
    } else if (instruction == def_cfa_sf || instruction == def_cfa_offset_sf) {
      row_.cfa_offset = scaled(cursor.signed_leb());
    } else if (instruction == def_cfa_expression) {
      const std::optional<std::int64_t> distance = read_expression(cursor, true);
      row_.cfa_kind = distance ? Row::saved_at_sum : Row::computed;
      row_.cfa_register = frame_register_;
      row_.cfa_offset = distance.value_or(0);
    }
    return true;
  }

  std::uint64_t frame_register_;
  const Memory* memory_;
  const UnwindEntry* entry_;
  std::uint64_t location_;
  Row row_;
  Row initial_;
  std::array<Row, 4> remembered_{};
  std::size_t remembered_count_ = 0;
};

std::int32_t offset_of(const Place& place) {
  return place.kind == Place::on_stack ? static_cast<std::int32_t>(place.value) : 0;
}

FrameRule rule_for(const Architecture& machine, const Row& row, std::uint64_t return_column) {
  const Place& link = row.return_address;
  if (link.kind == Place::lost) return {FrameRule::outermost};
  const std::uint64_t holder = link.kind == Place::other_register ? link.value : return_column;
  const bool is_realigned = row.cfa_kind == Row::saved_at_sum;
  const bool frame_is_known =
      is_realigned ? row.frame.kind == Place::at_frame_register : row.frame.kind <= Place::on_stack;
  if (row.cfa_kind == Row::computed || link.kind == Place::computed ||
      link.kind == Place::at_frame_register || !frame_is_known ||
      row.cfa_register >= machine.general_register_count ||
      !std::in_range<std::int32_t>(row.cfa_offset) || !std::in_range<std::uint8_t>(holder)) {
    return {FrameRule::intricate};
  }
  return {.kind = FrameRule::plain,
          .is_realigned = is_realigned,
          .cfa_register = static_cast<std::uint8_t>(row.cfa_register),
          .return_register = static_cast<std::uint8_t>(holder),
          .cfa_offset = static_cast<std::int32_t>(row.cfa_offset),
          .return_offset = offset_of(link),
          .frame_offset = offset_of(row.frame)};
}

}  // namespace

FrameRule find_frame_rule(const Architecture& machine, const Memory& memory, std::uint64_t index,
                          std::uint64_t address) {
  if (machine.returns_from_signal(address + 1, memory)) return {FrameRule::signal_return};
  const auto entry = find_unwind_entry(memory, index, address);
  if (!entry) return {FrameRule::no_tables};
  if (entry->is_signal_return) return {FrameRule::signal_return};
  const std::optional<Row> row = Interpreter(machine, memory, *entry).row_at(address);
  return row ? rule_for(machine, *row, entry->return_column) : FrameRule{FrameRule::intricate};
}

}  // namespace cutriage::stacks
