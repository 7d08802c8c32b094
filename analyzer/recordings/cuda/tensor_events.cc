#include "analyzer/recordings/cuda/tensor_events.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "analyzer/edit/batch_option.h"
#include "analyzer/model/event_fields.h"
#include "analyzer/recordings/cuda/batch_estimate.h"
#include "analyzer/recordings/cuda/model_calls.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

using recording::DeviceTensors;
using recording::Phase;
using recording::TensorState;

std::string phase_name(Phase phase) {
  return recording::phase_names.at(static_cast<std::size_t>(phase));
}

std::vector<MemorySite> tensor_sites(const ProcessEvents& events, const TensorState& state) {
  std::vector<MemorySite> sites;
  sites.reserve(state.groups.size());
  for (const recording::TensorGroup& group : state.groups) {
    sites.push_back({.bytes = group.bytes,
                     .blocks = group.count,
                     .stack = stack_numbered(events.stacks().sites, group.site),
                     .kind = recording::tensor_class_names.at(static_cast<std::size_t>(group.of))});
  }
  return sites;
}

// Empty unless the pass that ran out was called from other lines than training's.
Stack untrained_call_of(const ProcessEvents& events, const recording::TensorOom& oom) {
  const auto stack_of = [&](std::uint32_t site) {
    return stack_numbered(events.stacks().sites, site);
  };
  // A loss is outside the model, so the pass's tensors tell where that was called.
  Stack callers = callers_of_model(stack_of(oom.site));
  for (const recording::TensorGroup& group : oom.state.groups) {
    if (callers.empty() && group.of == recording::TensorClass::activations)
      callers = callers_of_model(stack_of(group.site));
  }
  return own_callers(callers, callers_of_model(stack_of(oom.trained_elsewhere)));
}

// The names on the stack decide, or else what the step did. A frozen model that runs first in a
// training step builds no graph either, so one step without backward is not yet evaluation, unless
// training never made that call.
Phase phase_at(const ProcessEvents& events, const recording::TensorOom& oom) {
  const TensorState& state = oom.state;
  const bool only_runs_forward = state.backward_passes == 0 || state.steps_since_backward > 1 ||
                                 !untrained_call_of(events, oom).empty();
  return oom.phase == Phase::forward && !state.builds_graph && only_runs_forward ? Phase::evaluation
                                                                                 : oom.phase;
}

bool is_in_loss(const Stack& stack) {
  static const RE2 loss(R"(\w+_loss|\w*cross_entropy\w*|kl_div|For\w+Loss)");
  const auto inner = std::span(stack).first(std::min<std::size_t>(stack.size(), 2));
  return std::ranges::any_of(inner, [](const Frame& each) {
    return RE2::FullMatch(each.function, loss) && each.function != "compute_loss";
  });
}

void describe_batch(const ProcessEvents& events, const recording::TensorOom& oom, Fields& fields) {
  const auto option =
      batch_option_of(events.process().command, phase_at(events, oom) == Phase::evaluation);
  if (option) {
    fields.insert({{"batch_option", option->name}, {"batch", static_cast<double>(option->size)}});
  }
}

// What fits if the loop is changed to accumulate, or is leaner than the evidence shows.
void describe_other_loops(const recording::TensorOom& oom, PlaceInStep place, std::uint64_t room,
                          Fields& fields) {
  const auto share = [&](bool drops_logits, bool frees) {
    return estimate_batch(oom, {place.is_in_loss, drops_logits, frees}, room)
        .value_or(BatchEstimate())
        .share;
  };
  const bool may_free = place.frees_gradients || oom.state.backward_passes == 0;
  fields.insert({{"accumulating_share", share(place.drops_logits, false)},
                 {"share_without_logits", share(true, place.frees_gradients)},
                 {"share_without_gradients", share(place.drops_logits, may_free)},
                 {"lean_share", share(true, may_free)}});
}

void describe_estimate(const recording::TensorOom& oom, const DeviceMemory& memory, Event& event) {
  Fields& fields = event.fields;
  const bool is_under_trainer = std::ranges::any_of(event.stack, [](const Frame& each) {
    return each.file.ends_with("transformers/trainer.py");
  });
  const PlaceInStep place{.is_in_loss = is_in_loss(event.stack),
                          .drops_logits = is_under_trainer,
                          .frees_gradients = frees_gradients(oom)};
  const std::uint64_t room = oom.state.reserved + memory.free.value_or(0);
  const auto estimate = estimate_batch(oom, place, room);
  if (!estimate) return;
  fields.insert({{"fixed", estimate->fixed},
                 {"scaled", estimate->scaled},
                 {"fit_share", estimate->share},
                 {"is_bound", estimate->is_bound},
                 {"assumes_optimizer", estimate->assumes_optimizer}});
  if (const auto& pass = estimate->projected) {
    fields.insert({{"share_of_model", pass->share_called},
                   {"logits", pass->logits},
                   {"assumes_tied_head", pass->assumes_tied_head},
                   {"has_unseen_input", pass->of_unseen_input > 0},
                   {"may_repeat_block", pass->may_repeat_block},
                   {"is_rough", estimate->is_rough}});
  } else if (estimate->is_bound) {
    fields["most_share"] = estimate->most_share;
  }
  describe_other_loops(oom, place, room, fields);
  const double fitting = std::floor(number_of(event, "batch").value_or(0) * estimate->share);
  if (!estimate->is_bound && fitting >= 1) fields["fitting_batch"] = fitting;
  if (estimate->projected && fitting >= 1) fields["batch_to_try"] = fitting;
}

