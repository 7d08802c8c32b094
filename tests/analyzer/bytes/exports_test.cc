#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "analyzer/bytes/exports/log_export.h"
#include "analyzer/bytes/exports/record.h"

namespace cutriage::analyzer {
namespace {

struct Exported {
  std::string text;
  std::vector<std::uint64_t> lines;
  bool is_whole = false;
};

// In blocks of a few bytes, so that every token is cut somewhere.
Exported exported(std::string_view file) {
  Exported result;
  const auto form = export_form(file);
  if (!form) return {.text = "no export"};
  ByteStream stream([&] {
    const std::string_view block = file.substr(0, 7);
    file.remove_prefix(block.size());
    return block;
  });
  result.is_whole =
      read_export(stream, *form, "export", [&](std::string_view text, std::uint64_t line) {
        result.text += text;
        result.lines.push_back(line);
      });
  return result;
}

TEST(Exports, EachServicesLayoutGivesItsLinesOldestFirst) {
  const std::vector<std::pair<const char*, const char*>> layouts{
      {"aws logs get-log-events",
       R"({"events": [{"timestamp": 1767225600000, "message": "one", "ingestionTime": 1767225600900},
                      {"timestamp": 1767225601000, "message": "two", "ingestionTime": 1767225601900}],
           "nextForwardToken": "f/1", "nextBackwardToken": "b/1"})"},
      {"aws logs get-query-results",
       R"({"results": [[{"field": "@timestamp", "value": "2026-01-01 00:00:01.000"},
                        {"field": "@message", "value": "two"}, {"field": "@ptr", "value": "Cm"}],
                       [{"field": "@timestamp", "value": "2026-01-01 00:00:00.000"},
                        {"field": "@message", "value": "one"}, {"field": "@ptr", "value": "Cn"}]],
           "statistics": {"recordsMatched": 2.0}, "status": "Complete"})"},
      {"Loki's query_range",
       R"({"status": "success", "data": {"resultType": "streams", "result": [
            {"stream": {"stream": "stderr"}, "values": [["1767225601000000000", "two"]]},
            {"stream": {"stream": "stdout"}, "values": [["1767225600000000000", "one"]]}]}})"},
      {"logcli --output=jsonl",
       R"({"labels":{"app":"train"},"line":"two","timestamp":"2026-01-01T00:00:01Z"})"
       "\n"
       R"({"labels":{"app":"train"},"line":"one","timestamp":"2026-01-01T00:00:00Z"})"},
      {"gcloud logging read",
       R"([{"insertId": "b", "jsonPayload": {"message": "two"}, "timestamp": "2026-01-01T00:00:01Z"},
           {"insertId": "a", "textPayload": "one", "timestamp": "2026-01-01T00:00:00Z"}])"},
      {"Elasticsearch's _search",
       R"({"took": 3, "hits": {"total": {"value": 2}, "hits": [
            {"_id": "b", "_source": {"@timestamp": "2026-01-01T00:00:01Z", "message": "two"}},
            {"_id": "a", "_source": {"@timestamp": "2026-01-01T00:00:00Z", "message": "one"}}]}})"},
      {"Kaggle", R"([{"stream_name":"stdout","time":6.5,"data":"one\n"})"
                 "\n"
                 R"(,{"stream_name":"stderr","time":7.25,"data":"two\n"}])"},
      {"journalctl -o json",
       R"({"__REALTIME_TIMESTAMP":"1767225600000000","MESSAGE":"one"})"
       "\n"
       R"({"__REALTIME_TIMESTAMP":"1767225601000000","MESSAGE":[116,119,111]})"},
      {"CSV", "timestamp,message\r\n1767225601000,two\r\n1767225600000,one\r\n"},
      {"CSV with semicolons", "Time;Line\n2026-01-01 00:00:00;one\n2026-01-01 00:00:01;\"two\"\n"}};
  for (const auto& [service, file] : layouts) {
    const Exported result = exported(file);
    EXPECT_EQ(result.text, "one\ntwo\n") << service;
    EXPECT_TRUE(result.is_whole) << service;
  }
}

