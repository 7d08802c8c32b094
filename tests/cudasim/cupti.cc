// A simulated libcupti: one subscriber, called back as each driver function is entered, and as a
// launch or a failed call returns. CUDASIM_CUPTI_ERROR is a result that refuses every subscriber.

#include <cupti.h>

#include <cstdint>

#include "calls.h"
#include "machine.h"

// Activity records need no subscriber.
[[gnu::visibility("hidden")]] void cudasim_start_observing();
// cupti_activity.cc has it, where NVIDIA's headers are there to build that.
[[gnu::weak]] void cudasim_kernel_finished(std::uint32_t number);

namespace {

CUpti_CallbackFunc subscriber_callback = nullptr;
void* subscriber_data = nullptr;
bool wants_calls = false;

void tell(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (wants_calls) subscriber_callback(subscriber_data, CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
}

void entered(const char* function) {
  tell(0, {.callbackSite = CUPTI_API_ENTER, .functionName = function});
}

void failed(const char* function, CUresult result) {
  tell(0,
       {.callbackSite = CUPTI_API_EXIT, .functionName = function, .functionReturnValue = &result});
}

void launched(const cudasim::LaunchParameters& launch, const char* name, std::uint32_t number) {
  CUresult result = CUDA_SUCCESS;
  tell(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, {.callbackSite = CUPTI_API_EXIT,
                                                .functionName = "cuLaunchKernel",
                                                .functionParams = &launch,
                                                .functionReturnValue = &result,
                                                .symbolName = name,
                                                .correlationId = number});
}

void finished(std::uint32_t number) {
  if (cudasim_kernel_finished != nullptr) cudasim_kernel_finished(number);
}

constexpr cudasim::Observer observer{entered, failed, launched, finished};

}  // namespace

void cudasim_start_observing() { cudasim_observe_calls(&observer); }

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback,
                           void* user) {
  if (const int error = std::stoi(cudasim::setting("CUDASIM_CUPTI_ERROR", "0"))) {
    return static_cast<CUptiResult>(error);
  }
  if (subscriber_callback != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscriber_callback = callback;
  subscriber_data = user;
  cudasim_start_observing();
  *subscriber = reinterpret_cast<CUpti_SubscriberHandle>(&subscriber_callback);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*subscriber*/) {
  subscriber_callback = nullptr;
  wants_calls = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(std::uint32_t enable, CUpti_SubscriberHandle /*subscriber*/,
                              CUpti_CallbackDomain domain) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
    wants_calls = enable != 0 && subscriber_callback != nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
  *text = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
              ? "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED"
              : "CUPTI_ERROR_UNKNOWN";
  return CUPTI_SUCCESS;
}
