// One call of a wrapped function, on its way to the real one and back.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <type_traits>

#include "injector/cuda/function.h"
#include "injector/cuda/table/rows.h"

namespace cutriage::recording::layout {
struct Call;
}

namespace cutriage::injector::cuda {

struct Binding;

// How the caller got to us.
struct Route {
  void* real;                             // the real function, for a stand-in
  std::atomic<const Binding*>* bindings;  // for an export, which looks the real function up
  const void* caller;
  const char* symbol_version;  // null for none
  std::uint16_t row;
  std::uint16_t release;  // like CUDART_VERSION; 0 if it is not known
};

// A block that is out of the accounts while it is being freed.
struct Block {
  std::uint64_t bytes = 0;
  std::uint16_t holding = 0;
  std::uint16_t context = 0;
  std::uint32_t references : 31 = 0;  // 0 for no block
  bool is_in_graph_pool : 1 = false;
};

struct Invocation {
  // Not an aggregate, which compilers clear with an instruction that takes 10 ns to start.
  template <typename... Words>
  explicit Invocation(const Route& by, Words... given) : route(by), function(functions[by.row]) {
    [[maybe_unused]] std::size_t place = 0;
    ((words[place++] = given), ...);
    words.back() = 0;
  }

  const Route& route;
  const Function& function;
  // The arguments. After a success, output pointers are replaced by their values. The last is 0.
  std::array<std::uint64_t, most_arguments + 1> words;

  int result = 0;
  bool outermost = false;
  bool has_outputs = false;
  recording::layout::Call* entry = nullptr;
  std::uint64_t calls_with_entry = 0;  // the ring's count just after an NCCL call's own entry
  std::uint64_t start_ns = 0;
  std::uint64_t epoch = 0;  // the epoch of launches that a wait or an event ends
  std::uint32_t kernel_id = 0;
  Block freed;

  [[nodiscard]] bool has(Role role) const { return place(role) != most_arguments; }
  std::uint64_t operator[](Role role) const { return words[place(role)]; }
  template <typename T>
  [[nodiscard]] T* address(Role role) const {
    return reinterpret_cast<T*>((*this)[role]);
  }
  [[nodiscard]] std::uint8_t place(Role role) const {
    return function.places[static_cast<std::size_t>(role)];
  }
};

// Both keep errno. `begin` returns the real function; if there is none, it sets `call.result`.
void* begin(Invocation& call);
void end(Invocation& call);

// The same for the calls that a job makes without pause: launches, and copies that do not block.
constexpr bool is_queued(Effect effect) {
  return effect == Effect::launch || effect == Effect::copy;
}
void* begin_queued(Invocation& call);
void end_queued(Invocation& call);

// A hash, which is never 0.
std::uint64_t word_of(const UniqueId& id);

template <typename T>
std::uint64_t word_of(T argument) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<std::uintptr_t>(argument);
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<std::uint64_t>(argument);
  } else {
    return 0;
  }
}

template <typename T>
void take_output(Invocation& call, std::size_t place, T argument) {
  if constexpr (std::is_same_v<T, void**> || std::is_same_v<T, std::size_t*> ||
                std::is_same_v<T, int*>) {
    const bool shown = (call.function.shown_mask >> place & 1U) != 0;
    if (!shown || argument == nullptr) return;
    call.words[place] = word_of(*argument);
    call.has_outputs = true;
  }
}

template <bool IsQueued, typename... Arguments>
[[gnu::noinline]] int pass_on(const Route& route, Arguments... arguments) {
  Invocation call(route, word_of(arguments)...);
  void* real = IsQueued ? begin_queued(call) : begin(call);
  if (real == nullptr) return call.result;
  call.result = reinterpret_cast<int (*)(Arguments...)>(real)(arguments...);
  if constexpr (IsQueued) {
    end_queued(call);
  } else {
    [[maybe_unused]] std::size_t place = 0;
    if (call.result == 0) (take_output(call, place++, arguments), ...);
    end(call);
  }
  return call.result;
}

}  // namespace cutriage::injector::cuda