TEST(Exports, AQuotedCellKeepsItsQuotesSeparatorsAndLineBreaks) {
  const Exported result = exported("time,message\n1,\"a, \"\"b\"\"\n  c\"\n2,d\n");
  EXPECT_EQ(result.text, "a, \"b\"\n  c\nd\n");
  EXPECT_EQ(result.lines, (std::vector<std::uint64_t>{2, 4}));
}

TEST(Exports, ReorderedRecordsHaveNoLineNumbers) {
  EXPECT_EQ(exported("time,message\n1767225601,two\n1767225600,one\n").lines,
            (std::vector<std::uint64_t>{0, 0}));
}

TEST(Exports, LinesOfSeveralPodsAreMarked) {
  EXPECT_EQ(exported("time,pod,message\n1,a-0,one\n2,a 1,two\n").text,
            "[pod/a-0] one\n[pod/a_1] two\n");
}

TEST(Exports, ADamagedFileGivesWhatCameBeforeTheDamage) {
  const Exported result = exported(R"([{"message": "one"}, {"message": "two"}, {"messa)");
  EXPECT_EQ(result.text, "one\ntwo\n");
  EXPECT_FALSE(result.is_whole);
}

TEST(Exports, AFenceOrACommentMayStandAroundADocument) {
  const Exported result = exported(
      "// from the console\n```json\n[{\"message\": \"one\"},\n{\"message\": \"two\"}]\n```\n");
  EXPECT_EQ(result.text, "one\ntwo\n");
  EXPECT_TRUE(result.is_whole);
}

TEST(Exports, ATrailingCommaLosesNoRecordBeforeIt) {
  const Exported result =
      exported(R"([{"time": 1, "message": "one"}, {"time": 2, "message": "two",}]   )");
  EXPECT_EQ(result.text, "one\ntwo\n");
  EXPECT_FALSE(result.is_whole);
}

TEST(Exports, PlainLogsAndOtherDataAreNoExports) {
  for (const char* file : {"step 1, loss 0.5\nstep 2, loss 0.4\n", "[rank0]: KeyError: 'label'\n",
                           "time,loss\n1,0.5\n2,0.4\n", "{\"lr\": 0.1}\nstep 1\nstep 2\n"})
    EXPECT_FALSE(export_form(file)) << file;
}

TEST(Exports, AnExportWithNoRecordsIsEmpty) {
  for (const char* file :
       {"[]\n", R"({"events": [], "nextForwardToken": "f"})", "timestamp,message\n"})
    EXPECT_TRUE(is_empty_export(file)) << file;
  EXPECT_FALSE(is_empty_export("timestamp,message\n1,one\n"));
}

TEST(Exports, AnUnknownFieldIsChosenForItsVariedProse) {
  EXPECT_EQ(
      exported("time,where,entry\n1,in the east,loading the shard\n2,in the east,saving a copy\n")
          .text,
      "loading the shard\nsaving a copy\n");
}

TEST(Exports, ARecordsErrorFollowsItsMessageUnlessItRepeatsIt) {
  EXPECT_EQ(record_text({.fields = {{"stacktrace", "at main"}, {"message", "failed"}}}),
            "failed\nat main");
  EXPECT_EQ(record_text({.fields = {{"message", "failed"}, {"error", "it failed here"}}}),
            "it failed here");
  EXPECT_EQ(record_text({.fields = {{"data", "no time beside it"}}}), std::nullopt);
  EXPECT_EQ(field_name("error.Stack_Trace"), "stacktrace");
}

TEST(Exports, ADurationIsNotTakenForATime) {
  EXPECT_EQ(record_time({.fields = {{"time", "0.25"}}}), std::nullopt);
  EXPECT_LT(leading_time("2026-01-31 23:59:59,9 a"), leading_time("2026-02-01T00:00:00Z b"));
}

TEST(TimeOrder, ReversesMoreThanItHoldsInMemory) {
  constexpr int count = 10'000;
  const std::string padding(1000, 'x');
  int next = 0;
  TimeOrder order("export", false, [&](std::string_view text, std::uint64_t /*line*/) {
    if (text == fmt::format("{}{}", next, padding)) ++next;
  });
  for (int time = count - 1; time >= 0; --time)
    order.add(fmt::format("{}{}", time, padding), time, count - time, 0);
  order.finish();
  EXPECT_EQ(next, count);
}

}  // namespace
}  // namespace cutriage::analyzer
