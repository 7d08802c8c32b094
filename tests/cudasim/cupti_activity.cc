// The simulated libcupti's activity records, and what else Kineto imports. It needs NVIDIA's
// headers.

#include <cupti.h>

#include <cstring>
#include <mutex>
#include <vector>

void cudasim_kernel_finished(std::uint32_t number);

namespace {

using Record = CUpti_ActivityKernel9;

std::mutex mutex;
bool enabled = false;
CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;

std::vector<Record>& records() {
  static auto* all = new std::vector<Record>;
  return *all;
}

}  // namespace

void cudasim_kernel_finished(std::uint32_t number) {
  const std::scoped_lock lock(mutex);
  if (!enabled) return;
  Record& record = records().emplace_back();
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.start = record.end = record.correlationId = number;
  record.name = "kernel";
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed) {
  request_buffer = requested;
  complete_buffer = completed;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) enabled = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) enabled = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t /*flags*/) {
  const std::scoped_lock lock(mutex);
  if (records().empty() || request_buffer == nullptr) return CUPTI_SUCCESS;
  std::uint8_t* buffer = nullptr;
  std::size_t size = 0;
  std::size_t most_records = 0;
  request_buffer(&buffer, &size, &most_records);
  const std::size_t used = std::min(size / sizeof(Record), records().size()) * sizeof(Record);
  std::memcpy(buffer, records().data(), used);
  records().clear();
  complete_buffer(nullptr, 0, buffer, size, used);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t used,
                                       CUpti_Activity** record) {
  std::uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + sizeof(Record);
  if (next >= buffer + used) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  *version = CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
  *text = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
              ? "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED"
              : "CUPTI_ERROR_UNKNOWN";
  return CUPTI_SUCCESS;
}

#define ACCEPTED(name)                    \
  CUptiResult accept_##name() asm(#name); \
  CUptiResult accept_##name() { return CUPTI_SUCCESS; }

// NOLINTBEGIN(misc-use-internal-linkage)
ACCEPTED(cuptiActivityEnableDriverApi)
ACCEPTED(cuptiActivityEnableRuntimeApi)
ACCEPTED(cuptiActivityGetNumDroppedRecords)
ACCEPTED(cuptiActivityPopExternalCorrelationId)
ACCEPTED(cuptiActivityPushExternalCorrelationId)
ACCEPTED(cuptiActivityRegisterTimestampCallback)
ACCEPTED(cuptiActivitySetAttribute)
ACCEPTED(cuptiEnableCallback)
ACCEPTED(cuptiFinalize)
// NOLINTEND(misc-use-internal-linkage)
