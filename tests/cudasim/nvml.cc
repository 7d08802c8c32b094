// A simulated libnvidia-ml. CUDASIM_NVML names a way in which real ones differ:
//
//   hang       nvmlInit never returns
//   host-pids  pids are those of another namespace
//   no-usage   the memory of each process is not available
//   no-ecc     there are no ECC counts or remapped rows, as on a GeForce
//   old        only the first versions of functions work
//   mig        each GPU is one MIG instance, and its parent's handle is for root only

#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstring>

#include "machine.h"
#include "nvml_terms.h"

using cudasim::setting;
using namespace cudasim::nvml;

namespace {

struct Memory {
  std::uint64_t total, free, used;
};
struct SecondMemory {
  unsigned version;
  std::uint64_t total, reserved, free, used;
};
struct Process {
  unsigned pid;
  std::uint64_t used;
};
struct SecondProcess {
  unsigned pid;
  std::uint64_t used;
  unsigned gpu_instance = ~0U;
  unsigned compute_instance = ~0U;
};

bool is(const char* way) { return setting("CUDASIM_NVML") == way; }
bool is_forbidden(Handle handle) { return is("mig") && handle < instance; }

Result give_text(const std::string& text, char* buffer, unsigned size) {
  return std::snprintf(buffer, size, "%s", text.c_str()) < static_cast<int>(size)
             ? success
             : insufficient_size;
}

template <typename Entry>
Result list_processes(Handle handle, unsigned* count, Entry* entries) {
  if (is_forbidden(handle)) return no_permission;
  const auto use = cudasim::use_of(gpu_of(handle));
  const bool fits = use.size() <= *count;
  *count = use.size();
  if (!fits) return insufficient_size;
  for (const auto& [pid, bytes] : use) {
    constexpr unsigned beyond_any_pid = 1U << 23U;
    *entries++ = {pid + (is("host-pids") ? beyond_any_pid : 0),
                  is("no-usage") ? ~std::uint64_t{0} : bytes};
  }
  return success;
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage)
extern "C" {

unsigned nvmlInit_v2() {
  while (is("hang")) pause();
  return success;
}

unsigned nvmlInit() { return nvmlInit_v2(); }
unsigned nvmlInitWithFlags(unsigned /*flags*/) { return nvmlInit_v2(); }
unsigned nvmlShutdown() { return success; }

unsigned nvmlDeviceGetCount_v2(unsigned* count) {
  *count = cudasim::gpu_count();
  return success;
}

unsigned nvmlDeviceGetHandleByIndex_v2(unsigned index, Handle* handle) {
  *handle = index + 1;
  if (is_lost(*handle)) return gpu_is_lost;
  return static_cast<int>(index) < cudasim::gpu_count() ? success : invalid_argument;
}

unsigned nvmlDeviceGetHandleByPciBusId_v2(const char* address, Handle* handle) {
  const int bus = std::stoi(std::strchr(address, ':') + 1, nullptr, 16);
  return nvmlDeviceGetHandleByIndex_v2(bus - cudasim::pci_bus(0), handle);
}

unsigned nvmlDeviceGetHandleByUUID(const char* uuid, Handle* handle) {
  for (int gpu = 0; gpu < cudasim::gpu_count(); ++gpu) {
    if (cudasim::uuid_text(gpu) == uuid) return nvmlDeviceGetHandleByIndex_v2(gpu, handle);
  }
  return not_found;
}

unsigned nvmlDeviceGetUUID(Handle handle, char* text, unsigned size) {
  return give_text(
      (handle < instance ? "GPU" : "MIG") + cudasim::uuid_text(gpu_of(handle)).substr(3), text,
      size);
}

unsigned nvmlDeviceGetName(Handle handle, char* text, unsigned size) {
  return give_text(cudasim::gpu_name(gpu_of(handle)), text, size);
}

unsigned nvmlDeviceGetCudaComputeCapability(Handle /*handle*/, int* major, int* minor) {
  *major = cudasim::gpu_capability() / 10;
  *minor = cudasim::gpu_capability() % 10;
  return success;
}

unsigned nvmlDeviceGetUtilizationRates(Handle /*handle*/, unsigned* rates) {
  rates[0] = rates[1] = std::stoi(setting("CUDASIM_UTILIZATION", "0"));
  return is("mig") ? not_supported : success;
}

unsigned nvmlDeviceGetMemoryInfo(Handle handle, void* result) {
  if (is_forbidden(handle)) return no_permission;
  std::uint64_t used = 0;
  for (const auto& [pid, bytes] : cudasim::use_of(gpu_of(handle))) used += bytes;
  *static_cast<Memory*>(result) = {cudasim::gpu_capacity(), cudasim::gpu_capacity() - used, used};
  return success;
}

unsigned nvmlDeviceGetMemoryInfo_v2(Handle handle, void* result) {
  auto& memory = *static_cast<SecondMemory*>(result);
  if (is("old")) return function_not_found;
  if (memory.version != (sizeof(memory) | 2U << 24U)) return version_mismatch;
  Memory first{};
  const unsigned status = nvmlDeviceGetMemoryInfo(handle, &first);
  memory = {memory.version, first.total, 0, first.free, first.used};
  return status;
}

unsigned nvmlDeviceGetComputeRunningProcesses(Handle handle, unsigned* count, void* entries) {
  return list_processes(handle, count, static_cast<Process*>(entries));
}

unsigned nvmlDeviceGetComputeRunningProcesses_v2(Handle handle, unsigned* count, void* entries) {
  return is("old") ? function_not_found
                   : list_processes(handle, count, static_cast<SecondProcess*>(entries));
}

unsigned nvmlSystemGetDriverVersion(char* text, unsigned size) {
  return give_text("595.45.04", text, size);
}

const char* nvmlErrorString(unsigned result) {
  return result == not_supported ? "Not Supported" : "Unknown Error";
}

unsigned nvmlSystemGetCudaDriverVersion_v2(int* version) {
  *version = cudasim::driver_version;
  return success;
}

unsigned nvmlDeviceGetMigMode(Handle /*handle*/, unsigned* current, unsigned* pending) {
  *current = *pending = 1;
  return is("mig") ? success : not_supported;
}

unsigned nvmlDeviceGetMaxMigDeviceCount(Handle /*handle*/, unsigned* count) {
  *count = 7;
  return success;
}

// The places of instances need not be taken in order.
unsigned nvmlDeviceGetMigDeviceHandleByIndex(Handle handle, unsigned index, Handle* result) {
  *result = handle + instance;
  return index == 2 ? success : not_found;
}
}
// NOLINTEND(misc-use-internal-linkage)
