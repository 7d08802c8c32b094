#include <gtest/gtest.h>

#include "lib/stacks/python/frames.h"

namespace cutriage::stacks::python {
namespace {

constexpr std::uint64_t base = 0x10000;
constexpr std::uint64_t code_type = base + 8;

// Every word is a pointer to another, a small number, a string's flags or noise, so that a walk
// gets far and finds cycles.
class Garbage final : public Memory {
 public:
  explicit Garbage(std::uint64_t seed) : seed_(seed) {}

  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const override {
    constexpr std::uint64_t size = 1024;
    ++reads;
    if (address - base >= 2 * size) return std::nullopt;
    std::uint64_t noise = (address + (seed_ * 2 * size)) * 0x9e3779b97f4a7c15;
    noise = (noise ^ (noise >> 29U)) * 0xbf58476d1ce4e5b9;
    const std::uint64_t low = noise >> 20U;
    const std::array choices{base + (low % size / 8 * 8), code_type, low % 256, noise};
    return choices[std::array{0, 0, 0, 0, 1, 1, 2, 3}[noise >> 61U]];
  }

  mutable std::uint64_t reads = 0;

 private:
  std::uint64_t seed_;
};

TEST(PythonWalker, EndsOnAnyMemoryAndGivesTextsThatFit) {
  std::size_t frames_given = 0;
  for (std::uint64_t seed = 0; seed < 1500; ++seed) {
    const Garbage memory(seed);
    const auto version = static_cast<std::uint32_t>(0x030800f0 + ((seed % 5) << 16U));
    const Interpreter interpreter{.layout = layout_of(memory, version, base).value_or(Layout()),
                                  .runtime = base,
                                  .code_type = code_type};
    const Thread anywhere{.frame = base};
    Frames frames(memory, interpreter, Threads(memory, interpreter).next().value_or(anywhere));
    while (const std::optional<Frame> frame = frames.next()) {
      ++frames_given;
      ASSERT_LE(frame->function.size(), 128);
      ASSERT_LE(frame->file.size(), 512);
      ASSERT_GE(frame->line, 0);
    }
    ASSERT_LT(memory.reads, 2'000'000);
  }
  EXPECT_GT(frames_given, 0);
}

TEST(PythonWalker, KnowsNoLayoutForAPreReleaseALaterVersionOrATableWithoutItsCookie) {
  const Garbage memory(0);
  EXPECT_TRUE(layout_of(memory, 0x030c07f0, base));
  EXPECT_FALSE(layout_of(memory, 0x030c00b1, base));
  EXPECT_FALSE(layout_of(memory, 0x031000f0, base));
  EXPECT_FALSE(layout_of(memory, 0x030d00f0, base));
}

}  // namespace
}  // namespace cutriage::stacks::python
