// What a process file holds about the tensors in a framework's GPU pool.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "lib/recording/format/tensor_terms.h"

namespace cutriage::recording::layout {

// How a tensor came to be. Its class follows from this and from its age.
enum class Birth : std::uint8_t {
  other,
  weight,
  optimizer,
  bucket,     // of DistributedDataParallel, for gradients
  workspace,  // of cuBLAS
  in_module,
  after_module,  // between a module's call and backward, as in a loss function
  backward,
};

struct TensorSum {
  std::uint64_t bytes;
  std::uint64_t count;
};

struct TensorAmount {
  TensorSum all;
  TensorSum old;  // those that have outlived their step
};

// A run of steps at whose ends a holder had ever more. It is over when half of the gain is lost.
struct TensorGrowth {
  TensorSum first;  // before the first rise
  TensorSum top;
  std::uint32_t rises;
  std::uint32_t first_step;
  std::uint32_t last_step;
};

// The live tensors of one birth that one call site has on one device.
struct TensorHolder {
  TensorAmount now;
  TensorAmount at_step_peak;  // see amount_at_step_peak()
  TensorAmount at_peak;       // of the steps that have ended
  TensorAmount at_oom;
  std::array<TensorSum, 2> young;  // born in this step, and in the step before
  TensorGrowth growth;
  std::uint64_t after_backward;  // bytes that outlived the last backward pass
  std::uint32_t site;
  std::uint32_t peak_number;
  std::uint8_t device;
  Birth birth;
  Phase phase;
  std::uint8_t is_in_graph;       // some were made by an operation that autograd recorded
  std::uint8_t has_weights_size;  // of tensors born in backward
};

// Where the job is in its rhythm. Step 0 is all that comes before the first step.
struct Pace {
  std::uint32_t step;
  std::uint32_t backward_passes;  // that have ended
  std::uint32_t last_backward_step;
  std::uint8_t is_in_backward;
  std::uint8_t builds_graph;     // in this step
  std::uint16_t modules_called;  // in this step, of those with weights, until a backward pass ends
};

struct TensorMoment {
  std::uint64_t allocated;  // as torch.cuda.memory_allocated() counts
  std::uint64_t reserved;
  std::uint64_t idle_in_graphs;  // of reserved
  Pace pace;
};

struct TensorOom {
  TensorMoment moment;
  std::uint64_t time_ns;  // 0 for none
  std::uint64_t requested;
  std::uint32_t site;
  Phase phase;
};

// The steps that have ended and that either built a graph or did not.
struct LikeSteps {
  std::uint64_t count;
  std::uint64_t most_activations;
};

struct TensorDevice {
  std::uint64_t allocated;
  std::uint64_t reserved;
  // The segments that a stream capture has put tensors in, and those tensors.
  std::uint64_t reserved_in_graphs;
  std::uint64_t allocated_in_graphs;
  std::uint32_t peak_number;  // changes whenever step_peak does; 0 for an unused device
  std::uint32_t history_shift;
  TensorMoment step_peak;
  TensorMoment peak;                    // of the steps that have ended
  TensorOom oom;                        // the latest
  std::array<LikeSteps, 2> like_steps;  // by Pace::builds_graph
  // KiB by class at the highest peak of each 2^history_shift steps, from step 1 on.
  std::array<std::array<std::uint32_t, tensor_class_count>, 64> history;
};

// A module with weights of its own, and what it allocated in a pass before the first backward pass.
struct TensorModule {
  std::array<char, 16> name;  // the end of its class's name, padded with NULs
  std::uint64_t largest_weight;
  std::uint64_t allocated_before;  // in the pool, when it was first called in that pass
  std::uint64_t largest_block;     // granted or not
  std::uint32_t smallest_weight;
  std::uint16_t turn;  // Pace::modules_called, once it was called
  std::uint8_t device;
  std::uint32_t clock;  // of that pass
};

// What was live as backward began. A step's peak may come later, in the optimizer.
struct BackwardStart {
  std::uint64_t activations;     // in this step
  std::uint64_t most_gradients;  // in any step
};

struct TensorTable {
  std::uint32_t holder_count;
  std::uint32_t overflowed;   // some tensors have no holder, or no call site
  std::uint32_t clock;        // counts steps, and never starts again
  std::uint32_t first_clock;  // of step 0
  Pace pace;
  std::uint16_t module_count;  // one more than fit, if some did not
  TensorPool pool;
  std::array<TensorDevice, 16> devices;
  std::array<TensorHolder, 1280> holders;
  std::array<TensorModule, 1280> modules;         // in the order in which they got their weights
  std::array<BackwardStart, 16> backward_starts;  // by device
};

inline TensorMoment moment_of(const TensorDevice& device, const Pace& pace) {
  const std::uint64_t used = std::min(device.reserved_in_graphs, device.allocated_in_graphs);
  return {device.allocated, device.reserved, device.reserved_in_graphs - used, pace};
}

// A holder saves its amount only when it first changes after a peak, so a peak costs no copying.
inline const TensorAmount& amount_at_step_peak(const TensorHolder& holder,
                                               const TensorDevice& device) {
  return holder.peak_number == device.peak_number ? holder.at_step_peak : holder.now;
}

inline bool gains_tensors(const TensorGrowth& growth) {
  return growth.top.count > growth.first.count + (growth.rises / 2) + 1;
}

// Whether the holder has lately gained tensors from step to step. Outside modules, one tensor that
// keeps growing counts too, as with torch.cat; inside, that is a longer input or a cache.
inline bool is_growing(const TensorHolder& holder, std::uint32_t step) {
  const TensorGrowth& growth = holder.growth;
  const std::uint32_t steps = growth.last_step - growth.first_step + 1;
  if (growth.rises < 3 || step > growth.last_step + std::max(2U, steps / 2)) return false;
  if (gains_tensors(growth)) return true;
  return (holder.birth == Birth::after_module || holder.birth == Birth::other) &&
         holder.phase != Phase::generation && growth.rises >= 6 && growth.rises > steps / 4 * 3;
}

struct TensorShare {
  TensorClass of;
  TensorSum sum;
};

// Divides what a holder had at some moment among the classes.
inline std::array<TensorShare, 2> shares_of(const TensorHolder& holder, const TensorAmount& amount,
                                            const Pace& then, const Pace& now) {
  const auto split = [&](TensorClass first, TensorSum part, TensorClass rest) {
    part = {std::min(part.bytes, amount.all.bytes), std::min(part.count, amount.all.count)};
    const TensorSum left{amount.all.bytes - part.bytes, amount.all.count - part.count};
    return std::array{TensorShare{first, part}, TensorShare{rest, left}};
  };
  const auto whole = [&](TensorClass only) { return split(only, amount.all, only); };
  const TensorGrowth& growth = holder.growth;
  const bool grows = is_growing(holder, now.step) && then.step > growth.first_step;
  const TensorSum gain{growth.top.bytes - growth.first.bytes,
                       std::max<std::uint64_t>(amount.old.count, 1)};
  const TensorSum kept = grows && gain.bytes > amount.old.bytes ? gain : amount.old;
  switch (holder.birth) {
    case Birth::weight:
      return whole(TensorClass::weights);
    case Birth::optimizer:
      return whole(TensorClass::optimizer);
    case Birth::bucket:
      return whole(TensorClass::gradients);
    case Birth::in_module:
    case Birth::after_module:
      return split(TensorClass::kept, kept, TensorClass::activations);
    case Birth::other:
      return split(TensorClass::kept, kept, TensorClass::other);
    case Birth::backward:
      break;
    default:
      return whole(TensorClass::other);
  }
  if (grows) return split(TensorClass::kept, kept, TensorClass::gradients);
  // The gradients of activations are gone when backward ends, and those of weights stay.
  if (then.is_in_backward == 0) return whole(TensorClass::gradients);
  if (now.backward_passes == 0)
    return whole(holder.has_weights_size != 0 ? TensorClass::gradients : TensorClass::activations);
  if (holder.after_backward >= amount.all.bytes) return whole(TensorClass::gradients);
  const TensorSum staying{holder.after_backward,
                          amount.all.count * holder.after_backward / amount.all.bytes};
  return split(TensorClass::gradients, staying, TensorClass::activations);
}

}  // namespace cutriage::recording::layout
