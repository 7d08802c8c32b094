// malloc_loop THREADS ROUNDS: each thread keeps 256 blocks of 16 to 1016 bytes, and replaces them
// in turn. They stay within glibc's fastest path, which makes this the worst case for a hook.

#include <array>
#include <cstdlib>

#include "in_threads.h"

extern "C" void malloc_loop(int threads, long rounds) {
  time_in_threads(threads, rounds, [blocks = std::array<void*, 256>()](std::size_t round) mutable {
    void*& block = blocks[round * 37 % blocks.size()];
    std::free(block);
    block = std::malloc(16 + (round * 24 % 1000));
  });
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  malloc_loop(std::atoi(arguments[1]), std::atol(arguments[2]));
}
