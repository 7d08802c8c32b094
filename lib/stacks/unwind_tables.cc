#include "lib/stacks/unwind_tables.h"

#include "lib/stacks/table_cursor.h"

namespace cutriage::stacks {
namespace {

// The FDE of the last function that starts at or before `address`, or 0.
std::uint64_t search_index(const Memory& memory, std::uint64_t index, std::uint64_t address) {
  constexpr std::uint8_t four_bytes_from_index = 0x3b;
  TableCursor header(memory, index);
  const std::uint8_t version = header.byte();
  const std::uint8_t section_encoding = header.byte();
  const std::uint8_t count_encoding = header.byte();
  if (version != 1 || header.byte() != four_bytes_from_index) return 0;
  header.pointer(section_encoding);
  std::uint64_t found = 0;
  for (std::uint64_t low = 0, high = header.pointer(count_encoding); low < high;) {
    const std::uint64_t middle = low + ((high - low) / 2);
    TableCursor row(memory, header.address() + (middle * 8));
    const std::uint64_t start = index + row.fixed<std::int32_t>();
    const std::uint64_t entry = index + row.fixed<std::int32_t>();
    if (!row.ok()) return 0;
    if (start <= address) {
      found = entry;
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return found;
}

std::uint64_t read_end(TableCursor& record) {
  const auto size = record.fixed<std::uint32_t>();
  return record.address() + size;
}

// Returns how its FDEs encode addresses.
std::optional<std::uint8_t> read_cie(const Memory& memory, std::uint64_t cie, UnwindEntry& entry) {
  TableCursor cursor(memory, cie);
  entry.shared_instructions.end = read_end(cursor);
  if (cursor.fixed<std::uint32_t>() != 0) return std::nullopt;
  const std::uint8_t version = cursor.byte();
  TableCursor letters = cursor;
  while (cursor.byte() != 0) {
  }
  entry.code_unit = cursor.unsigned_leb();
  entry.data_unit = cursor.signed_leb();
  entry.return_column = version == 1 ? cursor.byte() : cursor.unsigned_leb();
  if (letters.byte() != 'z') return std::nullopt;
  const std::uint64_t data_size = cursor.unsigned_leb();
  entry.shared_instructions.start = cursor.address() + data_size;
  std::uint8_t encoding = 0;
  for (std::uint8_t letter = letters.byte(); letter != 0; letter = letters.byte()) {
    if (letter == 'R') encoding = cursor.byte();
    if (letter == 'L') cursor.byte();
    if (letter == 'P') cursor.pointer(cursor.byte());
    if (letter == 'S') entry.is_signal_return = true;
  }
  return cursor.ok() ? std::optional(encoding) : std::nullopt;
}

}  // namespace

std::optional<UnwindEntry> find_unwind_entry(const Memory& memory, std::uint64_t index,
                                             std::uint64_t address) {
  const std::uint64_t fde = index == 0 ? 0 : search_index(memory, index, address);
  if (fde == 0) return std::nullopt;

  UnwindEntry entry;
  TableCursor cursor(memory, fde);
  entry.own_instructions.end = read_end(cursor);
  const std::uint64_t cie_field = cursor.address();
  const auto encoding = read_cie(memory, cie_field - cursor.fixed<std::uint32_t>(), entry);
  if (!encoding) return std::nullopt;
  entry.code.start = cursor.pointer(*encoding);
  entry.code.end = entry.code.start + cursor.pointer(*encoding & 0x0fU);
  cursor.skip(cursor.unsigned_leb());
  entry.own_instructions.start = cursor.address();
  if (!cursor.ok() || address < entry.code.start || address >= entry.code.end) return std::nullopt;
  return entry;
}

}  // namespace cutriage::stacks
