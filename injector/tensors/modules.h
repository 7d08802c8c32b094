// How far a first forward pass has got: which of the modules that have weights it has called.
#pragma once

#include <cstdint>

#include "injector/python/call_sites.h"
#include "injector/tensors/holders.h"

namespace cutriage::injector::tensors {

// The module that an allocation belongs to, while that is of use; else 0.
std::uint64_t module_at(const python::PythonThread& thread, const python::CallSite& site);

// Under the state lock, once the allocation's step is known and before its block is counted.
void count_module(std::uint64_t module, const python::CallSite& site, const PoolEvent& block);

}  // namespace cutriage::injector::tensors
