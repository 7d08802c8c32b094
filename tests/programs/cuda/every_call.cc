// every_call ROUTE calls each wrapped function of libecho by that route, and fails unless its
// arguments arrive. It prints the symbols that should then be in the recording.
// every_call list prints each row: symbol, base name, first version, and the sizes of its
// parameters.

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <thread>
#include <tuple>

#include "echo.h"
#include "injector/cuda/function.h"

namespace {

std::string route;

template <typename T>
T argument(std::size_t place) {
  static std::array<std::array<std::uint64_t, 16>, most_arguments> blank{};
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(blank.at(place).data());
  } else if constexpr (std::is_same_v<T, Dim3>) {
    const auto first = static_cast<unsigned>(place);
    return {first, first + 20, first + 40};
  } else if constexpr (std::is_same_v<T, UniqueId>) {
    UniqueId id{};
    std::iota(id.bytes.begin(), id.bytes.end(), '\0');
    return id;
  } else {
    return static_cast<T>(place + 1);
  }
}

// Null if the function cannot be had by this route.
void* reach(const Function& function, void* linked) {
  if (route == "link") return linked;
  if (route == "dlsym") return dlsym(dlopen("libecho.so", RTLD_NOW), function.symbol.c_str());
  if (route == "default") return dlsym(RTLD_DEFAULT, function.symbol.c_str());
  if (function.api != Api::driver) return nullptr;
  const std::string base(function.base.view());
  const unsigned version =
      route == "future" ? 99000 : std::max(function.since, function.per_thread ? 7000U : 0);
  const Flags64 flags = function.per_thread ? 2 : 1;
  void* found = nullptr;
  next_entry_point = echo_function(static_cast<int>(row_of(function)));
  if (route == "runtime") {
    cudaGetDriverEntryPointByVersion(base.c_str(), &found, version, flags, nullptr);
  } else {
    cuGetProcAddress_v2(base.c_str(), &found, static_cast<int>(version), flags, nullptr);
  }
  if (route == "future" && found != next_entry_point) std::abort();
  return found;
}

template <typename... Arguments>
void check(int row, int (*linked)(Arguments...)) {
  const Function& function = functions[row];
  if (route == "list") {
    std::puts(text_of_call(function.symbol.c_str() + (" " + std::string(function.base.view())),
                           function.since, sizeof(Arguments)...)
                  .c_str());
    return;
  }
  const auto reached =
      reinterpret_cast<decltype(linked)>(reach(function, reinterpret_cast<void*>(linked)));
  if (reached == nullptr) return;
  const auto given = []<std::size_t... Place>(std::index_sequence<Place...>) {
    return std::tuple<Arguments...>{argument<Arguments>(Place)...};
  }(std::index_sequence_for<Arguments...>());
  const auto describe = [&](Arguments... each) {
    return text_of_call(function.symbol.c_str(), each...);
  };
  if (std::apply(reached, given) != 0 || last_call != std::apply(describe, given)) {
    std::fprintf(stderr, "%s arrived as %s\n", function.symbol.c_str(), last_call.c_str());
    std::exit(1);
  }
  if (function.effect >= Effect::none) std::puts(function.symbol.c_str());
}

}  // namespace

int main(int /*count*/, char** arguments) {
  route = arguments[1];
#define CHECK(symbol, ...) +[] { check(row_##symbol, &symbol); },
  const std::array checks{CUTRIAGE_ALL_CALLS(CHECK)};
  // A thread's ring holds only so many.
  constexpr std::size_t batch = 20;
  for (std::size_t first = 0; first < checks.size(); first += batch) {
    std::thread([&] {
      for (std::size_t i = first; i < std::min(first + batch, checks.size()); ++i) checks.at(i)();
    }).join();
  }
}
