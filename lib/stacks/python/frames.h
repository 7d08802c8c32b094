// Walks the Python frames of one thread.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "lib/stacks/memory.h"
#include "lib/stacks/python/threads.h"

namespace cutriage::stacks::python {

// The texts last until the next frame is asked for.
struct Frame {
  std::string_view function;
  std::string_view file;
  int line;             // 0 if it is not known
  unsigned evaluation;  // which native call of the evaluator runs it; 0 is the innermost
  std::uint64_t code;   // the address of its code object
};

// Gives frames innermost first. Deep in a stack, a frame at an instruction that was already given
// is skipped, so that the caller of a recursion is still reached. Ends at the first corrupt frame.
class Frames {
 public:
  static constexpr unsigned given_in_full = 48;

  Frames(const Memory& memory, const Interpreter& interpreter, const Thread& thread)
      : memory_(&memory),
        layout_(&interpreter.layout),
        frame_(thread.frame),
        code_type_(interpreter.code_type) {}

  std::optional<Frame> next();

 private:
  // 0 if it cannot be read. Passing std::optional about took a fifth of a walk's time.
  template <typename Number = std::uint64_t>
  [[nodiscard]] Number field(std::uint64_t address) const {
    Number value = 0;
    return memory_->copy_out(address, std::as_writable_bytes(std::span(&value, 1))) ? value : 0;
  }
  [[nodiscard]] std::uint64_t instruction_of(std::uint64_t frame) const;
  [[nodiscard]] int line_of(std::uint64_t frame, std::uint64_t code) const;
  bool is_wanted(std::uint64_t frame, std::uint64_t code);

  const Memory* memory_;
  const Layout* layout_;
  std::uint64_t frame_;
  std::uint64_t code_type_;
  unsigned evaluation_ = 0;
  unsigned steps_ = 0;
  unsigned decoded_ = 0;
  std::array<std::uint32_t, 256> places_{};  // a hash for each frame decoded
  std::array<char, 128> function_{};
  std::array<char, 512> file_{};
};

}  // namespace cutriage::stacks::python
