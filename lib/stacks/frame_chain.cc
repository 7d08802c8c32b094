#include "lib/stacks/frame_chain.h"

namespace cutriage::stacks {

FrameWalker::FrameWalker(const Registers& registers, Start start, const AddressSpace& space)
    : space_(&space),
      machine_(&space.machine()),
      registers_(registers),
      is_exact_(start == interrupted) {
  if (start != blocked) return;
  ++registers_.pc;
  // The link register is not known, so a caller that is only in that register must be skipped.
  const FrameRule rule = space.rule_at(registers.pc);
  sp_is_known_ = rule.kind != FrameRule::plain || rule.return_offset != 0;
}

bool FrameWalker::step() {
  const bool called_bad_address = interruption_ && interruption_->called_bad_address();
  interruption_.reset();
  if (called_bad_address) {
    const std::optional<Registers> caller = machine_->undo_call(registers_, *space_);
    return caller && arrive(caller->pc, caller->sp, frame());
  }

  const FrameRule rule = space_->rule_at(return_address() - 1);
  if (rule.kind == FrameRule::outermost) return false;
  if (rule.kind == FrameRule::signal_return) return leave_signal_frame();
  if (rule.kind == FrameRule::plain) {
    if (const std::optional<bool> moved = follow_tables(rule)) return *moved;
  }
  return (machine_->always_keeps_chain || rule.kind == FrameRule::no_tables || !sp_is_known_) &&
         follow_chain();
}

bool FrameWalker::leave_signal_frame() {
  if (!sp_is_known_) return follow_chain();
  interruption_ = machine_->read_signal_frame(registers_.sp, *space_);
  if (!interruption_) return false;
  registers_ = interruption_->registers;
  is_exact_ = true;
  return true;
}

// Nothing if the rule needs a register that is no longer known.
std::optional<bool> FrameWalker::follow_tables(const FrameRule& rule) {
  std::uint64_t cfa = 0;
  if (is_exact_ || rule.cfa_register == machine_->frame_register) {
    cfa = registers_.general[rule.cfa_register] + rule.cfa_offset;
  } else if (rule.cfa_register == machine_->stack_register && sp_is_known_) {
    cfa = registers_.sp + rule.cfa_offset;
  } else if (!sp_is_known_ && rule.frame_offset != 0 &&
             rule.return_offset - std::int64_t{8} == rule.frame_offset) {
    cfa = frame() - rule.frame_offset;  // the frame pointer points at the saved one
  } else {
    return std::nullopt;
  }

  if (rule.is_realigned) cfa = space_->word_at(cfa).value_or(0);

  std::optional<std::uint64_t> pc;
  if (rule.return_offset != 0) {
    pc = space_->word_at(cfa + rule.return_offset);
  } else if (is_exact_) {
    const bool is_general = rule.return_register < machine_->general_register_count;
    pc = is_general ? registers_.general[rule.return_register] : registers_.link;
  } else {
    return std::nullopt;
  }
  const auto saved_frame = rule.is_realigned        ? space_->word_at(frame())
                           : rule.frame_offset != 0 ? space_->word_at(cfa + rule.frame_offset)
                                                    : std::optional(frame());
  return pc && saved_frame && (is_exact_ || cfa != registers_.sp) && arrive(*pc, cfa, *saved_frame);
}

// A function that has made no call may have no frame, and its return address only in a register.
std::optional<FrameLink> FrameWalker::innermost_link() const {
  if (auto link = machine_->link_from_code(registers_, *space_)) return link;
  const auto chained = machine_->frame_link(frame(), *space_);
  // What an earlier call left in the link register points into the function itself.
  const std::uint64_t module = space_->module_at(registers_.link).start;
  if (module == 0 || module == space_->module_at(registers_.pc).start ||
      (chained && chained->return_address == registers_.link)) {
    return chained;
  }
  return FrameLink{.next_frame = frame(), .return_address = registers_.link};
}

// A frame chain leads upwards. A back chain that the ABI demands may also lead to another stack.
bool FrameWalker::may_lead_to(std::uint64_t stack_pointer) {
  constexpr std::uint64_t smallest_stack = 2048;
  constexpr int most_stacks = 4;
  return stack_pointer == 0 || stack_pointer > frame() ||
         (machine_->always_keeps_chain && frame() - stack_pointer >= smallest_stack &&
          ++descents_ < most_stacks);
}

bool FrameWalker::follow_chain() {
  constexpr std::uint64_t largest_frame = std::uint64_t{16} << 20U;
  const bool is_on_stack = frame() >= registers_.sp && frame() - registers_.sp < largest_frame &&
                           frame() % sizeof(std::uint64_t) == 0;
  const auto link = is_exact_     ? innermost_link()
                    : is_on_stack ? machine_->frame_link(frame(), *space_)
                                  : std::nullopt;
  if (!link) return false;
  const bool has_frame = !is_exact_ || link->next_frame != frame();
  if (has_frame && (!is_on_stack || !may_lead_to(link->stack_pointer))) return false;
  const std::uint64_t lowest = has_frame ? frame() + sizeof(std::uint64_t) : registers_.sp;
  const bool arrived =
      arrive(link->return_address, link->stack_pointer != 0 ? link->stack_pointer : lowest,
             link->next_frame);
  sp_is_known_ = link->stack_pointer != 0 || machine_->always_keeps_chain;
  return arrived;
}

bool FrameWalker::arrive(std::uint64_t pc, std::uint64_t sp, std::uint64_t frame) {
  registers_.pc = pc & machine_->code_mask;
  registers_.general[machine_->frame_register] = frame;
  registers_.general[machine_->stack_register] = registers_.sp = sp;
  is_exact_ = false;
  sp_is_known_ = true;
  return registers_.pc != 0;
}

std::size_t walk_frames(const Registers& registers, const AddressSpace& space,
                        std::span<std::uint64_t> addresses) {
  if (addresses.empty()) return 0;
  std::size_t depth = 0;
  addresses[depth++] = registers.pc;
  FrameWalker walker(registers, FrameWalker::interrupted, space);
  while (depth < addresses.size() && walker.step()) addresses[depth++] = walker.return_address();
  return depth;
}

}  // namespace cutriage::stacks
