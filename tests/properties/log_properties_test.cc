#include <fmt/format.h>

#include <array>
#include <sstream>

#include "analyzer/logs/log_reader.h"
#include "analyzer/verdict/judge.h"
#include "property.h"

namespace cutriage::analyzer {
namespace {

struct Failure {
  std::size_t kind = any_in<std::size_t>(0, 3);
  std::string function = fmt::format("run_{}", any_in(0, 1000));
};

// Folders, line numbers, sizes and addresses are drawn anew for each log.
std::string log_of(const Failure& failure) {
  constexpr std::string_view traceback = R"(Traceback (most recent call last):
  File "/home/{folder}/train.py", line {line}, in {function}
    loss = model(batch)
  File "/opt/{folder}/lib/python3.11/site-packages/torch/nn/modules/module.py", line 1{line}, in _call_impl
    return forward_call(*args, **kwargs)
)";
  constexpr std::array<std::string_view, 4> endings{
      "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {size}.00 GiB\n",
      "RuntimeError: CUDA error: an illegal memory access was encountered\n",
      "KeyError: 'label_{size}'\n",
      R"(Program received signal SIGSEGV, Segmentation fault.
#0  0x{address:016x} in {function}(float*, long) () at /src/{folder}/shard.cc:{line}
#1  0x{address:016x} in main (count={size}) at /src/{folder}/main.cc:1{line}
)"};
  std::string log;
  for (int step = any_in(0, 3); step > 0; --step) log += fmt::format("loading shard {}\n", step);
  const std::string form =
      std::string(failure.kind < 3 ? traceback : "").append(endings[failure.kind]);
  return log + fmt::format(fmt::runtime(form), fmt::arg("function", failure.function),
                           fmt::arg("folder", fmt::format("user{}", any_in(0, 99))),
                           fmt::arg("line", any_in(1, 999)), fmt::arg("size", any_in(1, 20)),
                           fmt::arg("address", any_in<std::uint64_t>(1U << 20U, 1ULL << 46U)));
}

// Up to three prefixes: a log collector's, a scheduler's and torchrun's.
std::string any_prefixes(int rank) {
  const std::string collector = *rc::gen::element<std::string>(
      "", "2025-03-02T10:00:00.1234567Z ", "trainer-1  | ", "> ",
      "2025-03-02T10:00:00.123456789+01:00 stderr F ", "Mar 02 10:00:00 gpu17 python[4100]: ");
  const std::string scheduler = *rc::gen::element<std::string>(
      "", fmt::format("{:3}: ", any_in(0, 511)), fmt::format("[1,{}]<stderr>:", any_in(0, 511)));
  return collector + scheduler + fmt::format("[rank{}]: ", rank);
}

std::string prefixed(const std::string& log, const std::string& prefix) {
  std::istringstream lines(log);
  std::string result;
  for (std::string line; std::getline(lines, line);) result.append(prefix).append(line) += '\n';
  return result;
}

Report diagnose(std::string_view log, std::size_t block = std::string_view::npos) {
  static const RuleBook book = parse_rule_book(find_rule_files({}));
  static LogFormats formats(book);
  static Judge judge(book);
  LogReader reader("job.log", formats);
  for (; !log.empty(); log.remove_prefix(std::min(block, log.size())))
    reader.feed(log.substr(0, block));
  Evidence evidence;
  evidence.events = reader.finish(evidence.notes);
  return judge.report(std::move(evidence));
}

std::vector<std::string> gist(const Report& report) {
  RC_ASSERT(!report.diagnoses.empty());
  const Diagnosis& best = report.diagnoses.front();
  std::vector<std::string> parts{report.signature, best.cause};
  for (const Frame& frame : best.stack)
    parts.push_back(fmt::format("{} {}:{}", frame.function, frame.file, frame.line));
  return parts;
}

TEST(LogProperties, PrefixesTellTheRankAndChangeNothingElse) {
  expect_property([] {
    const std::string log = log_of({});
    const int rank = any_in(0, 4095);
    const std::string prefix = any_prefixes(rank);
    RC_LOG() << prefixed(log, prefix);
    const Report report = diagnose(prefixed(log, prefix));
    RC_ASSERT(gist(report) == gist(diagnose(log)));
    RC_ASSERT(report.diagnoses.front().origin.rank == rank);
  });
}

TEST(LogProperties, ALogReadsTheSameInBlocksOfAnySize) {
  expect_property([] {
    const std::string log = prefixed(log_of({}), "\x1b[1;31m" + any_prefixes(3) + "\x1b[0m");
    RC_ASSERT(gist(diagnose(log, any_in<std::size_t>(1, 100))) == gist(diagnose(log)));
  });
}

// Only large blocks of a long log of ever new lines are shared with another thread.
TEST(LogProperties, ALogReadsTheSameOnOneThreadAndOnTwo) {
  std::string log;
  for (std::uint64_t line = 0; line < 90000; ++line) {
    std::string name;
    for (std::uint64_t rest = line; rest != 0; rest /= 20)
      name += static_cast<char>('g' + (rest % 20));
    log += fmt::format("[rank{}]: step {} loss=1.5 on the sample with the name {}\n", line % 8,
                       line, name);
  }
  log += "[rank5]: RuntimeError: CUDA error: an illegal memory access was encountered\n";
  const Report shared = diagnose(log);
  const Report alone = diagnose(log, 100'000);
  ASSERT_EQ(shared.diagnoses.size(), 1);
  EXPECT_EQ(shared.diagnoses.front().origin.rank, 5);
  EXPECT_EQ(shared.diagnoses.front().evidence, alone.diagnoses.at(0).evidence);
  EXPECT_EQ(shared.signature, alone.signature);
  EXPECT_EQ(shared.progress.step, 89999);
}

TEST(LogProperties, ALogThatIsCutAtAnyByteIsQuotedOnlyAsFarAsItGoes) {
  expect_property([] {
    std::string log = log_of({});
    log.resize(any_in<std::size_t>(0, log.size()));
    RC_LOG() << log;
    const Report report = diagnose(log);
    for (const std::string& note : report.notes) RC_ASSERT_FALSE(note.starts_with("A rule failed"));
    for (const Diagnosis& diagnosis : report.diagnoses) {
      for (const Quote& quote : diagnosis.evidence)
        RC_ASSERT(quote.line == 0 || log.find(quote.text) != std::string::npos);
    }
  });
}

TEST(LogProperties, ASignatureFollowsTheErrorAndTheFunctionAndNoLineAddressRankOrSize) {
  expect_property([] {
    const auto signature = [](const Failure& failure) {
      return diagnose(prefixed(log_of(failure), any_prefixes(any_in(0, 4095)))).signature;
    };
    const Failure failure;
    const std::string own = signature(failure);
    RC_ASSERT(signature(failure) == own);
    RC_ASSERT(signature({failure.kind, failure.function + "_again"}) != own);
    RC_ASSERT(signature({(failure.kind + any_in<std::size_t>(1, 3)) % 4, failure.function}) != own);
  });
}

}  // namespace
}  // namespace cutriage::analyzer
