// Which holder in the process file each live tensor belongs to. All under the state lock.
#pragma once

#include <cstdint>

#include "injector/python/call_sites.h"

namespace cutriage::injector::tensors {

using python::CallSite;

// A block, and the pool's totals once it has come or gone.
struct PoolEvent {
  std::uint64_t pointer;
  std::uint64_t bytes;
  std::uint64_t allocated;
  std::uint64_t reserved;
  std::uint8_t device;
};

void add_block(const PoolEvent& block, const CallSite& site);
void remove_block(const PoolEvent& block);
void keep_refusal(const PoolEvent& request, const CallSite& site, std::uint64_t time);
void forget_blocks();

// True for the first few large blocks of each call site, among which a workspace would be.
bool may_be_workspace(const PoolEvent& block, const CallSite& site);

}  // namespace cutriage::injector::tensors
