#include "lib/stacks/python/threads.h"

namespace cutriage::stacks::python {
namespace {

constexpr unsigned most_steps = 16384;

}  // namespace

Threads::Threads(const Memory& memory, const Interpreter& interpreter)
    : memory_(&memory), layout_(&interpreter.layout), runtime_(interpreter.runtime) {
  subinterpreter_ = follow(runtime_ + layout_->runtime_interpreters);
  if (subinterpreter_ != 0) state_ = follow(subinterpreter_ + layout_->interpreter_threads);
}

std::optional<Thread> Threads::next(std::uint64_t pthread) {
  while (subinterpreter_ != 0 && ++steps_ < most_steps) {
    if (state_ == 0) {
      subinterpreter_ = follow(subinterpreter_ + layout_->interpreter_next);
      if (subinterpreter_ != 0) state_ = follow(subinterpreter_ + layout_->interpreter_threads);
      continue;
    }
    const std::uint64_t state = state_;
    state_ = follow(state + layout_->thread_next);
    const std::uint64_t id = follow(state + layout_->thread_id);
    if (pthread != 0 && id != pthread) continue;
    if (const std::uint64_t frame = frame_of(state); frame != 0) {
      return Thread{id, frame, holds_gil(state)};
    }
  }
  return std::nullopt;
}

std::uint64_t Threads::follow(std::uint64_t address) {
  const std::optional<std::uint64_t> word = memory_->word_at(address);
  broke_off_ = broke_off_ || !word;
  return word.value_or(0);
}

std::uint64_t Threads::frame_of(std::uint64_t state) const {
  const std::uint64_t frame = memory_->word_at(state + layout_->thread_frame).value_or(0);
  const bool is_only_base =
      layout_->minor >= 15 && frame != 0 &&
      memory_->word_at(frame + layout_->frame_previous) == 0U &&
      memory_->value_at<std::uint8_t>(frame + layout_->frame_entry) >= owned_by_evaluator;
  if (is_only_base) return 0;
  if (frame == 0 || (layout_->minor != 11 && layout_->minor != 12)) return frame;
  return memory_->word_at(frame + layout_->cframe_frame).value_or(0);
}

bool Threads::holds_gil(std::uint64_t state) const {
  std::uint64_t gil = layout_->minor < 12 ? runtime_ : subinterpreter_;
  if (layout_->minor == 12) gil = memory_->word_at(gil + layout_->interpreter_gil).value_or(0);
  return memory_->word_at(gil + layout_->gil_holder) == state &&
         memory_->value_at<std::int32_t>(gil + layout_->gil_locked) == 1;
}

// Python stores the thread id only from 3.11 on, and some releases leave it stale after a fork.
int linux_tid(const Memory& memory, const Interpreter& interpreter, const Thread& thread) {
  std::uint32_t offset = interpreter.tid_offset;
  // Where struct pthread starts with the TLS header, as on x86-64, that points at itself.
  if (offset == 0) offset = memory.word_at(thread.pthread) == thread.pthread ? 720 : 208;
  return memory.value_at<std::int32_t>(thread.pthread + offset).value_or(0);
}

}  // namespace cutriage::stacks::python
