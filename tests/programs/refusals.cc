// refusals FUNCTION asks it for 2^60 bytes, and exits with 1.

#include <malloc.h>
#include <sys/mman.h>

#include <new>

#include "scenarios.h"

namespace {

volatile std::size_t too_much = std::size_t{1} << 60U;
void* volatile block = nullptr;

void* map(std::size_t size) {
  return mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  run_scenario(
      {{"malloc", [] { block = std::malloc(too_much); }},
       {"calloc", [] { block = std::calloc(too_much / 4, 4); }},
       {"realloc", [] { block = std::realloc(std::malloc(1), too_much); }},
       {"reallocarray", [] { block = reallocarray(std::malloc(1), too_much / 4, 4); }},
       {"aligned_alloc", [] { block = std::aligned_alloc(64, too_much); }},
       {"memalign", [] { block = memalign(64, too_much); }},
       {"valloc", [] { block = valloc(too_much); }},
       {"pvalloc", [] { block = pvalloc(too_much); }},
       {"new", [] { block = operator new(too_much, std::nothrow); }},
       {"mmap", [] { block = map(too_much); }},
       {"mremap", [] { block = mremap(map(1), 1, std::size_t{127} << 40U, MREMAP_MAYMOVE); }},
       {"posix_memalign",
        [] {
          void* result = nullptr;
          if (posix_memalign(&result, 64, too_much) == 0) block = result;
        }}},
      arguments[1]);
  return 1;
}
