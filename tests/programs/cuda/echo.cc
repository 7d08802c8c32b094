#include "echo.h"

#include <array>

thread_local std::string last_call;
thread_local void* next_entry_point = nullptr;

namespace {

template <typename... Rest>
void answer(const char* /*name*/, void** function, Rest... /*rest*/) {
  *function = next_entry_point;
}

template <typename... Others>
void answer(Others... /*others*/) {}

}  // namespace

#define AFTER_NAME(...) __VA_OPT__(, ) __VA_ARGS__
#define DEFINE(symbol, since, effect, parameters, arguments) \
  int symbol parameters {                                    \
    last_call = text_of_call(#symbol AFTER_NAME arguments);  \
    answer arguments;                                        \
    return 0;                                                \
  }
CUTRIAGE_ALL_CALLS(DEFINE)

void* echo_function(int row) {
#define ADDRESS(symbol, ...) reinterpret_cast<void*>(&symbol),
  static const std::array all{CUTRIAGE_ALL_CALLS(ADDRESS)};
  return all.at(row);
}