void describe_state(const TensorState& state, Fields& fields) {
  for (std::size_t i = 0; i < state.bytes.size(); ++i)
    fields[recording::tensor_class_names.at(i)] = static_cast<double>(state.bytes[i]);
  fields.insert({{"allocated", static_cast<double>(state.allocated)},
                 {"reserved", static_cast<double>(state.reserved)},
                 {"in_graphs", static_cast<double>(state.idle_in_graphs)},
                 {"temporaries", static_cast<double>(state.optimizer_temporaries)},
                 {"leftovers", static_cast<double>(state.leftovers)},
                 {"step", static_cast<double>(state.step)},
                 {"backward_passes", static_cast<double>(state.backward_passes)},
                 {"steps_since_backward", static_cast<double>(state.steps_since_backward)},
                 {"builds_graph", state.builds_graph}});
}

// The outer frames that all the stacks share.
Stack common_callers(const ProcessEvents& events, const std::vector<std::uint32_t>& sites) {
  Stack common = stack_numbered(events.stacks().sites, sites.front());
  for (const std::uint32_t site : sites) {
    const Stack stack = stack_numbered(events.stacks().sites, site);
    if (stack.empty()) continue;
    const auto ends = std::ranges::mismatch(
        std::views::reverse(common), std::views::reverse(stack),
        [](const Frame& a, const Frame& b) { return a.line == b.line && a.file == b.file; });
    common.erase(common.begin(), ends.in1.base());
  }
  return common;
}

// Numbers, spacing and comments are left out, since a change to them makes no other bug.
void add_code(const std::vector<recording::SourceLine>& lines, Stack& stack) {
  static const RE2 rest(R"(#.*|\b\d[\w.]*|\W)", pattern_options());
  for (Frame& frame : stack) {
    const auto line = std::ranges::find_if(lines, [&](const recording::SourceLine& each) {
      return std::cmp_equal(each.number, frame.line) && each.file == frame.file;
    });
    if (line == lines.end()) continue;
    frame.code = line->text;
    RE2::GlobalReplace(&frame.code, rest, "");
  }
}

// A graph keeps the tensors of many lines, and is named by the call that they were all made in.
void describe_growth(const ProcessEvents& events, const recording::TensorGrowth& growth,
                     Event& event) {
  // A step has an output or two. After backward, a graph that is kept holds no more than those.
  const bool keeps_graph =
      growth.sites.size() > 1 &&
      growth.graph_tensors >= (growth.without_backward ? 2ULL : 3ULL) * growth.rises;
  if (keeps_graph) event.stack = common_callers(events, growth.sites);
  if (event.stack.empty())
    event.stack = stack_numbered(events.stacks().sites, growth.sites.front());
  add_code(events.stacks().growing_lines, event.stack);
  event.fields.insert({{"grown", static_cast<double>(growth.bytes)},
                       {"steps", static_cast<double>(growth.steps)},
                       {"rises", static_cast<double>(growth.rises)},
                       {"phase", phase_name(growth.phase)},
                       {"gains_tensors", growth.gains_tensors},
                       {"without_backward", growth.without_backward},
                       {"keeps_graph", keeps_graph}});
}

Event& add_tensor_event(ProcessEvents& events, const char* kind, int device) {
  Event& event = events.add(kind, events.process().created_ns, "");
  event.fields["device"] = static_cast<double>(device);
  return event;
}

}  // namespace

void add_tensors(ProcessEvents& events, DeviceMemory& memory) {
  const std::vector<DeviceTensors>& all = events.process().tensors;
  const auto found = std::ranges::find(all, memory.device, &DeviceTensors::device);
  if (found == all.end()) return;
  const auto& oom = found->oom;
  const TensorState& state = oom ? oom->state : found->now;
  memory.tensors = {.allocated = state.allocated,
                    .reserved = state.reserved,
                    .bytes = state.bytes,
                    .sites = tensor_sites(events, state),
                    .step = state.step,
                    .phase = oom ? phase_at(events, *oom) : Phase::unknown,
                    .ran_out = oom.has_value(),
                    .idle_in_graphs = state.idle_in_graphs,
                    .peak = found->peak.allocated,
                    .peak_bytes = found->peak.bytes,
                    .peak_sites = tensor_sites(events, found->peak),
                    .history = found->history,
                    .steps_in_a_point = found->steps_in_a_point};

  Event& event = add_tensor_event(events, "gpu_tensors", memory.device);
  describe_state(state, event.fields);
  const bool is_pytorch = found->pool == recording::TensorPool::pytorch;
  event.fields["is_tensorflow"] = !is_pytorch;
  if (oom) {
    event.stack = stack_numbered(events.stacks().sites, oom->site);
    event.fields.insert({{"ran_out", true},
                         {"phase", phase_name(phase_at(events, *oom))},
                         {"requested", static_cast<double>(oom->requested)},
                         {"like_steps", static_cast<double>(oom->like_steps)},
                         {"most_activations", static_cast<double>(oom->most_activations)}});
    describe_batch(events, *oom, event.fields);
    if (is_pytorch) describe_estimate(*oom, memory, event);
  }
  if (Stack call = oom ? untrained_call_of(events, *oom) : Stack(); !call.empty())
    add_tensor_event(events, "untrained_call", memory.device).stack = std::move(call);
  std::set<std::string> classes;
  for (const MemorySite& largest : memory.tensors->sites) {
    if (!classes.insert(largest.kind).second) continue;
    Event& site = add_tensor_event(events, "tensor_site", memory.device);
    site.stack = largest.stack;
    site.fields.insert({{"class", largest.kind}, {"bytes", static_cast<double>(largest.bytes)}});
  }
  if (found->growth) {
    describe_growth(events, *found->growth,
                    add_tensor_event(events, "tensor_growth", memory.device));
  }
}

}  // namespace cutriage::analyzer
