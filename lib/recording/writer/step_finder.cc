#include "lib/recording/writer/step_finder.h"

#include "lib/recording/writer/tensor_writer.h"

namespace cutriage::recording {
namespace {

bool has_had_backward(const layout::Pace& pace) {
  return pace.backward_passes != 0 && pace.last_backward_step == pace.step;
}

}  // namespace

StepFinder::Marker& StepFinder::marker_for(std::uint64_t key) {
  Marker& marker = markers_[(key * 0x9e3779b97f4a7c15 >> 32U) % markers_.size()];
  if (marker.key != key) marker = {.key = key};
  return marker;
}

void StepFinder::take_up(layout::TensorTable& table, Rhythm rhythm) {
  // Setting a model up may build graphs too, as by cloning its weights.
  if (rhythm_ == Rhythm::lines || (rhythm_ != rhythm && table.pace.backward_passes == 0)) {
    forget_steps(table);
    begin_step(table);
  }
  rhythm_ = rhythm;
}

void StepFinder::note_model_call(layout::TensorTable& table, const ModelCall& call) {
  take_up(table, Rhythm::modules);
  Marker& marker = marker_for(call.module ^ (std::uint64_t{call.line} << 32U));
  if (marker.backward_passes != table.pace.backward_passes) {
    // A recurrent cell, or one model on several views: the next sequence may be longer.
    if (marker.graphs > 1)
      marker.calls_in_a_step = std::max(marker.calls_in_a_step, 4 * marker.graphs);
    marker.backward_passes = table.pace.backward_passes;
    marker.graphs = 0;
  }
  const bool is_again =
      marker.clock == table.clock && marker.calls >= std::max(marker.calls_in_a_step, 1U);
  if (is_again || has_had_backward(table.pace)) begin_step(table);
  marker.calls = marker.clock == table.clock ? marker.calls + 1 : 1;
  marker.clock = table.clock;
  last_called_ = &marker;
}

void StepFinder::note_graph_node(layout::TensorTable& table) {
  if (rhythm_ != Rhythm::modules) {
    take_up(table, Rhythm::graphs);
    if (has_had_backward(table.pace)) begin_step(table);
  }
  table.pace.builds_graph = 1;
  if (last_called_ != nullptr) ++last_called_->graphs;
  last_called_ = nullptr;
}

void StepFinder::note_plain_allocation(layout::TensorTable& table, std::uint32_t site,
                                       std::uint64_t allocated) {
  if (rhythm_ != Rhythm::lines || site == 0) return;
  Marker& marker = marker_for(site);
  if (marker.calls != 0 && marker.clock == table.clock && marker.allocated != allocated)
    begin_step(table);
  marker.allocated = allocated;
  marker.calls = 1;
  marker.clock = table.clock;
}

void StepFinder::place(layout::TensorTable& table, std::uint32_t site, std::uint64_t allocated,
                       TensorRole& role) {
  if (role.birth != layout::Birth::other || role.phase == Phase::optimizer ||
      role.phase == Phase::loading || role.phase == Phase::saving) {
    return;
  }
  note_plain_allocation(table, site, allocated);
  if (rhythm_ == Rhythm::lines || has_had_backward(table.pace)) return;
  role.birth = layout::Birth::after_module;
  if (role.phase == Phase::unknown) role.phase = Phase::forward;
}

}  // namespace cutriage::recording
