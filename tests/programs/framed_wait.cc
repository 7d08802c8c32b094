// Waits in functions that find their frames by the frame pointer, which the kernel does not tell of
// a blocked thread. Their variables are not set, and hold the frames of an earlier call.

#include <unistd.h>

#include <array>
#include <cstdio>

namespace {

[[gnu::noinline]] void earlier(int depth) {
  if (depth > 0) earlier(depth - 1);
  asm volatile("");
}

[[gnu::noinline]] long await_input() {
  std::array<char, 2000> buffer;
  return read(STDIN_FILENO, buffer.data(), buffer.size()) + 1;
}

[[gnu::noinline]] long train() {
  std::puts("up");
  std::fflush(stdout);
  earlier(200);
  return await_input() + 1;
}

}  // namespace

int main() { return train() > 0 ? 0 : 1; }
