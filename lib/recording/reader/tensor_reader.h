// What a process file holds about tensors. tensor_format.h explains the members.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/recording/format/tensor_terms.h"
#include "lib/recording/reader/field_reader.h"

namespace cutriage::recording {

namespace layout {
struct TensorTable;
}

struct TensorGroup {
  TensorClass of = TensorClass::other;
  std::uint32_t site = 0;
  std::uint64_t bytes = 0;
  std::uint64_t count = 0;
};

// The live tensors of one device at one moment.
struct TensorState {
  std::uint64_t allocated = 0;
  std::uint64_t reserved = 0;
  std::uint64_t idle_in_graphs = 0;  // of what is reserved but not allocated
  BytesByClass bytes{};              // they add up to `allocated`
  std::vector<TensorGroup> groups;   // so do these; largest first, and the smallest have no site
  std::uint64_t optimizer_temporaries = 0;  // of `other`
  std::uint64_t leftovers = 0;              // of `kept`: outputs that the next step replaces
  std::uint64_t in_flight = 0;              // of `activations`: their gradients, during backward
  std::uint32_t step = 0;
  std::uint32_t backward_passes = 0;
  std::uint32_t steps_since_backward = 0;
  bool builds_graph = false;
};

// A module with weights of its own.
struct WeightedModule {
  std::string name;  // the end of its class's name
  std::uint64_t largest_weight = 0;
  std::uint64_t smallest_weight = 0;
  // Of the pass that ran out, or else of an earlier one:
  std::uint32_t turn = 0;  // in which it was first called, from 1; 0 if it was not
  std::uint64_t allocated_before = 0;
  std::uint64_t largest_block = 0;
};

struct TensorOom {
  TensorState state;
  std::uint64_t time_ns = 0;
  std::uint64_t requested = 0;
  std::uint32_t site = 0;
  Phase phase = Phase::unknown;
  // If no backward pass has gone through the lines of this pass: a site that one has. Else 0.
  std::uint32_t trained_elsewhere = 0;
  std::vector<WeightedModule> modules;  // in the order in which they got their weights
  bool are_modules_earlier = false;     // their calls are recorded only until a backward pass ends
  // Of the earlier steps that, like this one, built a graph or did not:
  std::uint64_t like_steps = 0;
  std::uint64_t most_activations = 0;
  std::uint64_t most_gradients_at_backward = 0;  // as any backward pass began
};

// What the holders that grow from step to step have gained.
struct TensorGrowth {
  std::uint64_t bytes = 0;
  std::vector<std::uint32_t> sites;  // the largest gain first, without those that gained little
  std::uint64_t graph_tensors = 0;   // made there by operations that autograd recorded
  // Of the largest gain:
  std::uint32_t steps = 0;
  std::uint32_t rises = 0;
  Phase phase = Phase::unknown;
  bool gains_tensors = false;     // rather than enlarging one
  bool without_backward = false;  // it went on in steps that came after the last backward pass
};

struct DeviceTensors {
  int device = 0;
  TensorPool pool = TensorPool::pytorch;
  TensorState now;
  TensorState peak;
  std::optional<TensorOom> oom;  // the latest, unless a step has ended since
  std::optional<TensorGrowth> growth;
  std::vector<BytesByClass> history;  // at the peak of each `steps_in_a_point` steps that ended
  std::uint64_t steps_in_a_point = 1;
};

std::vector<DeviceTensors> parse_tensors(const layout::TensorTable& table, WallClock wall_time);

std::vector<std::uint32_t> sites_of(const std::vector<DeviceTensors>& tensors);

}  // namespace cutriage::recording
