// The work that a process has given its GPUs.
//
// Kernels compute nothing, and run when somebody waits for them. Tasks move real bytes, so they
// run in the order in which they came, whatever their streams. Host functions may block, and run
// on a thread of the driver's, as do the tasks behind them. Those wait for the kernels of their
// streams, and are dropped after a fault.
//
// CUDASIM_BAD_KERNEL=error:text makes the first kernel with that text in its name fail with that
// sticky error, and error:text@n the nth. With `hang` for the error, it never ends. Several are
// parted by commas.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <optional>

#include "driver/work.h"

namespace cudasim {

// All that was put on a stream, or on any, up to some moment.
struct Mark {
  std::optional<CUstream> stream;
  std::uint32_t launches = 0;
  std::uint64_t tasks = 0;
};

Mark mark(std::optional<CUstream> stream);

// Gives the number of the launch, which the kernels of a graph share.
std::uint32_t enqueue(CUstream stream, const Work& work);
void enqueue_wait(CUstream stream, const Mark& awaited);

bool tasks_are_done(const Mark& mark);
bool kernels_are_done(const Mark& mark);
// Spins, as the real driver does.
void wait_for_tasks(const Mark& mark);
// For the kernels too, whose fault it returns as that of `function`.
CUresult wait_for(const char* function, const Mark& mark);

}  // namespace cudasim
