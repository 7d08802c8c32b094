#include <gmock/gmock.h>

#include "analyzer/recordings/cuda/call_events.h"
#include "analyzer/recordings/notebook_reader.h"
#include "analyzer/recordings/source_lines.h"
#include "lib/os/files.h"
#include "lib/os/temporary.h"
#include "lib/recording/format/job_files.h"

namespace cutriage::analyzer {
namespace {

std::string quote_for_error(int code, std::uint32_t runtime_version) {
  RecordedProcess recorded;
  recording::Failure& failure = recorded.process.cuda_errors.kept.emplace_back();
  failure.function = "cudaFree";
  failure.error = code;
  failure.runtime_version = runtime_version;
  TimedEvents events;
  ProcessEvents builder(recorded, 0, events);
  add_call_events(builder);
  return events.at(0).event.quotes.at(0).text;
}

TEST(ACudaError, IsQuotedInCudasWordsOnlyWhereItsNumberHasThatMeaning) {
  EXPECT_EQ(quote_for_error(4, 12000), "cudaFree failed: driver shutting down (4)");
  EXPECT_EQ(quote_for_error(4, 9020), "cudaFree failed with error 4");
  EXPECT_EQ(quote_for_error(2, 9020), "cudaFree failed: out of memory (2)");
  EXPECT_EQ(quote_for_error(12345, 12000), "cudaFree failed with error 12345");
}

TEST(StoredSourceLines, AreReadDespiteMissingAndUnknownKeys) {
  const os::TemporaryFolder folder(testing::TempDir());
  os::replace_file(folder.path() / recording::source_lines_name,
                   R"({"format": 1, "new": 1,
                       "files": [{"source": "a.py"}, {"lines": [{"number": 3, "new": 1}]}]})");
  const std::vector<Excerpt> sources = load_source_lines(folder.path());
  ASSERT_EQ(sources.size(), 2);
  EXPECT_EQ(sources[0].source, "a.py");
  EXPECT_EQ(sources[1].lines.at(0).number, 3);
}

TEST(ACellsFirstLine, IsCutBetweenCharacters) {
  recording::Activity activity;
  activity.is_running = true;
  activity.cell = 3;
  activity.first_line = std::string(79, 'x') + "é and more";
  EXPECT_EQ(activity_text(activity),
            " was running In[3], which starts with: " + std::string(79, 'x') + "…");
}

}  // namespace
}  // namespace cutriage::analyzer
