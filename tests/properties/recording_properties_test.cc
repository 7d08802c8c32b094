#include <unistd.h>

#include <algorithm>
#include <map>
#include <memory>

#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/output_buffer.h"
#include "lib/recording/writer/process_writer.h"
#include "property.h"

namespace cutriage::recording {
namespace {

constexpr std::size_t kept_calls = std::tuple_size_v<decltype(layout::CallRing::calls)> - 1;

// Each call has its number as its time, its argument and its result.
struct Recorded {
  Recorded() {
    file->header.pid = 4711;
    seal_header(file->header);
    store_text(file->signatures[0], "cudaMalloc(bytes)");
    const int threads = any_in(1, 4);
    for (int tid = 0; tid < threads; ++tid) claim_ring(*file, tid);
    for (int number = 1, last = any_in(0, 200); number <= last; ++number) {
      const int tid = any_in(0, threads - 1);
      const auto word = static_cast<std::uint64_t>(number);
      begin_call(file->rings[tid], {word, 0, number, {word}});
      made[tid].push_back(number);
    }
  }

  [[nodiscard]] std::string_view bytes() const {
    return {reinterpret_cast<const char*>(file.get()), sizeof(*file)};
  }
  [[nodiscard]] std::size_t offset_of(const void* member) const {
    return static_cast<const char*>(member) - bytes().data();
  }

  std::unique_ptr<layout::ProcessFile> file = std::make_unique<layout::ProcessFile>();
  std::map<int, std::vector<int>> made;
};

std::map<int, std::vector<int>> calls_by_thread(const Process& process) {
  std::map<int, std::vector<int>> found;
  for (const Call& call : process.calls) {
    const auto number = static_cast<int>(call.time_ns);
    RC_ASSERT(number != 0 && call.result == number && call.arguments.at(0).second == call.time_ns);
    found[call.tid].push_back(number);
  }
  return found;
}

TEST(RecordingProperties, ARingKeepsEachThreadsLatestCallsEvenIfAKillTearsTheNext) {
  expect_property([] {
    Recorded recorded;
    layout::CallRing& ring = recorded.file->rings[0];
    const std::span next(&ring.calls[ring.count % ring.calls.size()], 1);
    std::ranges::fill(std::as_writable_bytes(next).first(any_in<std::size_t>(0, next.size_bytes())),
                      std::byte{0});
    const Process process = parse_process(recorded.bytes(), "test.rec");
    for (auto& [tid, calls] : recorded.made) {
      if (calls.size() > kept_calls) calls.erase(calls.begin(), calls.end() - kept_calls);
    }
    RC_ASSERT(calls_by_thread(process) == recorded.made);
    RC_ASSERT(std::ranges::is_sorted(process.calls, {}, &Call::time_ns));
  });
}

TEST(RecordingProperties, AFileThatIsCutAtAnyByteInventsNothingAndSaysThatItIsCut) {
  expect_property([] {
    const Recorded recorded;
    layout::ProcessFile& file = *recorded.file;
    layout::Crash& crash = *claim_crash(file.crashes);
    crash = {.written = 1, .tid = 7, .signal = 11, .address = 0x58, .stack = {2, 0, {0x10, 0x20}}};
    append_failure(file.host_refusals, {.bytes = 1U << 30U, .stack = {1, 0, {0x30}}});
    // Nearly all of the file is empty, so most cuts go where a record is.
    const std::size_t start = *rc::gen::element<std::size_t>(
        process_magic.size(), recorded.offset_of(&crash), recorded.offset_of(&crash.stack),
        recorded.offset_of(&file.host_refusals), recorded.offset_of(file.rings.data()),
        recorded.offset_of(&file.rings[1]), any_in<std::size_t>(8, sizeof(file) - 4096));
    const std::size_t size = start + any_in<std::size_t>(0, *rc::gen::element(40, 3000));

    const Process process = parse_process(recorded.bytes().substr(0, size), "test.rec");
    RC_ASSERT(process.losses.back().find(std::to_string(size)) != std::string::npos);
    RC_ASSERT(process.pid == 4711 || process.pid == 0);
    RC_ASSERT(!process.crashes.empty() || size < recorded.offset_of(&crash + 1));
    for (const Crash& read : process.crashes) {
      RC_ASSERT(read.signal == 11 && read.address == 0x58U);
      RC_ASSERT(read.stack.addresses == std::vector<std::uint64_t>({0x10, 0x20}));
    }
    for (const Failure& read : process.host_refusals.kept) RC_ASSERT(read.bytes == 1U << 30U);
    const auto whole = calls_by_thread(parse_process(recorded.bytes(), "test.rec"));
    for (const auto& [tid, calls] : calls_by_thread(process)) RC_ASSERT(calls == whole.at(tid));
  });
}

TEST(RecordingProperties, TheRingOfOutputKeepsBothEndsHoweverTheWritesAreSplit) {
  constexpr std::size_t room = output_head_size + output_tail_size;
  std::string lines;
  for (int number = 0; lines.size() < 3 * room; ++number)
    lines += "step " + std::to_string(number) + std::string(number % 200, '.') + "\n";
  const std::string path = testing::TempDir() + "property-" + std::to_string(getpid()) + ".ring";
  expect_property([&] {
    const std::size_t edge = *rc::gen::element(output_head_size, room, room + output_tail_size,
                                               any_in<std::size_t>(2, (3 * room) - 2));
    const std::string_view all = std::string_view(lines).substr(0, any_in(edge - 2, edge + 2));
    OutputBuffer buffer(path);
    unlink(path.c_str());
    for (std::string_view rest = all; !rest.empty();) {
      const std::size_t size = std::min(rest.size(), any_in<std::size_t>(1, room));
      buffer.append(rest.substr(0, size));
      rest.remove_prefix(size);
    }

    const std::string text = buffer.text();
    const std::size_t gap = text.find("\n[cutriage: ");
    RC_ASSERT((gap == std::string::npos) == (all.size() <= room));
    if (gap == std::string::npos) {
      RC_ASSERT_FALSE(text.compare(all));
      return;
    }
    const std::string_view tail = std::string_view(text).substr(text.find('\n', gap + 1) + 1);
    RC_ASSERT(all.starts_with(std::string_view(text).substr(0, gap + 1)));
    RC_ASSERT(all.ends_with(tail) && tail.starts_with("step ") &&
              tail.size() > output_tail_size - 300);
    RC_ASSERT(std::stoul(text.substr(text.find(' ', gap))) == all.size() - gap - tail.size());
  });
}

}  // namespace
}  // namespace cutriage::recording
