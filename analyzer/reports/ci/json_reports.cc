// A triage as cutriage's own JSON.

#include "analyzer/reports/ci/ci_reports.h"
#include "analyzer/reports/json/json_values.h"

namespace cutriage::analyzer {
namespace {

Json group_json(const Group& group) {
  const Diagnosis& example = group.example;
  return {{"signature", group.signature},
          {"cause", example.cause},
          {"count", group.count},
          {"known", group.known.has_value()},
          {"retry", group.retry},
          {"summary", example.summary},
          {"confidence", name_of(example.confidence)},
          {"note", group.known ? known(group.known->note) : Json()},
          {"link", group.known ? known(group.known->link) : Json()},
          {"example",
           {{"job", group.example_job},
            {"test", known(example.test)},
            {"evidence", list(example.evidence, quote_json)}}},
          {"fixes", example.fixes},
          {"jobs", group.jobs},
          {"tests", group.tests}};
}

}  // namespace

std::string render_json(const Triage& triage) {
  const auto gone_json = [](const KnownFailure& entry) {
    return Json{{"signature", entry.signature},
                {"cause", known(entry.cause)},
                {"note", known(entry.note)},
                {"link", known(entry.link)}};
  };
  return json_text({{"schema", 1},
                    {"failed", !triage.groups.empty()},
                    {"complete", triage.errors.empty()},
                    {"retry", retry_can_help(triage)},
                    {"job_count", triage.jobs},
                    {"failed_job_count", triage.failed_jobs},
                    {"groups", list(triage.groups, group_json)},
                    {"no_longer_seen", list(triage.no_longer_seen, gone_json)},
                    {"errors", triage.errors},
                    {"notes", triage.notes}});
}

}  // namespace cutriage::analyzer
