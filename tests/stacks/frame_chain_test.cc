#include "stacks/frame_chain.h"

#include <gmock/gmock.h>

#include <map>

namespace cutriage::stacks {
namespace {

class Words final : public Memory {
 public:
  // Lays a frame out so that the chain of any of the architectures reads the same from it.
  void add_frame(std::uint64_t frame, std::uint64_t next, std::uint64_t return_address) {
    words_[frame] = next;
    words_[frame + 8] = words_[next + 16] = return_address;
  }

  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const override {
    const auto word = words_.find(address);
    return word == words_.end() ? std::nullopt : std::optional(word->second);
  }

 private:
  std::map<std::uint64_t, std::uint64_t> words_;
};

std::vector<std::uint64_t> walk(const Words& memory) {
  Registers registers{.pc = 0x400, .sp = 0x1000};
  registers.general.at(architecture.frame_register) = 0x1000;
  std::vector<std::uint64_t> addresses(8);
  addresses.resize(walk_frame_chain(registers, memory, addresses));
  return addresses;
}

TEST(FrameChain, EndsAtMemoryThatCannotBeRead) {
  Words memory;
  memory.add_frame(0x1000, 0x1100, 0x500);
  memory.add_frame(0x1100, 0x1200, 0x600);
  EXPECT_THAT(walk(memory), testing::ElementsAre(0x400, 0x500, 0x600));
}

TEST(FrameChain, EndsAtALinkThatPointsBackDown) {
  Words memory;
  memory.add_frame(0x1000, 0x1100, 0x500);
  memory.add_frame(0x1100, 0x1000, 0x600);
  EXPECT_THAT(walk(memory), testing::ElementsAre(0x400, 0x500, 0x600));
}

}  // namespace
}  // namespace cutriage::stacks
