// The part of NVIDIA's public callback API that the simulator has.
#pragma once

#include <cstdint>

enum CUptiResult : unsigned {
  CUPTI_SUCCESS = 0,
  CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED = 39,
};
enum CUpti_CallbackDomain : unsigned { CUPTI_CB_DOMAIN_DRIVER_API = 1 };
enum CUpti_ApiCallbackSite : unsigned { CUPTI_API_ENTER = 0, CUPTI_API_EXIT = 1 };
enum : unsigned { CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel = 307 };
using CUpti_CallbackId = std::uint32_t;
using CUpti_SubscriberHandle = struct CUpti_Subscriber_st*;
using CUpti_CallbackFunc = void (*)(void* user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                    const void* data);

struct CUpti_CallbackData {
  CUpti_ApiCallbackSite callbackSite;
  const char* functionName;
  const void* functionParams;
  void* functionReturnValue;
  const char* symbolName;
  struct CUctx_st* context;
  std::uint32_t contextUid;
  std::uint64_t* correlationData;
  std::uint32_t correlationId;
};

extern "C" {
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback,
                           void* user);
CUptiResult cuptiGetResultString(CUptiResult result, const char** text);
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber);
CUptiResult cuptiEnableDomain(std::uint32_t enable, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain);
}
