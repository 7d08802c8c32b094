// What libcutriage.so and libcutriage_cupti.so offer each other.
#pragma once

#include <cstdint>

namespace cutriage::injector::cupti {

struct Listener {
  // A function of the libcupti that the job has loaded, or null.
  void* (*find_loaded)(const char* name);
  // `launched` and `failed` are called on the thread that made the CUDA call, as that call returns.
  void (*launched)(const void* handle, const char* name, const void* stream,
                   std::uint32_t correlation);
  void (*failed)(const char* function, int error);
  // On any thread.
  void (*finished)(std::uint32_t correlation);
};

struct BackEnd {
  static constexpr int no_cupti = -1;
  // 0, no_cupti, or the CUptiResult that it was refused with.
  int (*start)(const Listener* listener);
  // Has the records of finished kernels delivered now.
  void (*flush)();
  // Leaves CUPTI to another client.
  void (*stop)();
};

inline constexpr const char* back_end_file = "libcutriage_cupti.so";
inline constexpr const char* back_end_symbol = "cutriage_cupti_back_end";

}  // namespace cutriage::injector::cupti
