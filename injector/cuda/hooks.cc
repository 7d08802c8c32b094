// One exported hook for each call of each runtime. A hook carries its runtime's symbol version, as
// a non-default one: a caller reaches the runtime that it was linked to, and dlsym does not see us.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <type_traits>

#include "injector/cuda/call_recording.h"
#include "injector/cuda/call_table.h"
#include "injector/cuda/runtime_lookup.h"
#include "injector/hook.h"

namespace cutriage::injector::cuda {
namespace {

// What a runtime says when it has no driver, and the nearest thing to having no runtime.
constexpr int insufficient_driver = 35;

constexpr int size_argument(std::string_view arguments) {
  const std::size_t position = arguments.find("bytes");
  if (position == std::string_view::npos) return -1;
  return static_cast<int>(std::ranges::count(arguments.substr(0, position), ','));
}

#define ROW_INDEX(name, parameters, arguments) name##_row,
enum Row : std::uint8_t { CUTRIAGE_CUDA_CALLS(ROW_INDEX) };

#define DESCRIBE(name, parameters, arguments)                             \
  constexpr Function name##_function{name##_row, #name, #name #arguments, \
                                     size_argument(#arguments)};
CUTRIAGE_CUDA_CALLS(DESCRIBE)

template <typename T>
std::uint64_t word_before(T argument) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<std::uintptr_t>(argument);
  } else {
    return static_cast<std::uint64_t>(argument);
  }
}

template <typename T>
void store_output(std::uint64_t& word, T argument) {
  if constexpr (std::is_same_v<T, void**>) {
    if (argument != nullptr) word = word_before(*argument);
  }
}

struct Hook {
  const Function* function;
  std::uint32_t runtime_version;
  const char* symbol_version;
  std::atomic<void*> real = nullptr;

  // Inlined so that the return address is the exported function's.
  template <typename... Arguments>
  [[gnu::always_inline]] int operator()(Arguments... arguments) {
    const void* caller = __builtin_return_address(0);
    void* target = real.load(std::memory_order_relaxed);
    if (target == nullptr) [[unlikely]] {
      target = find_runtime_function(function->name, symbol_version, caller);
      if (target == nullptr) return insufficient_driver;
      real.store(target, std::memory_order_relaxed);
    }
    recording::layout::Call* call = begin_call(*function, {word_before(arguments)...});
    const int result = reinterpret_cast<int (*)(Arguments...)>(target)(arguments...);
    if (call == nullptr) return result;
    if (result == 0) {
      std::size_t index = 0;
      (store_output(call->arguments[index++], arguments), ...);
    }
    end_call(*call, *function, result, runtime_version, caller);
    return result;
  }
};

}  // namespace

#define DEFINE_HOOK(number, node, symbol_version, name, parameters, arguments) \
  CUTRIAGE_EXPORT int cutriage_##name##_##number parameters {                  \
    static constinit Hook hook{&name##_function, number, symbol_version};      \
    return hook arguments;                                                     \
  }                                                                            \
  asm(".symver cutriage_" #name "_" #number ", " #name "@" node);

#define DEFINE_VERSIONED_HOOK(number, version, ...) \
  DEFINE_HOOK(number, #version, #version, __VA_ARGS__)

#define DEFINE_HOOKS(...)                                      \
  DEFINE_HOOK(0, "CUTRIAGE_UNVERSIONED", nullptr, __VA_ARGS__) \
  CUTRIAGE_CUDA_RUNTIMES(DEFINE_VERSIONED_HOOK, __VA_ARGS__)

CUTRIAGE_CUDA_CALLS(DEFINE_HOOKS)

}  // namespace cutriage::injector::cuda
