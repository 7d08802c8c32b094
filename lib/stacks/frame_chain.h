// Walks a stack by the unwind tables where there are some, and by the back chain or the frame
// pointers where there are none, deciding anew for each frame. Signal-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lib/stacks/architecture.h"
#include "lib/stacks/frame_rule.h"
#include "lib/stacks/memory.h"

namespace cutriage::stacks {

struct CodeModule {
  std::uint64_t start = 0;
  std::uint64_t unwind_index = 0;  // the address of .eh_frame_hdr, if it has one
};

// A process's stacks, and the code and the unwind tables of its modules.
class AddressSpace : public Memory {
 public:
  [[nodiscard]] virtual const Architecture& machine() const = 0;
  // `start` is 0 for an address outside the modules.
  [[nodiscard]] virtual CodeModule module_at(std::uint64_t address) const = 0;
  [[nodiscard]] virtual FrameRule rule_at(std::uint64_t address) const {
    return find_frame_rule(machine(), *this, module_at(address).unwind_index, address);
  }

 protected:
  ~AddressSpace() = default;
};

// In code with neither tables nor frame pointers, a walk may skip callers or end in addresses that
// are not code.
class FrameWalker {
 public:
  enum Start : std::uint8_t {
    interrupted,  // anywhere, and all registers are known
    in_call,      // pc is a return address; only it, sp and the frame register are known
    blocked,      // pc is exact; only it, sp and the frame register are known
  };
  FrameWalker(const Registers& registers, Start start, const AddressSpace& space);

  // Moves to the caller. False at the end, and from then on the walker is of no use.
  bool step();

  // Below a signal frame the program counter is exact, and this is the program counter plus 1.
  [[nodiscard]] std::uint64_t return_address() const { return registers_.pc + (is_exact_ ? 1 : 0); }
  [[nodiscard]] std::uint64_t stack_pointer() const { return registers_.sp; }
  // Whether the tables say that this frame has no caller.
  [[nodiscard]] bool is_outermost() const {
    return space_->rule_at(return_address() - 1).kind == FrameRule::outermost;
  }
  // Set if the last step crossed a signal frame.
  [[nodiscard]] const std::optional<Interruption>& interruption() const { return interruption_; }

 private:
  bool leave_signal_frame();
  std::optional<bool> follow_tables(const FrameRule& rule);
  bool follow_chain();
  bool may_lead_to(std::uint64_t stack_pointer);
  [[nodiscard]] std::optional<FrameLink> innermost_link() const;
  [[nodiscard]] std::uint64_t frame() const { return registers_.general[machine_->frame_register]; }
  bool arrive(std::uint64_t pc, std::uint64_t sp, std::uint64_t frame);

  const AddressSpace* space_;
  const Architecture* machine_;
  Registers registers_;
  bool is_exact_;
  bool sp_is_known_ = true;  // else it is a lower bound
  int descents_ = 0;
  std::optional<Interruption> interruption_;
};

// Fills `addresses` with the program counter and then return addresses, and returns how many.
std::size_t walk_frames(const Registers& registers, const AddressSpace& space,
                        std::span<std::uint64_t> addresses);

}  // namespace cutriage::stacks
