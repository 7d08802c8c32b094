// Each crash happens in a function named crash_<its name>.

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <stdexcept>
#include <thread>

#include "scenarios.h"

#define CRASH(name) extern "C" [[gnu::noinline]] void crash_##name()

namespace {

int* volatile nowhere = nullptr;
void (*volatile no_function)() = nullptr;
volatile int zero = 0;
void* volatile kept = nullptr;

struct Tagged {
  virtual ~Tagged() = default;
};

struct BadShard : Tagged, virtual std::runtime_error {
  BadShard() : std::runtime_error("shard 7 is unreadable") {}
};

void start_idle_thread() {
  std::thread([] {
    for (;;) pause();
  }).detach();
}

}  // namespace

CRASH(null_write) { *nowhere = 1; }

CRASH(null_call) { no_function(); }

CRASH(overflow) {
  std::array<volatile char, 256> frame{};
  if (zero == 0) crash_overflow();
  frame[0] = frame[1];
}

CRASH(bus) {
  const int empty_file = memfd_create("empty", 0);
  *static_cast<volatile char*>(mmap(nullptr, 1, PROT_WRITE, MAP_SHARED, empty_file, 0)) = 1;
}

CRASH(illegal) {
#ifdef __x86_64__
  asm volatile("ud2");
#else
  asm volatile(".long 0");
#endif
}

// Integer division traps only on x86-64.
CRASH(divide) {
  zero = 7 / zero;
  std::raise(SIGFPE);
}

CRASH(abort) { std::abort(); }

CRASH(exception) { throw BadShard(); }

CRASH(abort_in_catch) {
  try {
    throw BadShard();
  } catch (const std::exception&) {
    std::abort();
  }
}

// With a second thread malloc takes its lock, and holds it as it follows the broken link.
CRASH(in_malloc) {
  start_idle_thread();
  constexpr std::size_t size = 40000;
  void* volatile block = std::malloc(size);
  kept = std::malloc(size);
  std::free(block);
  std::memset(block, 0x41, 32);
  kept = std::malloc(size);
}

CRASH(double_free) {
  void* volatile block = std::malloc(32);
  std::free(block);
  std::free(block);
}

CRASH(two_threads) {
  static std::atomic<int> ready = 0;
  if (ready.fetch_add(1) == 0) std::thread(crash_two_threads).detach();
  while (ready < 2) {
  }
  *nowhere = 1;
}

// Without a watcher, the crash is over long before the exit.
CRASH(while_exiting) {
  static std::atomic<bool> crashing = false;
  std::thread([] {
    while (!crashing) {
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    std::exit(0);
  }).detach();
  crashing = true;
  *nowhere = 1;
}

CRASH(loader_locked) {
  static std::atomic<bool> locked = false;
  std::thread([] {
    dl_iterate_phdr(
        [](dl_phdr_info* /*module*/, std::size_t /*size*/, void* /*data*/) {
          locked = true;
          return pause();
        },
        nullptr);
  }).detach();
  while (!locked) {
  }
  *nowhere = 1;
}

CRASH(no_descriptors) {
  while (open("/dev/null", O_RDONLY) >= 0) {
  }
  *nowhere = 1;
}

CRASH(corrupt_environment) {
  environ[0] = reinterpret_cast<char*>(8);
  *nowhere = 1;
}

CRASH(after_refusal) {
  kept = std::malloc(std::size_t{1} << 60U);
  *static_cast<volatile char*>(kept) = 1;
}

#define ROW(name) {#name, crash_##name}

Scenarios crashes() {
  return {ROW(null_write),
          ROW(null_call),
          ROW(overflow),
          ROW(bus),
          ROW(illegal),
          ROW(divide),
          ROW(abort),
          ROW(exception),
          ROW(abort_in_catch),
          ROW(in_malloc),
          ROW(double_free),
          ROW(two_threads),
          ROW(while_exiting),
          ROW(loader_locked),
          ROW(no_descriptors),
          ROW(after_refusal),
          ROW(corrupt_environment)};
}
