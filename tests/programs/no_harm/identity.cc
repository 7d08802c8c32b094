// identity [crash] prints whose rights it has, and exits with 5 or crashes.

#include <unistd.h>

#include <csignal>
#include <cstdio>

int main(int count, char** /*arguments*/) {
  std::printf("user %u, acting as %u\n", getuid(), geteuid());
  std::fflush(stdout);
  if (count > 1) std::raise(SIGSEGV);
  return 5;
}
