// The quick_exit of glibc before 2.24 destroys thread-local objects, and later ones keep it for
// programs that were built then.

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace {

struct Noisy {
  ~Noisy() { dprintf(STDOUT_FILENO, "destroyed\n"); }
};

}  // namespace

int main() {
  thread_local const Noisy noisy;
  // Something to record, or the process gets no file.
  std::free(std::malloc(std::size_t{1} << 62U));
  std::quick_exit(3);
}
