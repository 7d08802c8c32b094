// Masking and anonymizing must reach every string of a report, also one that is added later.

#include <gmock/gmock.h>

#include <ranges>

#include "analyzer/model/members.h"
#include "analyzer/model/report_texts.h"
#include "analyzer/reports/anonymizer.h"
#include "analyzer/reports/ci/ci_reports.h"
#include "analyzer/reports/dump_document.h"
#include "analyzer/reports/reports.h"

namespace cutriage::analyzer {
namespace {

using testing::HasSubstr;
using testing::Not;

// The ids, stated here a second time: a string that only the product takes for an id keeps its
// marker, and fails the tests.
void set_ids(auto& /*other*/) {}
void set_ids(Report& it) { it.signature = "v1:0123456789ab"; }
void set_ids(Diagnosis& it) { it.cause = it.rule = it.signature = "gpu-oom"; }
void set_ids(Survived& it) { it.cause = "gpu-oom"; }
void set_ids(Alarm& it) { it.kind = it.cause = "oom"; }
void set_ids(ExplainedEvent& it) { it.kind = it.basis = it.rule = "crash"; }
void set_ids(Suspect& it) { it.name = "profiler"; }
void set_ids(Frame& it) { it.kind = it.tool = ""; }
void set_ids(MemorySite& it) { it.kind = "device"; }
void set_ids(HostAllocation& it) { it.function = "malloc"; }
void set_ids(HostMemory& it) { it.limit_kind = "cgroup v2"; }
void set_ids(PendingKernel& it) { it.precision = "fp16"; }
void set_ids(ProfilerCall& it) { it.function = it.action = "start"; }
void set_ids(DeviceMemory& it) { it.uuid = "GPU-0"; }
void set_ids(GpuState& it) { it.uuid = "GPU-0"; }
void set_ids(Metadata& it) { it.ending = "SIGKILL"; }
void set_ids(Experiment& it) { it.id = "profiler"; }
void set_ids(UntestedSuspect& it) { it.suspect = "profiler"; }
void set_ids(Confirmation& it) { it.stopped = "decided"; }

// Gives every list two items, every optional a value, and every string the marker.
template <typename T>
void plant(T& value, const std::string& marker) {
  if constexpr (std::is_same_v<T, std::string>) {
    value = marker;
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    value = static_cast<T>(1);
  } else if constexpr (requires { typename T::mapped_type; }) {
    plant(value["NAME"], marker);
  } else if constexpr (std::ranges::range<T>) {
    if constexpr (requires { value.resize(2); }) value.resize(2);
    for (auto& item : value) plant(item, marker);
  } else if constexpr (requires { value.has_value(); }) {
    plant(value.emplace(typename T::value_type()), marker);
  } else if constexpr (requires { typename T::second_type; }) {
    plant(value.second, marker);
  } else {
    for_each_member(value, [&](auto& member) { plant(member, marker); });
    set_ids(value);
  }
}

Report report_full_of(const std::string& marker) {
  Report report;
  plant(report, marker);
  return report;
}

std::vector<std::string> every_format(const Report& report) {
  const Triage triage = triage_of_one_job(report);
  return {render_text(report),  render_json(report),        render_markdown(report),
          render_html(report),  render_json(triage),        render_text(dump_document(report, 1)),
          render_junit(triage), render_github(triage, "/"), render_sarif(triage, "/", "1")};
}

TEST(HiddenText, NoFormatShowsAHostAfterAnonymizing) {
  Report report = report_full_of("orion7");
  EXPECT_THAT(every_format(report), testing::Each(HasSubstr("orion7")));
  Anonymizer().apply(report);
  EXPECT_THAT(every_format(report), testing::Each(Not(HasSubstr("orion7"))));
}

TEST(HiddenText, NoFormatShowsASecretAfterMasking) {
  Report report = report_full_of("password=hunter2");
  EXPECT_THAT(render_json(report), HasSubstr("hunter2"));
  mask_secrets(report);
  EXPECT_THAT(every_format(report), testing::Each(Not(HasSubstr("hunter2"))));
}

TEST(HiddenText, IdsStayEvenIfAHostHasTheirName) {
  Report report{.first_failure = {.host = "driver"},
                .diagnoses = {{.cause = "crash.driver",
                               .rule = "driver",
                               .summary = "on driver",
                               .stack = {{.kind = "driver"}}}}};
  Anonymizer().apply(report);
  const Diagnosis& best = report.diagnoses.front();
  EXPECT_THAT(best.summary, testing::MatchesRegex("on host[0-9]"));
  EXPECT_EQ(best.cause, "crash.driver");
  EXPECT_EQ(best.rule, "driver");
  EXPECT_EQ(best.stack.front().kind, "driver");
}

}  // namespace
}  // namespace cutriage::analyzer
