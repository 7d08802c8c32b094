#include <fmt/format.h>

#include <cmath>

#include "analyzer/reports/json/json_values.h"
#include "analyzer/reports/reports.h"
#include "lib/symbols/demangle.h"

namespace cutriage::analyzer {
namespace {

constexpr int schema_version = 1;

double seconds(std::uint64_t time_ns) { return static_cast<double>(time_ns) / 1e9; }

// As text, since many readers of JSON round a 64-bit number.
Json hex(std::uint64_t number) { return fmt::format("{:#x}", number); }

Json frame_json(const Frame& frame) {
  const bool has_address = frame.address != 0 || (frame.function.empty() && frame.module.empty());
  return {{"function", known(frame.function)},
          {"module", known(frame.module)},
          {"file", known(frame.file)},
          {"line", positive(std::max(frame.line, 0))},
          {"inlined", frame.inlined},
          {"address", has_address ? hex(frame.address) : Json()},
          {"offset", frame.offset != 0 ? hex(frame.offset) : Json()},
          {"language", frame.python ? "python" : "native"},
          {"kind", known(frame.kind)},
          {"likely_module", positive(frame.likely_module)}};
}

Json diagnosis_json(const Diagnosis& diagnosis) {
  return {{"cause", diagnosis.cause},
          {"confidence", name_of(diagnosis.confidence)},
          {"summary", diagnosis.summary},
          {"retry", diagnosis.retry},
          {"evidence", list(diagnosis.evidence, quote_json)},
          {"fixes", diagnosis.fixes},
          {"rule", diagnosis.rule},
          {"test", known(diagnosis.test)},
          {"signature", known(diagnosis.signature)},
          {"in_flight", known(diagnosis.in_flight)},
          {"stack", list(diagnosis.stack, frame_json)}};
}

Json origin_json(const Origin& origin) {
  return {{"rank", known(origin.rank)},
          {"pid", known(origin.pid)},
          {"host", known(origin.host)},
          {"local_rank", known(origin.local_rank)}};
}

Json wait_json(const WaitLink& link) {
  return {{"ranks", format_ranks(link.ranks, link.ranks.size())},
          {"waits_for", known(format_ranks(link.waits_for, link.waits_for.size()))},
          {"operation", link.operation},
          {"number", positive(link.number)},
          {"group", known(link.group)}};
}

Json rank_group_json(const RankGroup& group) {
  return {{"ranks", known(format_ranks(group.ranks, group.ranks.size()))},
          {"count", group.ranks.size()},
          {"hosts", group.hosts},
          {"story", group.story}};
}

Json thread_json(const Thread& thread) {
  return {{"tid", known(thread.tid)},
          {"name", known(thread.name)},
          {"crashed", thread.crashed},
          {"frames", list(thread.frames, frame_json)}};
}

Json call_json(const recording::Call& call) {
  Json arguments = Json::object();
  for (const auto& [name, value] : call.arguments) arguments[name] = hex(value);
  return {{"function", call.function},     {"kernel", known(symbols::demangle_symbol(call.kernel))},
          {"arguments", arguments},        {"tid", call.tid},
          {"time", seconds(call.time_ns)}, {"result", known(call.result)}};
}

Json site_json(const MemorySite& site) {
  return {{"bytes", site.bytes}, {"blocks", site.blocks}, {"stack", list(site.stack, frame_json)}};
}

Json point_json(const MemoryPoint& point) {
  return {{"time", seconds(point.time_ns)}, {"bytes", point.bytes}};
}

Json host_site_json(const MemorySite& site) {
  Json result = site_json(site);
  result["unmeasured"] = site.unmeasured;
  result["timeline"] = list(site.timeline, point_json);
  return result;
}

Json allocation_json(const HostAllocation& allocation) {
  return {{"time", seconds(allocation.time_ns)}, {"function", allocation.function},
          {"bytes", allocation.bytes},           {"touched", known(allocation.touched)},
          {"live", allocation.is_live},          {"stack", list(allocation.stack, frame_json)}};
}

Json device_site_json(const MemorySite& site) {
  Json result = site_json(site);
  result["kind"] = site.kind;
  return result;
}

Json tensor_json(const MemorySite& site) {
  return {{"class", site.kind},
          {"bytes", site.bytes},
          {"count", site.blocks},
          {"stack", list(site.stack, frame_json)}};
}

Json classes_json(const recording::BytesByClass& bytes) {
  Json result;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    result[recording::tensor_class_names.at(i)] = bytes[i];
  return result;
}

Json pool_json(const Tensors& tensors) {
  return {{"allocated", tensors.allocated},
          {"reserved", tensors.reserved},
          {"idle_in_graphs", tensors.idle_in_graphs},
          {"peak", tensors.peak},
          {"step", tensors.step},
          {"phase",
           known(std::string(recording::phase_names.at(static_cast<std::size_t>(tensors.phase))))},
          {"steps_in_a_point", tensors.steps_in_a_point},
          {"history", list(tensors.history, classes_json)}};
}

Json sharer_json(const DeviceSharer& sharer) {
  return {{"pid", sharer.pid},
          {"bytes", known(sharer.bytes)},
          {"command", known(sharer.command)},
          {"owner", known(sharer.owner)},
          {"age", known(sharer.age_seconds)},
          {"in_job", sharer.command.empty() ? Json() : Json(sharer.in_job)}};
}

Json kernel_json(const PendingKernel& kernel) {
  return {{"name", known(kernel.name)},
          {"precision", known(kernel.precision)},
          {"launches", kernel.launches},
          {"finished", kernel.finished},
          {"in_graph", kernel.in_graph},
          {"stack", list(kernel.stack, frame_json)},
          {"has_other_lines", kernel.has_other_lines}};
}

Json gpu_fault_json(const GpuFault& fault) {
  return {{"exception", fault.exception}, {"kernel", known(fault.kernel)},
          {"file", known(fault.file)},    {"line", positive(fault.line)},
          {"block", known(fault.block)},  {"thread", known(fault.thread)}};
}

Json profiler_call_json(const ProfilerCall& call) {
  return {{"time", seconds(call.time_ns)},
          {"function", call.function},
          {"action", call.action},
          {"result", call.result},
          {"stack", list(call.stack, frame_json)}};
}

Json device_json(const DeviceMemory& device) {
  const Tensors none;
  const Tensors& tensors = device.tensors ? *device.tensors : none;
  return {{"device", device.device},
          {"uuid", known(device.uuid)},
          {"capacity", positive(device.capacity)},
          {"live", device.live},
          {"peak", device.peak},
          {"index", known(device.index)},
          {"other_processes", list(device.sharers, sharer_json)},
          {"sites", list(device.sites, device_site_json)},
          {"tensors", list(tensors.sites, tensor_json)},
          {"peak_tensors", list(tensors.peak_sites, tensor_json)},
          {"pool", device.tensors ? pool_json(tensors) : Json()},
          {"timeline", list(device.timeline, point_json)}};
}

Json host_memory_json(const HostMemory& memory) {
  if (memory.timeline.empty()) return {};
  return {{"limit", positive(memory.limit)},
          {"limit_kind", known(memory.limit_kind)},
          {"peak", memory.peak},
          {"timeline", list(memory.timeline, point_json)},
          {"headroom_timeline", list(memory.headroom_timeline, point_json)},
          {"shared_timeline", list(memory.shared_timeline, point_json)}};
}

Json process_json(const Process& process) {
  Json result = origin_json(process.origin);
  result["command"] = process.command.empty() ? Json() : Json(process.command);
  result["resident"] = known(process.resident);
  result["doing"] = known(process.doing);
  result["threads"] = list(process.threads, thread_json);
  result["cuda_calls"] = list(process.calls, call_json);
  result["devices"] = list(process.devices, device_json);
  result["pending_kernels"] = list(process.pending_kernels, kernel_json);
  result["gpu_fault"] = process.gpu_fault ? gpu_fault_json(*process.gpu_fault) : Json();
  result["launches"] = process.launches;
  result["profiler_calls"] = list(process.profiler_calls, profiler_call_json);
  result["driver_log"] = process.driver_log;
  result["host_sites"] = list(process.host_sites, host_site_json);
  result["host_allocations"] = list(process.host_allocations, allocation_json);
  return result;
}

Json branch_json(const StackBranch& branch) {
  return {{"depth", branch.depth},
          {"frames", list(branch.frames, frame_json)},
          {"ranks", branch.ranks},
          {"others", list(branch.others, origin_json)},
          {"other_count", branch.other_count},
          {"state", known(branch.state)},
          {"odd", branch.is_odd}};
}

Json history_json(const RunOutcome& run) {
  const Diagnosis failure = run.failure.value_or(Diagnosis());
  return {{"failed", run.failure.has_value()}, {"cause", known(failure.cause)},
          {"summary", known(failure.summary)}, {"command", known(run.command)},
          {"source", known(run.place.source)}, {"line", positive(run.place.line)}};
}

Json survived_json(const Survived& each) {
  return {{"cause", each.cause},
          {"summary", each.summary},
          {"count", each.count},
          {"at_ending", each.at_ending}};
}

Json progress_json(const Progress& progress) {
  const auto figure = [](std::optional<double> number) {
    const bool is_whole = number && std::abs(*number) < 1e15 && *number == std::floor(*number);
    return is_whole ? Json(static_cast<std::int64_t>(*number)) : known(number);
  };
  return {{"step", figure(progress.step)},
          {"total_steps", figure(progress.total_steps)},
          {"epoch", figure(progress.epoch)},
          {"loss", known(progress.loss)},
          {"elapsed_seconds", figure(progress.elapsed_seconds)},
          {"checkpoint", known(progress.checkpoint)},
          {"finished", known(progress.finished)}};
}

Json explained_json(const ExplainedEvent& event) {
  Json result = quote_json(event.quote);
  result.update({{"run", positive(event.run)},
                 {"kind", event.kind},
                 {"basis", event.basis},
                 {"unmet_rules", event.unmet_rules},
                 {"rule", known(event.rule)},
                 {"outcome", known(event.outcome)}});
  return result;
}

Json suspect_json(const Suspect& suspect) { return {{"name", suspect.name}, {"why", suspect.why}}; }

Json experiment_json(const Experiment& experiment) {
  return {{"suspect", experiment.suspect},
          {"change", experiment.change},
          {"runs", experiment.runs},
          {"failures", experiment.failures},
          {"verdict", name_of(experiment.verdict)},
          {"detail", known(experiment.detail)},
          {"p_value", known(experiment.p_value)},
          {"rule", known(experiment.id)}};
}

Json batch_json(const BatchFit& batch) {
  return {{"option", batch.option},
          {"original", batch.original},
          {"estimate", positive(batch.estimate)},
          {"largest_survived", positive(batch.largest_survived)},
          {"smallest_failed", batch.smallest_failed}};
}

Json first_nan_json(const FirstNan& nan) {
  const auto number = [](int value) { return value >= 0 ? Json(value) : Json(); };
  return {{"operation", nan.operation},  {"phase", known(nan.phase)}, {"dtype", known(nan.dtype)},
          {"module", known(nan.module)}, {"file", known(nan.file)},   {"line", number(nan.line)},
          {"step", number(nan.step)},    {"rank", number(nan.rank)},  {"reason", nan.reason},
          {"inputs", nan.inputs},        {"finite_in", nan.finite_in}};
}

Json confirmation_json(const Confirmation& confirmation) {
  const auto untested_json = [](const UntestedSuspect& each) {
    return Json{{"suspect", each.suspect}, {"how", each.how}};
  };
  return {{"summary", confirmation.summary},
          {"stopped", confirmation.stopped},
          {"runs", confirmation.runs},
          {"baseline",
           {{"runs", confirmation.baseline.runs}, {"failures", confirmation.baseline.failures}}},
          {"untested", list(confirmation.untested, untested_json)},
          {"batch", confirmation.batch ? batch_json(*confirmation.batch) : Json()},
          {"folder", known(confirmation.folder)}};
}

}  // namespace

std::string render_json(const Report& report) {
  Json document{{"schema", schema_version},
                {"failed", report.failed},
                {"signature", known(report.signature)},
                {"first_failure", report.failed ? origin_json(report.first_failure) : Json()},
                {"ranks", list(report.ranks, rank_group_json)},
                {"odd_ranks", report.odd_ranks},
                {"suspect_ranks", report.suspect_ranks},
                {"waits", list(report.waits, wait_json)},
                {"diagnoses", list(report.diagnoses, diagnosis_json)},
                {"suspects", list(report.suspects, suspect_json)},
                {"history", list(report.history, history_json)},
                {"survived", list(report.survived, survived_json)},
                {"progress", progress_json(report.progress)},
                {"notes", report.notes},
                {"processes", list(report.processes, process_json)},
                {"stack_tree", list(report.stack_tree, branch_json)},
                {"host_memory", host_memory_json(report.host_memory)},
                {"folder", known(report.folder)}};
  document["prove_it"] = report.prove_it.empty() ? Json() : Json(report.prove_it);
  if (!report.explanation.empty()) document["events"] = list(report.explanation, explained_json);
  if (report.confirmation) {
    document["experiments"] = list(report.experiments, experiment_json);
    document["confirmation"] = confirmation_json(*report.confirmation);
    const std::optional<FirstNan>& nan = report.confirmation->first_nan;
    document["first_nan"] = nan ? first_nan_json(*nan) : Json();
  }
  return json_text(document);
}

}  // namespace cutriage::analyzer
