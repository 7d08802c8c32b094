// The classes of tensors and the phases of a job. Process files store these numbers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace cutriage::recording {

enum class TensorClass : std::uint8_t { weights, gradients, optimizer, activations, kept, other };
inline constexpr std::array tensor_class_names{"weights",     "gradients", "optimizer",
                                               "activations", "kept",      "other"};
inline constexpr std::size_t tensor_class_count = tensor_class_names.size();
using BytesByClass = std::array<std::uint64_t, tensor_class_count>;

enum class Phase : std::uint8_t {
  unknown,
  loading,
  forward,
  backward,
  optimizer,
  evaluation,
  generation,
  saving,
  compiled,  // in a tf.function, where forward, backward and the update cannot be told apart
};
inline constexpr std::array phase_names{"",           "loading",   "forward",
                                        "backward",   "optimizer", "evaluation",
                                        "generation", "saving",    "compiled"};

enum class TensorPool : std::uint8_t { pytorch, tensorflow };

}  // namespace cutriage::recording
