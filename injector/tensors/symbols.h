// The functions of PyTorch and TensorFlow that the injector wraps. The version script includes this
// too.
#pragma once

// c10::reportMemoryUsageToProfiler and c10::reportOutOfMemoryToProfiler, which the pool calls
// whether or not a profiler runs. Before PyTorch 2 their totals were signed.
#define CUTRIAGE_REPORT_USAGE _ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE
#define CUTRIAGE_REPORT_USAGE_1 _ZN3c1027reportMemoryUsageToProfilerEPvlllNS_6DeviceE
#define CUTRIAGE_REPORT_OOM _ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE
#define CUTRIAGE_REPORT_OOM_1 _ZN3c1027reportOutOfMemoryToProfilerElllNS_6DeviceE
// at::sequence_number::get_and_increment
#define CUTRIAGE_NUMBER_NODE _ZN2at15sequence_number17get_and_incrementEv
// torch::autograd::Engine::evaluate_function
#define CUTRIAGE_RUN_NODE \
  _ZN5torch8autograd6Engine17evaluate_functionERSt10shared_ptrINS0_9GraphTaskEEPNS0_4NodeERNS0_11InputBufferERKS2_INS0_10ReadyQueueEE

// tsl::BFCAllocator::AllocateRaw and DeallocateRaw; and AllocatedSize, which is only called.
#define CUTRIAGE_BFC_ALLOCATE _ZN3tsl12BFCAllocator11AllocateRawEmmRKNS_20AllocationAttributesE
#define CUTRIAGE_BFC_FREE _ZN3tsl12BFCAllocator13DeallocateRawEPv
#define CUTRIAGE_BFC_SIZE _ZNK3tsl12BFCAllocator13AllocatedSizeEPKv
