#include <cmath>

#include "analyzer/reports/comparison_report.h"
#include "analyzer/reports/json/json_values.h"
#include "analyzer/reports/reports.h"
#include "lib/text/escaping.h"

namespace cutriage::analyzer {
namespace {

Json whole(std::optional<double> number) {
  return number && std::abs(*number) < 0x1p63 ? Json(std::llround(*number)) : Json();
}

Json value_json(const std::optional<Value>& value) {
  if (!value) return {};
  const auto* text = std::get_if<std::string>(&*value);
  return text != nullptr ? Json(*text) : whole(std::get<double>(*value));
}

Json use_json(const MemoryUse& use) {
  return {{"peak", whole(use.peak)}, {"steady", whole(use.steady)}, {"limit", whole(use.limit)}};
}

Json gpu_json(const GpuUse& gpu) {
  Json result{{"rank", known(gpu.rank)}, {"host", known(gpu.host)}, {"device", known(gpu.device)}};
  result.update(use_json(gpu));
  return result;
}

Json run_json(const Outline& run) {
  return {{"path", run.name},
          {"failed", run.failed},
          {"cause", known(run.cause)},
          {"command", run.command.empty() ? Json() : Json(run.command)},
          {"gpu_source", known(run.gpu_source)},
          {"gpus", list(run.gpus, gpu_json)},
          {"host_memory", run.host ? use_json(*run.host) : Json()}};
}

}  // namespace

std::string render_json(const Comparison& comparison, const Report& report) {
  Json document = Json::parse(render_json(report));
  document["notes"] = comparison.notes;
  document["suspects"] = Json::array();
  for (const Difference* each : suspects_of(comparison)) {
    document["suspects"].push_back({{"name", each->subject},
                                    {"why", each->text},
                                    {"try", known(each->change)},
                                    {"test", known(shell_command(test_of(*each, comparison)))}});
  }
  document["runs"] = {run_json(comparison.a), run_json(comparison.b)};
  document["differences"] = Json::array();
  for (const Difference& each : comparison.differences) {
    document["differences"].push_back({{"kind", each.kind},
                                       {"subject", each.subject},
                                       {"a", value_json(each.a)},
                                       {"b", value_json(each.b)},
                                       {"text", each.text}});
  }
  return json_text(document);
}

}  // namespace cutriage::analyzer
