// For Python's ctypes: brings a C++ runtime into a process that has none in its global scope.

#include <pthread.h>
#include <unistd.h>

#include <stdexcept>

namespace {

struct Cleanup {
  int* done;
  ~Cleanup() { ++*done; }
};

}  // namespace

extern "C" void throw_uncaught() { throw std::out_of_range("index 12 of 10"); }

// Three if a throw, a thread's exit and a cancellation all ran their destructors.
extern "C" int count_cleanups() {
  int done = 0;
  try {
    const Cleanup cleanup{&done};
    throw_uncaught();
  } catch (const std::out_of_range&) {
    pthread_t thread{};
    const auto leave = [](void* counter) -> void* {
      const Cleanup cleanup{static_cast<int*>(counter)};
      pthread_exit(nullptr);
    };
    pthread_create(&thread, nullptr, leave, &done);
    pthread_join(thread, nullptr);
    const auto wait = [](void* counter) -> void* {
      const Cleanup cleanup{static_cast<int*>(counter)};
      for (;;) pause();
    };
    pthread_create(&thread, nullptr, wait, &done);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
  }
  return done;
}
