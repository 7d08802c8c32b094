// The kernels that a recorded process had launched since its last clean synchronization.
#pragma once

#include <string>
#include <vector>

#include "analyzer/recordings/recorded_process.h"

namespace cutriage::analyzer {

// At the first sticky error, or else at the end.
std::vector<PendingKernel> pending_kernels_of(
    const recording::Process& process, const std::vector<recording::NumberedStack>& sites = {});

// "3 kernels, 1 of them fp16", or empty for none.
std::string pending_summary(const recording::Process& process);

// The kernel's short name if exactly one may be unfinished; else empty.
std::string only_unfinished_kernel(const recording::Process& process);

// The unfinished kernels' short names, sorted, a line each. Empty if there are many, since it is
// then chance which had been launched by the time of the error.
std::string few_unfinished_kernels(const recording::Process& process);

void add_pending_work(ProcessEvents& events);

// PendingKernel::suspicion, by a demangled name.
int suspicion_of(const std::string& name);

}  // namespace cutriage::analyzer
