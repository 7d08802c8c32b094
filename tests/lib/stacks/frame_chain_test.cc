#include "lib/stacks/frame_chain.h"

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <link.h>

#include <cstring>
#include <map>
#include <random>

#include "lib/stacks/unwind_tables.h"

namespace cutriage::stacks {
namespace {

class Words final : public AddressSpace {
 public:
  explicit Words(const Architecture& machine) : machine_(&machine) {}

  // Lays a frame out so that the chain of any of the architectures reads the same from it.
  void add_frame(std::uint64_t frame, std::uint64_t next, std::uint64_t return_address) {
    words_[frame] = next;
    words_[frame + 8] = words_[next + 16] = return_address;
  }

  [[nodiscard]] std::vector<std::uint64_t> walk() const {
    Registers registers{.pc = 0x400, .sp = 0x1000};
    registers.general.at(machine_->frame_register) = 0x1000;
    std::vector<std::uint64_t> addresses(8);
    addresses.resize(walk_frames(registers, *this, addresses));
    return addresses;
  }

  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const override {
    const auto word = words_.find(address);
    return word == words_.end() ? std::nullopt : std::optional(word->second);
  }
  [[nodiscard]] const Architecture& machine() const override { return *machine_; }
  [[nodiscard]] CodeModule module_at(std::uint64_t /*address*/) const override { return {}; }

 private:
  const Architecture* machine_;
  std::map<std::uint64_t, std::uint64_t> words_;
};

TEST(FrameChain, EndsAtMemoryThatCannotBeRead) {
  for (const Architecture* machine : {&x86_64, &ppc64le, &aarch64}) {
    Words memory(*machine);
    memory.add_frame(0x1000, 0x1100, 0x500);
    memory.add_frame(0x1100, 0x1200, 0x600);
    EXPECT_THAT(memory.walk(), testing::ElementsAre(0x400, 0x500, 0x600)) << machine->name;
  }
}

TEST(FrameChain, EndsAtALinkThatPointsBackDown) {
  for (const Architecture* machine : {&x86_64, &ppc64le, &aarch64}) {
    Words memory(*machine);
    memory.add_frame(0x1000, 0x1100, 0x500);
    memory.add_frame(0x1100, 0x1000, 0x600);
    EXPECT_LE(memory.walk().size(), 3) << machine->name;
  }
}

TEST(FrameChain, TakesTheSignatureOffAReturnAddressOnArm) {
  Words memory(aarch64);
  memory.add_frame(0x1000, 0x1100, 0x002d'0000'0000'0500);
  EXPECT_THAT(memory.walk(), testing::ElementsAre(0x400, 0x500));
}

// The read-only segments of this process's libc, with one word in `damage_rate` made random.
class Libc final : public Memory {
 public:
  Libc() {
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t /*size*/, void* self) {
          if (std::strstr(info->dlpi_name, "/libc.so") == nullptr) return 0;
          for (const ElfW(Phdr) & segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
            const std::uint64_t start = info->dlpi_addr + segment.p_vaddr;
            if (segment.p_type == PT_GNU_EH_FRAME) static_cast<Libc*>(self)->index_ = start;
            if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
            static_cast<Libc*>(self)->segments_.push_back({start, start + segment.p_memsz});
          }
          return 1;
        },
        this);
  }

  [[nodiscard]] std::uint64_t start() const { return segments_.front().start; }
  [[nodiscard]] FrameRule rule_at(std::uint64_t address) const {
    return find_frame_rule(architecture, *this, index_, address);
  }

  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const override {
    if (std::ranges::none_of(segments_, [&](const AddressRange& segment) {
          return address >= segment.start && address < segment.end && address % 8 == 0;
        })) {
      return std::nullopt;
    }
    if (damage_rate != 0 && random_() % damage_rate == 0) return random_();
    return *reinterpret_cast<const std::uint64_t*>(address);
  }

  unsigned damage_rate = 0;

 private:
  std::uint64_t index_ = 0;
  std::vector<AddressRange> segments_;
  mutable std::mt19937_64 random_;
};

std::uint64_t address_in_libc() {
  // RTLD_NEXT would find a sanitizer's qsort_r first.
  void* libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
  return reinterpret_cast<std::uint64_t>(dlsym(libc, "qsort_r"));
}

TEST(FrameRule, AtItsEntryAFunctionHasSavedNothing) {
  const Libc libc;
  const FrameRule rule = libc.rule_at(address_in_libc());
  EXPECT_EQ(rule.kind, FrameRule::plain);
  EXPECT_EQ(rule.cfa_register, architecture.stack_register);
  EXPECT_EQ(rule.cfa_offset, -rule.return_offset);
  EXPECT_EQ(rule.frame_offset, 0);
}

TEST(FrameRule, DataHasNoTables) {
  const Libc libc;
  EXPECT_EQ(libc.rule_at(libc.start() + 64).kind, FrameRule::no_tables);
}

TEST(FrameRule, CorruptTablesGiveARuleThatIsSafeToApply) {
  Libc libc;
  libc.damage_rate = 60;
  std::map<FrameRule::Kind, int> kinds;
  for (std::uint64_t offset = 0; offset < 20000; ++offset) {
    const FrameRule rule = libc.rule_at(address_in_libc() + offset);
    ASSERT_LT(rule.cfa_register, architecture.general_register_count);
    ++kinds[rule.kind];
  }
  EXPECT_GT(kinds[FrameRule::plain], 0);
  EXPECT_GT(kinds[FrameRule::intricate], 0);
}

}  // namespace
}  // namespace cutriage::stacks
