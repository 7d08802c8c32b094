// The simulated libcupti's activity records. They need NVIDIA's headers.

#include <cupti.h>

#include <chrono>
#include <cstring>
#include <mutex>
#include <utility>

void cudasim_start_observing();
void cudasim_kernel_finished(std::uint32_t number);

namespace {

using Record = CUpti_ActivityKernel9;

std::mutex mutex;
bool enabled = false;
CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;

std::uint64_t wall_clock() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

CUpti_TimestampCallbackFunc read_clock = wall_clock;

// It is asked for at the first record. Kineto does not flush unless it has given one out.
struct Buffer {
  std::uint8_t* start = nullptr;
  std::size_t size = 0;
  std::size_t used = 0;
} filling;

void hand_back() {
  const Buffer full = std::exchange(filling, {});
  if (full.start != nullptr) complete_buffer(nullptr, 0, full.start, full.size, full.used);
}

}  // namespace

void cudasim_kernel_finished(std::uint32_t number) {
  const std::scoped_lock lock(mutex);
  if (!enabled || request_buffer == nullptr) return;
  if (filling.used + sizeof(Record) > filling.size) {
    hand_back();
    std::size_t most_records = 0;
    request_buffer(&filling.start, &filling.size, &most_records);
    if (filling.size < sizeof(Record)) return;
  }
  Record record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.correlationId = number;
  record.start = read_clock();
  record.end = read_clock();
  record.name = "kernel";
  std::memcpy(filling.start + filling.used, &record, sizeof(record));
  filling.used += sizeof(record);
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed) {
  request_buffer = requested;
  complete_buffer = completed;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  read_clock = clock;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) enabled = true;
  cudasim_start_observing();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) enabled = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t /*flags*/) {
  const std::scoped_lock lock(mutex);
  hand_back();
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
