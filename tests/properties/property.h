#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

// Each run tries the same cases. RC_PARAMS="seed=7 max_success=10000" tries others.
template <typename Property>
void expect_property(Property property) {
  setenv("RC_PARAMS", "seed=1 max_success=100", 0);
  EXPECT_TRUE(rc::check(property));
}

// From `low` to `high`, both included, whatever the size of the case.
template <typename Number>
Number any_in(Number low, Number high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Number>(low, high + 1));
}
