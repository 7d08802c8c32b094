// A simulated libcupti: one subscriber, called back as each driver function is entered.

#include <cupti.h>

#include <cstdint>

#include "faults.h"

namespace {

CUpti_CallbackFunc subscriber_callback = nullptr;
void* subscriber_data = nullptr;

void call_subscriber(const char* function) {
  const CUpti_CallbackData call{.callbackSite = CUPTI_API_ENTER, .functionName = function};
  subscriber_callback(subscriber_data, CUPTI_CB_DOMAIN_DRIVER_API, 0, &call);
}

}  // namespace

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback,
                           void* user) {
  if (subscriber_callback != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscriber_callback = callback;
  subscriber_data = user;
  *subscriber = reinterpret_cast<CUpti_SubscriberHandle>(&subscriber_callback);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(std::uint32_t enable, CUpti_SubscriberHandle /*subscriber*/,
                              CUpti_CallbackDomain domain) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
    cudasim_observe_calls(enable != 0 ? call_subscriber : nullptr);
  return CUPTI_SUCCESS;
}
