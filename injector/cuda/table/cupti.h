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
  ROW(cuptiActivityRegisterCallbacks, 0, take_buffers, (void* requested, void* completed),         \
      (requested, completed))                                                                      \
  ROW(cuptiActivityEnable, 0, enable_activity, (int kind), (kind))                                 \
  ROW(cuptiActivityDisable, 0, disable_activity, (int kind), (kind))
// clang-format on
