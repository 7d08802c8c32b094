// A stand-in for a profiler, loaded through CUDA_INJECTION64_PATH. It counts some calls in a
// buffer, which it loses at one of them. CUDASIM_PROFILER_FAULT=what:n counts the calls of that
// driver function, or the launches of kernels with that in their names. A number alone counts
// cuStreamSynchronize. It needs only CUPTI's public API, so it also works on a real GPU.

#include <cupti.h>

#include <cstdlib>
#include <string>

namespace {

struct ActivityBuffer {
  long records = 0;
};

ActivityBuffer storage;
ActivityBuffer* volatile buffer = &storage;
std::string_view counted = "cuStreamSynchronize";
long faulty_record = 0;

bool is_counted(const CUpti_CallbackData& call) {
  if (call.callbackSite == CUPTI_API_ENTER) return call.functionName == counted;
  // Only a launch has a symbol.
  return std::string_view(call.functionName).starts_with("cuLaunchKernel") &&
         call.symbolName != nullptr &&
         std::string_view(call.symbolName).find(counted) != std::string_view::npos;
}

void record_activity(void* /*user*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                     const void* data) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (!is_counted(call)) return;
  if (storage.records + 1 == faulty_record) buffer = nullptr;
  ++buffer->records;  // NOLINT(clang-analyzer-core.NullDereference): this is the fault
}

}  // namespace

extern "C" int InitializeInjection() {
  if (const char* setting = std::getenv("CUDASIM_PROFILER_FAULT")) {
    const std::string_view text = setting;
    const std::size_t colon = text.find(':');
    if (colon != std::string_view::npos) counted = text.substr(0, colon);
    faulty_record = std::stol(std::string(text.substr(colon + 1)));
  }
  CUpti_SubscriberHandle subscriber = nullptr;
  const bool subscribed =
      cuptiSubscribe(&subscriber, record_activity, nullptr) == CUPTI_SUCCESS &&
      cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) == CUPTI_SUCCESS;
  return subscribed ? 1 : 0;
}
