// What a Python stack says about a tensor that it allocates.
#pragma once

#include <cstdint>

#include "lib/recording/format/stack_format.h"
#include "lib/recording/format/tensor_format.h"

namespace cutriage::recording {

struct TensorRole {
  layout::Birth birth = layout::Birth::other;
  Phase phase = Phase::unknown;
  // A hash of the lines that lead to the outermost call of a module; 0 outside modules.
  std::uint32_t model_call = 0;
  // The frame whose `self` is the PyTorch module that gets the weight or is running, counted from
  // the innermost as 1; 0 for none.
  std::uint16_t module_frame = 0;
};

TensorRole role_of(const layout::PythonStack& stack);

}  // namespace cutriage::recording
