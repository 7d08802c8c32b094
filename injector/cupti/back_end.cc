// The CUPTI back end. It does not link libcupti, since it must use the job's copy if there is one.

#include "injector/cupti/back_end.h"

#include <cupti.h>
#include <dlfcn.h>

#include <cstddef>
#include <cstdlib>

namespace cutriage::injector::cupti {
namespace {

constexpr std::size_t buffer_size = std::size_t{1} << 20U;
constexpr CUpti_ActivityKind kernel_activity = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;

// Later versions of the record only add members, so one build serves every libcupti.
using KernelRecord = CUpti_ActivityKernel4;
#if CUPTI_API_VERSION >= 18
static_assert(offsetof(KernelRecord, end) == offsetof(CUpti_ActivityKernel9, end));
static_assert(offsetof(KernelRecord, correlationId) ==
              offsetof(CUpti_ActivityKernel9, correlationId));
#endif

// clang-format off
#define FUNCTIONS(EACH)                                                                            \
  EACH(cuptiSubscribe) EACH(cuptiUnsubscribe) EACH(cuptiEnableDomain)                              \
  EACH(cuptiActivityRegisterCallbacks) EACH(cuptiActivityEnable) EACH(cuptiActivityDisable)        \
  EACH(cuptiActivityFlushAll) EACH(cuptiActivityGetNextRecord)
// clang-format on

struct Library {
#define DECLARE(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  FUNCTIONS(DECLARE)
};

constinit Library library{};
constinit const Listener* listener = nullptr;
constinit CUpti_SubscriberHandle subscriber = nullptr;

bool load_library() {
  if (listener->find_loaded("cuptiSubscribe") == nullptr &&
      dlopen(CUTRIAGE_CUPTI_SONAME, RTLD_LAZY | RTLD_LOCAL) == nullptr &&
      dlopen(CUTRIAGE_CUPTI_PATH, RTLD_LAZY | RTLD_LOCAL) == nullptr) {
    return false;
  }
  bool complete = true;
#define LOAD(name)                                                                       \
  library.name = reinterpret_cast<decltype(library.name)>(listener->find_loaded(#name)); \
  complete = complete && library.name != nullptr;
  FUNCTIONS(LOAD)
  return complete;
}

template <typename Parameters>
void tell_launch(const CUpti_CallbackData& call, const void* default_stream) {
  const auto& launch = *static_cast<const Parameters*>(call.functionParams);
  const void* stream = nullptr;
  if constexpr (requires { launch.hStream; }) {
    stream = launch.hStream;
  } else {
    stream = launch.config->hStream;
  }
  listener->launched(launch.f, call.symbolName, stream != nullptr ? stream : default_stream,
                     call.correlationId);
}

void on_call(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite != CUPTI_API_EXIT || call.functionReturnValue == nullptr) return;
  if (const CUresult result = *static_cast<const CUresult*>(call.functionReturnValue)) {
    listener->failed(call.functionName, result);
    return;
  }
#define LAUNCH(name)                                           \
  case CUPTI_DRIVER_TRACE_CBID_##name:                         \
    return tell_launch<name##_params>(call, CU_STREAM_LEGACY); \
  case CUPTI_DRIVER_TRACE_CBID_##name##_ptsz:                  \
    return tell_launch<name##_ptsz_params>(call, CU_STREAM_PER_THREAD);
  switch (id) {
    LAUNCH(cuLaunchKernel)
    LAUNCH(cuLaunchCooperativeKernel)
    LAUNCH(cuLaunchKernelEx)
    default:
      return;
  }
}

void give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_size));
  *size = *buffer != nullptr ? buffer_size : 0;
  *most_records = 0;
}

void take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                 std::size_t /*size*/, std::size_t used) {
  CUpti_Activity* record = nullptr;
  while (library.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
    if (record->kind != kernel_activity) continue;
    const auto* kernel = reinterpret_cast<const KernelRecord*>(record);
    // A forced flush also gives the records of kernels that have not ended.
    if (kernel->end != 0) listener->finished(kernel->correlationId);
  }
  std::free(buffer);
}

void flush() { library.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); }

// No buffer of ours may be left for the next client's callback to free.
void stop() {
  library.cuptiActivityDisable(kernel_activity);
  flush();
  library.cuptiEnableDomain(0, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  library.cuptiUnsubscribe(subscriber);
}

int start(const Listener* given) {
  listener = given;
  if (!load_library()) return BackEnd::no_cupti;
  CUptiResult result = library.cuptiSubscribe(&subscriber, on_call, nullptr);
  if (result != CUPTI_SUCCESS) return result;
  result = library.cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  if (result == CUPTI_SUCCESS)
    result = library.cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
  if (result == CUPTI_SUCCESS) result = library.cuptiActivityEnable(kernel_activity);
  if (result != CUPTI_SUCCESS) library.cuptiUnsubscribe(subscriber);
  return result;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const BackEnd cutriage_cupti_back_end{start, flush, stop};

}  // namespace cutriage::injector::cupti
