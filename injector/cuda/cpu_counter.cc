#include "injector/cuda/call_clock.h"

std::uint64_t cutriage::injector::cuda::read_counter() {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  std::uint64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return __builtin_ppc_get_timebase();
#endif
}
