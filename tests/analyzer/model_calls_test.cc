#include "analyzer/recordings/cuda/model_calls.h"

#include <gtest/gtest.h>

namespace cutriage::analyzer {
namespace {

// Innermost first. Line 0 stands for a module's call.
Stack stack_at_lines(std::initializer_list<int> lines) {
  Stack stack;
  for (const int line : lines) {
    Frame& frame = stack.emplace_back();
    frame.function = line == 0 ? "_wrapped_call_impl" : "run";
    frame.file = line == 0 ? "/env/torch/nn/modules/module.py" : "train.py";
    frame.line = line;
  }
  return stack;
}

TEST(ModelCalls, WhatRunsInsideTheModelDoesNotMakeItAnotherCall) {
  const Stack trained = callers_of_model(stack_at_lines({5, 0, 8, 0, 20, 40}));
  EXPECT_EQ(trained.size(), 2);
  EXPECT_TRUE(own_callers(callers_of_model(stack_at_lines({9, 0, 20, 40})), trained).empty());
  EXPECT_TRUE(callers_of_model(stack_at_lines({20, 40})).empty());
}

TEST(ModelCalls, AnotherCallBeginsOutsideTheHelperThatBothUse) {
  const Stack own = own_callers(stack_at_lines({20, 31, 45}), stack_at_lines({20, 40}));
  ASSERT_EQ(own.size(), 2);
  EXPECT_EQ(own.front().line, 31);
  EXPECT_TRUE(own_callers(own, {}).empty());
}

}  // namespace
}  // namespace cutriage::analyzer
