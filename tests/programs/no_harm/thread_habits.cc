#include <dlfcn.h>
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <csignal>

#include "habits.h"

namespace {

void* volatile kept = nullptr;

// Each of these makes the injector walk the stack.
void do_all_that_is_recorded() {
  allocate_much();
  kept = std::malloc(std::size_t{1} << 60U);
  use_gpu();
  void* block = nullptr;
  REQUIRE(cudaMalloc(&block, std::size_t{1} << 50U) != cudaSuccess);
}

// The arguments are plugins with a call_back(), and then one that calls CUDA.
void load_and_unload() {
  on_threads(3, [](int thread) {
    for (int round = 0; round < 600; ++round) {
      void* library = dlopen(words[2 + ((round + thread) % 2)], RTLD_NOW);
      REQUIRE(library != nullptr);
      reinterpret_cast<void (*)(void (*)())>(dlsym(library, "call_back"))(allocate_much);
      REQUIRE(dlclose(library) == 0 && dlerror() == nullptr);
    }
  });
  REQUIRE(dlopen(words[2], RTLD_NOW | RTLD_NOLOAD) == nullptr);
  for (int round = 0; round < 3; ++round) {
    void* library = dlopen(words[4], RTLD_NOW);
    reinterpret_cast<void (*)()>(dlsym(library, "run"))();
    dlclose(library);
  }
}

void keep_dlerror() {
  REQUIRE(dlopen("libmissing.so", RTLD_NOW) == nullptr);
  allocate_much();
  std::thread([] {}).join();
  kept = ttyname(STDIN_FILENO);
  const char* error = dlerror();
  std::puts(error != nullptr ? error : "no error");
}

void run_thousands_of_threads() {
  for (int round = 0; round < 20; ++round) {
    on_threads(100, [](int thread) {
      if (thread % 20 == 0) allocate_much();
      use_gpu();
    });
  }
}

void run_on_the_smallest_stack() {
  use_gpu();
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  REQUIRE(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
  const auto run = [](void* /*unused*/) -> void* {
    std::array<volatile char, 4096> own_use{};
    do_all_that_is_recorded();
    own_use[0] = own_use[1];
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, run, nullptr) == 0);
  pthread_join(thread, nullptr);
}

// As greenlets and fibers do. Prints to stderr how much of the stack was used, if asked to.
void run_on_a_stack_of_its_own() {
  static std::array<char, 65536> stack;
  constexpr char untouched = 0x55;
  stack.fill(untouched);
  ucontext_t caller{};
  ucontext_t fiber{};
  getcontext(&fiber);
  fiber.uc_stack = {.ss_sp = stack.data(), .ss_size = stack.size()};
  fiber.uc_link = &caller;
  makecontext(&fiber, do_all_that_is_recorded, 0);
  swapcontext(&caller, &fiber);
  const auto* lowest = std::ranges::find_if(stack, [](char byte) { return byte != untouched; });
  if (words[2] != nullptr) std::fprintf(stderr, "%td\n", stack.cend() - lowest);
}

// None of these calls is a cancellation point, so none of the injector's may be.
void work_with_a_cancellation_pending() {
  static std::atomic<bool> finished = false;
  const auto run = [](void* /*unused*/) -> void* {
    pthread_cancel(pthread_self());
    allocate_much();
    kept = std::malloc(std::size_t{1} << 60U);
    std::signal(SIGBUS, SIG_DFL);
    finished = true;
    pthread_testcancel();
    return nullptr;
  };
  pthread_t thread{};
  void* result = nullptr;
  pthread_create(&thread, nullptr, run, nullptr);
  pthread_join(thread, &result);
  REQUIRE(finished && result == PTHREAD_CANCELED);
}

void work_in_destructors_of_threads() {
  pthread_key_t key = 0;
  pthread_key_create(&key, [](void* /*value*/) { do_all_that_is_recorded(); });
  on_threads(4, [&](int /*thread*/) { pthread_setspecific(key, &key); });
  std::atexit(do_all_that_is_recorded);
}

void outlive_the_main_thread() {
  std::thread([main = pthread_self()] {
    pthread_join(main, nullptr);
    do_all_that_is_recorded();
    std::puts("got through");
  }).detach();
  pthread_exit(nullptr);
}

void exit_while_threads_work() {
  use_gpu();
  for (int i = 0; i < 4; ++i) {
    std::thread([] {
      for (;;) allocate_much();
    }).detach();
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

}  // namespace

#define ROW(name) {#name, name}

Scenarios thread_habits() {
  return {ROW(load_and_unload),
          ROW(keep_dlerror),
          ROW(run_thousands_of_threads),
          ROW(run_on_the_smallest_stack),
          ROW(run_on_a_stack_of_its_own),
          ROW(work_with_a_cancellation_pending),
          ROW(work_in_destructors_of_threads),
          ROW(outlive_the_main_thread),
          ROW(exit_while_threads_work)};
}
