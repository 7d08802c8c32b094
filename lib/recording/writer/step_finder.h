// Finds a job's steps in the order of its allocations, with no wait for the GPU.
//
// A step begins when the model is called after a backward pass, or is called again from the same
// line. A job that calls no module begins a step with its first differentiable operation after a
// backward pass; with no such operations either, each time that a line allocates again and
// finds the total changed.
#pragma once

#include <array>
#include <cstdint>

#include "lib/recording/format/tensor_format.h"
#include "lib/recording/writer/tensor_roles.h"

namespace cutriage::recording {

// The outermost call of a module on some thread. All zero outside modules.
struct ModelCall {
  std::uint32_t line = 0;  // TensorRole::model_call
  std::uint64_t module = 0;
  std::uint64_t input = 0;
  bool operator==(const ModelCall&) const = default;
};

// All of these are for what happens outside backward. One thread at a time.
class StepFinder {
 public:
  // For a call that differs from the one in which its thread was last seen.
  void note_model_call(layout::TensorTable& table, const ModelCall& call);
  // For an operation that adds to the autograd graph.
  void note_graph_node(layout::TensorTable& table);
  // For an allocation; `allocated` is the pool's total. One with no role of its own gets that of
  // the forward pass, if a step of a model has begun and has not reached its backward pass.
  void place(layout::TensorTable& table, std::uint32_t site, std::uint64_t allocated,
             TensorRole& role);

 private:
  enum class Rhythm : std::uint8_t { lines, graphs, modules };

  struct Marker {
    std::uint64_t key = 0;
    std::uint64_t allocated = 0;        // at its last call, for a line
    std::uint32_t clock = 0;            // of its last call
    std::uint32_t calls = 0;            // in that step
    std::uint32_t backward_passes = 0;  // before its last call
    std::uint32_t graphs = 0;           // that its calls have built since the last backward pass
    std::uint32_t calls_in_a_step = 0;  // if it is known to be called in a loop before backward
  };

  Marker& marker_for(std::uint64_t key);
  void note_plain_allocation(layout::TensorTable& table, std::uint32_t site,
                             std::uint64_t allocated);
  void take_up(layout::TensorTable& table, Rhythm rhythm);

  Rhythm rhythm_ = Rhythm::lines;
  Marker* last_called_ = nullptr;
  std::array<Marker, 1024> markers_{};
};

}  // namespace cutriage::recording
