#include <gmock/gmock.h>

#include <memory>
#include <random>

#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/run_folder.h"
#include "lib/recording/writer/process_writer.h"

namespace cutriage::recording {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class ProcessFileTest : public testing::Test {
 protected:
  void SetUp() override {
    file->header.pid = 4711;
    seal_header(file->header);
    store_text(file->signatures[0], "cudaMalloc(pointer, bytes)");
  }

  [[nodiscard]] std::string bytes() const {
    return {reinterpret_cast<const char*>(file.get()), sizeof(*file)};
  }
  [[nodiscard]] Process parse() const { return parse_process(bytes(), "test.rec"); }

  std::unique_ptr<layout::ProcessFile> file = std::make_unique<layout::ProcessFile>();
};

TEST_F(ProcessFileTest, ACallShowsAsInFlightUntilItsResultIsStored) {
  layout::Call& call =
      begin_call(*claim_ring(*file, 7), {1, 0, layout::Call::in_flight, {0x1000, 64}});
  EXPECT_EQ(parse().calls.at(0).result, std::nullopt);
  call.result = 2;
  const Call parsed = parse().calls.at(0);
  EXPECT_EQ(parsed.result, 2);
  EXPECT_EQ(parsed.function, "cudaMalloc");
  EXPECT_THAT(parsed.arguments, ElementsAre(Pair("pointer", 0x1000), Pair("bytes", 64)));
}

TEST_F(ProcessFileTest, AFullRingKeepsTheLatestCallsInOrder) {
  layout::CallRing& ring = *claim_ring(*file, 7);
  for (std::uint64_t i = 1; i <= 1000; ++i) begin_call(ring, {i, 0, 0, {0, i}});
  const std::vector<Call> calls = parse().calls;
  ASSERT_EQ(calls.size(), 31);
  for (std::size_t i = 0; i < calls.size(); ++i) EXPECT_EQ(calls[i].arguments[1].second, 970 + i);
}

TEST_F(ProcessFileTest, TheRingOfAnEndedThreadIsReusedOnlyWhenNoOtherIsLeft) {
  layout::CallRing* first = claim_ring(*file, 1);
  release_ring(*first);
  for (std::size_t i = 1; i < file->rings.size(); ++i) EXPECT_NE(claim_ring(*file, 2), first);
  EXPECT_EQ(claim_ring(*file, 3), first);
  EXPECT_EQ(claim_ring(*file, 4), nullptr);
  EXPECT_THAT(parse().losses, ElementsAre(HasSubstr("1 threads")));
}

TEST_F(ProcessFileTest, TheFirstAndTheLatestFailuresAreKept) {
  for (std::uint64_t i = 1; i <= 100; ++i) append_failure(file->host_refusals, {.bytes = i});
  const Failures refusals = parse().host_refusals;
  EXPECT_EQ(refusals.count, 100);
  std::vector<std::uint64_t> sizes;
  sizes.reserve(refusals.kept.size());
  for (const Failure& failure : refusals.kept) sizes.push_back(failure.bytes);
  EXPECT_THAT(sizes, ElementsAre(1, 2, 3, 4, 89, 90, 91, 92, 93, 94, 95, 96, 97, 98, 99, 100));
}

TEST_F(ProcessFileTest, AnUnloadedModuleNoLongerOwnsItsAddresses) {
  const layout::Module plugin{.start = 0x1000, .end = 0x2000};
  begin_module_scan(file->modules);
  add_module(file->modules, plugin, "/lib/plugin.so");
  end_module_scan(file->modules);
  begin_module_scan(file->modules);
  EXPECT_TRUE(keep_module(file->modules, plugin));
  end_module_scan(file->modules);
  begin_module_scan(file->modules);
  EXPECT_NE(module_at(file->modules, 0x1800), nullptr);
  end_module_scan(file->modules);
  EXPECT_EQ(module_at(file->modules, 0x1800), nullptr);
  EXPECT_EQ(parse().modules.at(0).last_generation, 2);
}

TEST_F(ProcessFileTest, OnlyAllowedVariablesAreStored) {
  const std::array<const char*, 6> variables{"CUDA_VISIBLE_DEVICES=1", "HF_TOKEN=x",
                                             "NCCL_AUTH_TOKEN=x", "RANK=3", "RANKING=x"};
  store_environment(file->header, variables.data());
  EXPECT_THAT(parse().environment,
              ElementsAre(Pair("CUDA_VISIBLE_DEVICES", "1"), Pair("RANK", "3")));
}

TEST_F(ProcessFileTest, ACutFileGivesWhatIsLeftAndSaysSo) {
  const Process process = parse_process(bytes().substr(0, 20000), "test.rec");
  EXPECT_EQ(process.pid, 4711);
  EXPECT_THAT(process.losses, ElementsAre(HasSubstr("byte 20000")));
}

TEST_F(ProcessFileTest, ANewerFormatIsRefusedByName) {
  file->header.version = 2;
  EXPECT_THAT([&] { return parse(); },
              testing::ThrowsMessage<NewerFormat>(HasSubstr("test.rec has format 2")));
}

TEST_F(ProcessFileTest, AFileOfRandomBytesIsReadWithinItsBounds) {
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    std::string noise = bytes();
    for (char& byte : std::span(noise).subspan(offsetof(layout::Header, pid)))
      byte = static_cast<char>(random());
    const Process process = parse_process(noise, "test.rec");
    EXPECT_LE(process.crashes.size(), file->crashes.crashes.size());
    for (const Crash& crash : process.crashes) EXPECT_LE(crash.stack.addresses.size(), 128);
  }
}

}  // namespace
}  // namespace cutriage::recording
