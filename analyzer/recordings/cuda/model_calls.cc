#include "analyzer/recordings/cuda/model_calls.h"

#include <algorithm>
#include <ranges>

namespace cutriage::analyzer {

Stack callers_of_model(const Stack& stack) {
  const auto call = std::ranges::find_if(std::views::reverse(stack), [](const Frame& each) {
    return each.function.ends_with("_call_impl") && each.file.ends_with("nn/modules/module.py");
  });
  return call == stack.rend() ? Stack() : Stack(call.base(), stack.end());
}

Stack own_callers(const Stack& callers, const Stack& other) {
  if (other.empty()) return {};
  const auto ends = std::ranges::mismatch(callers, other, [](const Frame& a, const Frame& b) {
    return a.line == b.line && a.file == b.file;
  });
  return {ends.in1, callers.end()};
}

}  // namespace cutriage::analyzer
