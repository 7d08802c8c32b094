// Tests for a job to run: some fail, and some pass by provoking what looks like a failure.

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <stdexcept>

namespace {

int* volatile nowhere = nullptr;

[[gnu::noinline]] void write_weights() { *nowhere = 1; }
[[gnu::noinline]] void die_on_purpose() { std::abort(); }

cudaError_t allocate(std::size_t gibibytes) {
  void* block = nullptr;
  const cudaError_t result = cudaMalloc(&block, gibibytes << 30U);
  if (result != cudaSuccess) std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(result));
  return result;
}

TEST(PassingDeathTest, Aborts) { EXPECT_DEATH(die_on_purpose(), ""); }
TEST(PassingDeathTest, Faults) { EXPECT_DEATH(*nowhere = 2, ""); }
TEST(Passing, RunsOutOfMemory) { EXPECT_EQ(allocate(64), cudaErrorMemoryAllocation); }

TEST(Failing, Sum) {
  EXPECT_DEATH(die_on_purpose(), "");
  EXPECT_EQ(1 + 1, 3);
}
TEST(Failing, Throws) { throw std::out_of_range("no layer 7"); }
TEST(Failing, ExpectsAnError) { EXPECT_EQ(cudaSuccess, cudaErrorMemoryAllocation); }
TEST(Memory, Fits) { EXPECT_EQ(allocate(32), cudaSuccess); }

class Sizes : public testing::TestWithParam<int> {};
TEST_P(Sizes, AreZero) { EXPECT_EQ(GetParam(), 0); }
INSTANTIATE_TEST_SUITE_P(Few, Sizes, testing::Values(0, 1, 2));

TEST(Crashing, Writes) {
  EXPECT_DEATH(die_on_purpose(), "");
  write_weights();
}

}  // namespace
