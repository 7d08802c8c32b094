// The simulated NVML's view of a GPU's health. Files in CUDASIM_STATE, which a test may write at
// any time, give it for GPU N:
//
//   ecc-N, rows-N, remap-failed-N   a count; 0 without the file
//   lost-N                          the GPU has fallen off the bus
//   xid-N                           an Xid. The first listener takes the file; a real Xid would
//                                   not wait for one.
//
// listener-N exists while somebody listens for the GPU's Xids.

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <vector>

#include "machine.h"
#include "nvml_terms.h"

using namespace cudasim::nvml;

namespace {

constexpr std::uint64_t xid_event = 8;

struct EventData {
  Handle device;
  std::uint64_t type;
  std::uint64_t data;
  unsigned gpu_instance = ~0U;
  unsigned compute_instance = ~0U;
};

using EventSet = std::vector<Handle>;

std::string path_of(const char* fact, Handle handle) {
  return cudasim::setting("CUDASIM_STATE", "/nonexistent") + "/" + fact + "-" +
         std::to_string(gpu_of(handle));
}

unsigned number_in(const char* fact, Handle handle) {
  unsigned number = 0;
  std::ifstream(path_of(fact, handle)) >> number;
  return number;
}

Result health_status(Handle handle) {
  if (is_lost(handle)) return gpu_is_lost;
  return handle >= instance || cudasim::setting("CUDASIM_NVML") == "no-ecc" ? not_supported
                                                                            : success;
}

}  // namespace

bool cudasim::nvml::is_lost(Handle handle) { return std::ifstream(path_of("lost", handle)).good(); }

// NOLINTBEGIN(misc-use-internal-linkage)
extern "C" {

// Only the uncorrected errors since the driver was loaded are simulated.
unsigned nvmlDeviceGetTotalEccErrors(Handle handle, unsigned type, unsigned span, void* count) {
  *static_cast<std::uint64_t*>(count) = type == 1 && span == 0 ? number_in("ecc", handle) : 0;
  return health_status(handle);
}

unsigned nvmlDeviceGetRemappedRows(Handle handle, unsigned* corrected, unsigned* uncorrected,
                                   unsigned* is_pending, unsigned* has_failed) {
  *corrected = *is_pending = 0;
  *uncorrected = number_in("rows", handle);
  *has_failed = number_in("remap-failed", handle);
  return health_status(handle);
}

unsigned nvmlEventSetCreate(EventSet** set) {
  *set = new EventSet;
  return success;
}

unsigned nvmlDeviceRegisterEvents(Handle handle, std::uint64_t types, EventSet* set) {
  if ((types & xid_event) == 0) return success;
  set->push_back(handle);
  std::ofstream(path_of("listener", handle)).flush();
  return success;
}

unsigned nvmlEventSetWait_v2(EventSet* set, void* event, unsigned /*milliseconds*/) {
  for (const Handle handle : *set) {
    const unsigned code = number_in("xid", handle);
    if (code == 0 || std::remove(path_of("xid", handle).c_str()) != 0) continue;
    *static_cast<EventData*>(event) = {handle, xid_event, code};
    return success;
  }
  return timeout;
}

unsigned nvmlEventSetFree(EventSet* set) {
  for (const Handle handle : *set) std::remove(path_of("listener", handle).c_str());
  delete set;
  return success;
}
}
// NOLINTEND(misc-use-internal-linkage)
