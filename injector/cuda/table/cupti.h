// The wrapped functions of libcupti, by which a profiler in the job shows itself.
#pragma once

#include "injector/cuda/table/rows.h"

// clang-format off
#define CUTRIAGE_CUPTI_CALLS(ROW)                                                                  \
  ROW(cuptiSubscribe, 0, subscribe, (Handle* subscriber, void* callback, void* user),              \
      (subscriber, callback, user))                                                                \
  ROW(cuptiSubscribe_v2, 0, subscribe,                                                             \
      (Handle* subscriber, void* callback, void* user, void* options),                             \
      (subscriber, callback, user, options))                                                       \
  ROW(cuptiUnsubscribe, 0, unsubscribe, (Handle subscriber), (subscriber))                         \
  ROW(cuptiFinalize, 0, unsubscribe, (), ())                                                       \
  ROW(cuptiActivityRegisterCallbacks, 0, set_up_profiling, (void* requested, void* completed),     \
      (requested, completed))                                                                      \
  ROW(cuptiActivityRegisterTimestampCallback, 0, set_up_profiling, (void* clock), (clock))         \
  ROW(cuptiActivitySetAttribute, 0, set_up_profiling, (int attribute, void* room, void* setting),  \
      (attribute, room, setting))                                                                  \
  ROW(cuptiActivityEnableCudaEventDeviceTimestamps, 0, set_up_profiling, (std::uint8_t on), (on))  \
  ROW(cuptiActivityEnableDriverApi, 0, set_up_profiling, (unsigned call, std::uint8_t on),         \
      (call, on))                                                                                  \
  ROW(cuptiActivityEnableRuntimeApi, 0, set_up_profiling, (unsigned call, std::uint8_t on),        \
      (call, on))                                                                                  \
  ROW(cuptiActivityEnable, 0, enable_activity, (int kind), (kind))                                 \
  ROW(cuptiActivityDisable, 0, disable_activity, (int kind), (kind))
// clang-format on
