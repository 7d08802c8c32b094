#include "injector/python/fingerprint.h"

#include <atomic>
#include <bit>
#include <csetjmp>
#include <cstring>

#include "injector/python/own_memory.h"
#include "injector/python/python_stack.h"

namespace cutriage::injector::python {
namespace {

using stacks::python::Layout;
using stacks::python::tag_bits;

constexpr unsigned most_frames = 512;

// Each of these two only reads a variable, and is documented to work without the GIL.
using StateGetter = const void* (*)();
using FinalizingTest = int (*)();
constinit std::atomic<StateGetter> get_state = nullptr;
constinit std::atomic<FinalizingTest> test_finalizing = nullptr;
constinit std::atomic<const Layout*> known_layout = nullptr;

enum class Faults : std::uint8_t { unknown, caught, fatal };
constinit thread_local Faults faults = Faults::unknown;

template <typename Number = std::uint64_t>
Number load(std::uint64_t address) {
  Number value;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof(value));
  return value;
}

// Passes over the frames that the evaluator keeps for itself.
std::uint64_t real_frame_from(const Layout& layout, std::uint64_t frame) {
  for (unsigned count = 0;
       count < most_frames && frame != 0 && layout.minor >= 12 &&
       load<std::uint8_t>(frame + layout.frame_entry) >= stacks::python::owned_by_evaluator;
       ++count) {
    frame = load(frame + layout.frame_previous);
  }
  return frame;
}

std::uint64_t innermost_frame(const Layout& layout, std::uint64_t state) {
  std::uint64_t frame = load(state + layout.thread_frame);
  if (frame != 0 && (layout.minor == 11 || layout.minor == 12))
    frame = load(frame + layout.cframe_frame);
  return real_frame_from(layout, frame);
}

std::uint64_t caller_of(const Layout& layout, std::uint64_t frame) {
  return real_frame_from(layout, load(frame + layout.frame_previous));
}

[[gnu::noinline]] std::uint64_t find_self(const Layout& layout, std::uint64_t state,
                                          std::uint64_t depth) {
  std::uint64_t frame = innermost_frame(layout, state);
  for (; frame != 0 && depth > 1; --depth) frame = caller_of(layout, frame);
  return frame != 0 ? load(frame + layout.frame_locals) & ~tag_bits : 0;
}

[[gnu::noinline]] Fingerprint walk(const Layout& layout, std::uint64_t state,
                                   std::uint64_t method) {
  std::uint64_t frame = innermost_frame(layout, state);
  std::uint64_t hash = 0;
  std::uint64_t outermost = 0;
  for (unsigned count = 0; frame != 0 && count < most_frames;
       ++count, frame = caller_of(layout, frame)) {
    const std::uint64_t code = load(frame + layout.frame_code) & ~tag_bits;
    if (code == method) outermost = frame;
    // Code that is compiled on the fly reuses addresses, so the end of its file's name counts too.
    const std::uint64_t file = load(code + layout.code_file);
    const std::uint64_t end = file + layout.string_ascii_data + load(file + layout.string_length);
    const std::uint64_t place = (std::rotl(code, 24) ^ load(end - sizeof(end))) +
                                load<std::uint32_t>(frame + layout.frame_instruction);
    hash = (std::rotl(hash, 31) ^ place) * 0x9e3779b97f4a7c15;
  }
  if (outermost == 0) return {hash};
  const std::uint64_t locals = outermost + layout.frame_locals;
  const std::uint64_t arguments = load(locals + sizeof(locals)) & ~tag_bits;
  const bool has_argument = arguments != 0 && load(arguments + layout.bytes_size) != 0;
  return {hash, load(locals) & ~tag_bits, has_argument ? load(arguments + layout.tuple_items) : 0};
}

// An empty result if `read` faults.
template <typename Result>
Result read_frames(Result (*read)(const Layout&, std::uint64_t, std::uint64_t), const void* state,
                   std::uint64_t argument) {
  if (faults == Faults::unknown)
    faults = faults_reach_our_handler() ? Faults::caught : Faults::fatal;
  if (state == nullptr || faults == Faults::fatal) return {};
  sigjmp_buf way_out;
  if (sigsetjmp(way_out, 0) != 0) {
    way_out_of_fault = nullptr;
    return {};
  }
  way_out_of_fault = &way_out;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const Result found = read(*known_layout.load(std::memory_order_relaxed),
                            reinterpret_cast<std::uint64_t>(state), argument);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  way_out_of_fault = nullptr;
  return found;
}

}  // namespace

bool prepare_fingerprints() {
  const stacks::python::Interpreter& interpreter = known_interpreter();
  if (!interpreter.is_readable) return false;
  const char* finalizing = interpreter.layout.minor >= 13 ? "Py_IsFinalizing" : "_Py_IsFinalizing";
  test_finalizing = reinterpret_cast<FinalizingTest>(find_own_export(finalizing).address);
  get_state =
      reinterpret_cast<StateGetter>(find_own_export("PyGILState_GetThisThreadState").address);
  known_layout = &interpreter.layout;
  return test_finalizing != nullptr && get_state != nullptr;
}

const void* own_thread_state() { return get_state.load(std::memory_order_relaxed)(); }

bool is_finalizing() { return test_finalizing.load(std::memory_order_relaxed)() != 0; }

Fingerprint fingerprint_of(const void* state, std::uint64_t method) {
  return read_frames(walk, state, method);
}

std::uint64_t self_in_frame(const void* state, std::uint64_t depth) {
  return read_frames(find_self, state, depth);
}

}  // namespace cutriage::injector::python
