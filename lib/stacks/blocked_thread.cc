#include "lib/stacks/blocked_thread.h"

#include "lib/stacks/unwind_tables.h"

namespace cutriage::stacks {
namespace {

constexpr std::uint64_t word_size = sizeof(std::uint64_t);
constexpr std::uint64_t farthest_search = std::uint64_t{128} * 1024;
constexpr int most_tries = 64;

struct Walk {
  std::size_t depth = 1;
  bool is_whole = false;
  // Of the last frame that it reached.
  std::uint64_t pc = 0;
  std::uint64_t sp = 0;
};

Walk walk_from(const Registers& registers, const AddressSpace& space,
               std::span<std::uint64_t> addresses) {
  FrameWalker walker(registers, FrameWalker::blocked, space);
  addresses.front() = registers.pc;
  for (Walk walk;; addresses[walk.depth++] = walker.return_address()) {
    walk.pc = walker.return_address() - 1;
    walk.sp = walker.stack_pointer();
    walk.is_whole = walk.depth == addresses.size() || walker.is_outermost();
    if (walk.is_whole || !walker.step() || space.module_at(walker.return_address()).start == 0)
      return walk;
  }
}

// Uninitialized variables still hold the frames of earlier calls, so the search starts above them.
std::uint64_t start_of_search(const Walk& stuck, const AddressSpace& space) {
  const auto entry = find_unwind_entry(space, space.module_at(stuck.pc).unwind_index, stuck.pc);
  return stuck.sp +
         (entry ? space.machine().size_of_variables(entry->code.start, stuck.pc, space) : 0);
}

}  // namespace

std::size_t walk_blocked_thread(std::uint64_t pc, std::uint64_t sp, const AddressSpace& space,
                                std::span<std::uint64_t> addresses) {
  const Architecture& machine = space.machine();
  Registers known{.pc = pc, .sp = sp};
  known.general[machine.stack_register] = sp;
  const Walk plain = walk_from(known, space, addresses);
  if (plain.is_whole || machine.always_keeps_chain) return plain.depth;

  Registers guess = known;
  std::uint64_t& frame = guess.general[machine.frame_register];
  frame = start_of_search(plain, space);
  for (int tries = 0; tries < most_tries && frame - plain.sp < farthest_search;
       frame += word_size) {
    const std::optional<FrameLink> link = machine.frame_link(frame, space);
    if (!link) break;
    if (space.module_at(link->return_address).start == 0) continue;
    if (const Walk walk = walk_from(guess, space, addresses); walk.is_whole) return walk.depth;
    ++tries;
  }
  return walk_from(known, space, addresses).depth;
}

}  // namespace cutriage::stacks
