// holders SCENARIO holds a known amount of memory in a function of that name, and kills itself.

#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <new>
#include <thread>

#include "scenarios.h"

namespace {

constexpr std::size_t mib = std::size_t{1} << 20U;

void* volatile last = nullptr;

char* fill(void* block, std::size_t size) {
  last = std::memset(block, 1, size);
  return static_cast<char*>(block);
}

[[gnu::always_inline]] inline char* map(std::size_t size, int protection = PROT_READ | PROT_WRITE) {
  return static_cast<char*>(
      mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

// Memory is measured during later allocations, and a small process is not recorded.
[[gnu::noinline]] void make_known() { std::free(std::malloc(64 * mib)); }

}  // namespace

// Each of these ends up with 96 MiB.
#define HOLDER [[gnu::noinline]] void

HOLDER by_malloc() {
  for (int i = 0; i < 24; ++i) fill(std::malloc(4 * mib), 4 * mib);
}
HOLDER in_blocks_of_128_kib() {
  for (int i = 0; i < 96 * 8; ++i) {
    fill(std::malloc(mib / 8), mib / 8);
    std::free(fill(std::malloc(50'000), 8));
  }
}
HOLDER by_calloc() { fill(std::calloc(96, mib), 96 * mib); }
HOLDER by_aligned_alloc() { fill(std::aligned_alloc(4096, 96 * mib), 96 * mib); }
HOLDER by_memalign() { fill(memalign(4096, 96 * mib), 96 * mib); }
HOLDER by_valloc() { fill(valloc(96 * mib), 96 * mib); }
HOLDER by_posix_memalign() {
  void* block = nullptr;
  if (posix_memalign(&block, 64, 96 * mib) == 0) fill(block, 96 * mib);
}
HOLDER by_realloc() {
  for (std::size_t size = mib / 2; size <= 96 * mib; size += mib / 2) {
    static void* block = nullptr;
    block = std::realloc(block, size);  // NOLINT(bugprone-suspicious-realloc-usage)
    fill(static_cast<char*>(block) + size - (mib / 2), mib / 2);
  }
}
HOLDER by_new() {
  delete[] fill(new char[40 * mib], 40 * mib);
  operator delete(fill(operator new(40 * mib), 40 * mib), std::nothrow);
  operator delete(fill(operator new(mib, std::align_val_t{256}), mib), std::align_val_t{256});
  for (int form = 0; form < 3; ++form) {
    fill(form == 0   ? new char[32 * mib]
         : form == 1 ? operator new(32 * mib, std::nothrow)
                     : operator new(32 * mib, std::align_val_t{256}),
         32 * mib);
  }
}
HOLDER by_mmap() { fill(map(96 * mib), 96 * mib); }
HOLDER by_mremap() { fill(mremap(map(1), 1, 96 * mib, MREMAP_MAYMOVE), 96 * mib); }
HOLDER by_what_munmap_leaves() {
  char* start = fill(map(160 * mib), 160 * mib);
  munmap(start, 16 * mib);
  munmap(start + (64 * mib), 16 * mib);
  munmap(start + (144 * mib), 16 * mib);
  last =
      mmap(start + (96 * mib), 16 * mib, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}
HOLDER by_touching_a_part() {
  last = map(std::size_t{64} << 30U, PROT_NONE);
  last = std::malloc(900 * mib);
  fill(map(240 * mib), 96 * mib);
}

// These end up with 600 MiB, in pieces that are only sampled.
HOLDER in_small_pieces() {
  for (std::size_t i = 0; i < 600 * mib / 1000; ++i) fill(std::malloc(1000), 8);
}
HOLDER in_small_objects() {
  for (std::size_t i = 0; i < 600 * mib / 1000; ++i) fill(new char[1000], 8);
}
HOLDER in_short_threads() {
  for (int i = 0; i < 6000; ++i) {
    std::thread([] { fill(std::malloc(mib / 10), mib / 10); }).join();
  }
}
HOLDER among_short_lived_twins() {
  for (int i = 0; i < 600 * 8; ++i) {
    void* block = fill(std::malloc(mib), mib);
    if (i % 8 != 0) std::free(block);
  }
}

HOLDER in_a_forked_child() { fill(std::malloc(48 * mib), 48 * mib); }

void fork_and_hold() {
  void* inherited = fill(std::malloc(40 * mib), 40 * mib);
  by_malloc();
  if (fork() == 0) {
    std::free(inherited);
    in_a_forked_child();
    return;
  }
  wait(nullptr);
}

int main(int /*count*/, char** arguments) {
#define SCENARIO(name) {#name, name}
  make_known();
  run_scenario(
      {SCENARIO(by_malloc), SCENARIO(by_calloc), SCENARIO(by_aligned_alloc), SCENARIO(by_memalign),
       SCENARIO(by_valloc), SCENARIO(by_posix_memalign), SCENARIO(by_realloc), SCENARIO(by_new),
       SCENARIO(by_mmap), SCENARIO(by_mremap), SCENARIO(by_what_munmap_leaves),
       SCENARIO(by_touching_a_part), SCENARIO(in_small_pieces), SCENARIO(in_small_objects),
       SCENARIO(in_short_threads), SCENARIO(among_short_lived_twins),
       SCENARIO(in_blocks_of_128_kib), SCENARIO(fork_and_hold)},
      arguments[1]);
  make_known();
  raise(SIGKILL);
}
