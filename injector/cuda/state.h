// State that all CUDA hooks share: the recording, its locks, and the calling thread's state.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "injector/cuda/call_clock.h"
#include "injector/cuda/function.h"
#include "lib/recording/format/process_format.h"

namespace cutriage::injector::cuda {

struct ThreadState {
  recording::layout::ProcessFile* file = nullptr;  // null until the thread records a call
  recording::layout::CallRing* ring = nullptr;
  const void* outermost = nullptr;  // the frame of the wrapped call in progress
  const void* outermost_nccl = nullptr;
  int* error = nullptr;  // its errno, whose address takes a call to find
  CallClock clock;
  std::int32_t tid = 0;
  // A call that finds this set comes from a signal handler, and must pass by unrecorded.
  bool wants_lock = false;
  std::uint8_t device = 0;
  std::uint8_t depth = 0;
  std::uint16_t context = 0;  // a number of ours; 0 if it is not known
  std::array<std::uint16_t, 4> pushed{};
  std::uint64_t configured_stream = 0;  // of the next cudaLaunch
  // What CUPTI has reported about the launch in flight.
  std::uint32_t correlation = 0;
  std::uint32_t cupti_kernel = 0;
  // The thread's last failure, until a call shows that the program recovered from it.
  recording::layout::Failure* failure = nullptr;
  std::uint64_t failure_number = 0;
  const Function* failed_function = nullptr;
};

extern constinit thread_local ThreadState thread;

// Gives the thread its file and ring. False if it cannot record.
bool start_thread();

// Only after start_thread().
inline recording::layout::CudaTable& table() { return thread.file->cuda; }

// Held for a few instructions at a time, and never during a call into CUDA.
class SpinLock {
 public:
  explicit SpinLock(bool& locked) : locked_(locked) {
    thread.wants_lock = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (locked_.exchange(true, std::memory_order_acquire)) wait();
  }
  SpinLock(const SpinLock&) = delete;
  SpinLock& operator=(const SpinLock&) = delete;
  ~SpinLock() {
    locked_.store(false, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread.wants_lock = is_nested_;
  }

 private:
  void wait();

  std::atomic_ref<bool> locked_;
  bool is_nested_ = thread.wants_lock;
};

// Guards all state that has no lock of its own. Take it before any other lock.
class StateLock : SpinLock {
 public:
  StateLock();
};

void start_recording();
void restart_recording_in_child();

}  // namespace cutriage::injector::cuda
