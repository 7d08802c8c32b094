// A stand-in for a profiler, loaded through CUDA_INJECTION64_PATH. It counts synchronizations in a
// buffer that it loses at the one numbered CUDASIM_PROFILER_FAULT.

#include <cupti.h>

#include <cstdlib>
#include <string>

namespace {

struct ActivityBuffer {
  long records = 0;
};

ActivityBuffer storage;
ActivityBuffer* volatile buffer = &storage;
long faulty_record = 0;

void record_activity(void* /*user*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                     const void* data) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite != CUPTI_API_ENTER ||
      std::string_view(call.functionName) != "cuStreamSynchronize")
    return;
  if (storage.records + 1 == faulty_record) buffer = nullptr;
  ++buffer->records;
}

}  // namespace

extern "C" int InitializeInjection() {
  if (const char* setting = std::getenv("CUDASIM_PROFILER_FAULT"))
    faulty_record = std::stol(setting);
  CUpti_SubscriberHandle subscriber = nullptr;
  const bool subscribed =
      cuptiSubscribe(&subscriber, record_activity, nullptr) == CUPTI_SUCCESS &&
      cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) == CUPTI_SUCCESS;
  return subscribed ? 1 : 0;
}
