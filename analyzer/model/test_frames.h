// Which test a stack or an event belongs to.
#pragma once

#include <string>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// The test runner whose frames are in the stack, or `other`.
TestResult::Runner runner_in(const Stack& stack);

// The function of the test that pytest or GoogleTest called, or null.
const Frame* test_frame(const Stack& stack);

// Tests that differ only in their parameters cannot be told apart.
bool is_in_test(const Stack& stack, const TestResult& test);

// Without folders, which depend on where pytest was started.
std::string without_folders(const std::string& test);

// Without folders and parameters.
std::string bare_test_name(const std::string& test);

// Whether the event is about the machine, and so applies to every test.
bool describes_machine(const Event& event);

}  // namespace cutriage::analyzer
