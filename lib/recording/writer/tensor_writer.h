// Keeps the accounts of tensors in a process file. One thread at a time.
#pragma once

#include <cstdint>

#include "lib/recording/format/tensor_format.h"

namespace cutriage::recording {

// Returns the tensor's time of birth, which remove_tensor() needs.
std::uint32_t add_tensor(layout::TensorTable& table, layout::TensorHolder& holder,
                         std::uint64_t bytes);
void remove_tensor(layout::TensorTable& table, layout::TensorHolder& holder, std::uint64_t bytes,
                   std::uint32_t born);

// After each tensor that comes or goes, with the pool's own figures.
void set_pool_totals(layout::TensorTable& table, std::uint8_t device, std::uint64_t allocated,
                     std::uint64_t reserved);

// Of its moment, only the pool's totals need be given.
void keep_tensor_oom(layout::TensorTable& table, std::uint8_t device, layout::TensorOom oom);

void begin_backward(layout::TensorTable& table);
void end_backward(layout::TensorTable& table);
void begin_step(layout::TensorTable& table);
void forget_tensors(layout::TensorTable& table);
// Counts all so far as step 0: it only loaded the data and set the model up.
void forget_steps(layout::TensorTable& table);

}  // namespace cutriage::recording
