// heap_stress SCENARIO allocates in ways that could upset a tool, and says that it got through.

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <new>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "scenarios.h"

namespace {

constexpr std::size_t mib = std::size_t{1} << 20U;

char** words = nullptr;
void* volatile last = nullptr;

void allocate_huge() { std::free(std::malloc(40 * mib)); }

void require(bool condition) {
  if (!condition) std::abort();
}

void churn(unsigned seed, int rounds) {
  std::mt19937 random(seed);
  std::array<unsigned char*, 64> blocks{};
  for (int i = 0; i < rounds; ++i) {
    const std::size_t slot = random() % blocks.size();
    require(blocks[slot] == nullptr || *blocks[slot] == slot);
    if (random() % 2 == 0) std::free(std::exchange(blocks[slot], nullptr));
    const std::size_t size = 1 + (random() % (std::size_t{1} << (random() % 23)));
    blocks[slot] = static_cast<unsigned char*>(std::realloc(blocks[slot], size));
    *blocks[slot] = slot;
  }
  for (unsigned char* block : blocks) std::free(block);
}

void fork_among_threads() {
  std::atomic<bool> done = false;
  std::vector<std::thread> threads;
  threads.reserve(3);
  for (unsigned i = 0; i < 3; ++i) {
    threads.emplace_back([&, i] {
      for (; !done; allocate_huge()) churn(i, 200);
    });
  }
  for (int i = 0; i < 100; ++i) {
    if (fork() == 0) {
      // Takes the loader's lock, as dlopen and exceptions may.
      dl_iterate_phdr([](dl_phdr_info*, std::size_t, void*) { return 0; }, nullptr);
      std::free(std::malloc(2 * mib));
      _exit(0);
    }
    int status = 0;
    require(wait(&status) > 0 && status == 0);
  }
  done = true;
  for (std::thread& thread : threads) thread.join();
}

void allocate_while_the_loader_waits() {
  static std::mutex interpreter;
  static std::atomic<bool> in_callback = false;
  allocate_huge();
  std::unique_lock held(interpreter);
  std::thread lister([] {
    dl_iterate_phdr(
        [](dl_phdr_info*, std::size_t, void*) {
          in_callback = true;
          const std::scoped_lock wanted(interpreter);
          return 1;
        },
        nullptr);
  });
  while (!in_callback) std::this_thread::yield();
  for (int i = 0; i < 100; ++i) allocate_huge();
  held.unlock();
  lister.join();
}

void map_in_signal_handlers() {
  std::signal(SIGALRM, [](int) {
    munmap(mmap(nullptr, 40 * mib, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 40 * mib);
  });
  const itimerval often{{0, 1000}, {0, 1000}};
  setitimer(ITIMER_REAL, &often, nullptr);
  churn(1, 100'000);
}

void keep_errno() {
  for (int i = 0; i < 20; ++i) {
    errno = EDOM;
    allocate_huge();
    require(errno == EDOM);
  }
}

void outgrow_the_table_of_blocks() {
  std::vector<void*> blocks(150'000);
  for (void*& block : blocks) {
    block = mmap(nullptr, mib, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  }
  for (void* block : blocks) munmap(block, mib);
}

void catch_bad_alloc() {
  try {
    last = operator new(std::size_t{1} << 60U);
  } catch (const std::bad_alloc&) {
    std::puts("caught");
  }
}

// For timing.
void malloc_loop() {
  std::array<void*, 256> blocks{};
  for (std::size_t i = 0; i < 50'000'000; ++i) {
    void*& block = blocks[i * 37 % blocks.size()];
    std::free(block);
    block = std::malloc(16 + (i * 24 % 1000));
  }
}

void fork_many_workers() {
  for (int i = 0; i < 40; ++i) {
    if (fork() == 0) {
      allocate_huge();
      _exit(0);
    }
    wait(nullptr);
  }
}

void call_plugin() {
  reinterpret_cast<void (*)()>(dlsym(dlopen(words[2], RTLD_LAZY), "hold_in_plugin"))();
  allocate_huge();
}

}  // namespace

int main(int /*count*/, char** arguments) {
  words = arguments;
  run_scenario({{"fork_among_threads", fork_among_threads},
                {"allocate_while_the_loader_waits", allocate_while_the_loader_waits},
                {"map_in_signal_handlers", map_in_signal_handlers},
                {"keep_errno", keep_errno},
                {"outgrow_the_table_of_blocks", outgrow_the_table_of_blocks},
                {"catch_bad_alloc", catch_bad_alloc},
                {"malloc_loop", malloc_loop},
                {"fork_many_workers", fork_many_workers},
                {"call_plugin", call_plugin}},
               arguments[1]);
  std::puts("got through");
}
