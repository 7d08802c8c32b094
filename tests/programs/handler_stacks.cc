// handler_stacks SIGNAL HOW... raises the signal for a handler with a frame of 1 MiB, and prints
// where that ran. HOW is any of: onstack, thread, alternate (the thread has a small alternate
// stack), nested (the handler takes another signal), and jump (it leaves by longjmp, 100 times).

#include <alloca.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>
#include <string>
#include <thread>
#include <utility>

namespace {

constexpr std::size_t frame_size = std::size_t{1} << 20U;

std::set<std::string> how;
const char* raised_at = nullptr;
volatile long distance = 0;
volatile int handled = 0;
sigjmp_buf way_out;

void handle(int signal) {
  distance = raised_at - static_cast<const char*>(__builtin_frame_address(0));
  std::memset(alloca(frame_size), 1, frame_size);
  handled = handled + 1;
  if (signal != SIGUSR2 && how.contains("nested")) raise(SIGUSR2);
  if (signal != SIGUSR2 && how.contains("jump")) siglongjmp(way_out, 1);
}

void raise_and_tell(int signal) {
  static std::array<char, 65536> small;
  const stack_t alternate{.ss_sp = small.data(), .ss_size = small.size()};
  if (how.contains("alternate")) sigaltstack(&alternate, nullptr);
  raised_at = static_cast<const char*>(__builtin_frame_address(0));
  for (volatile int left = how.contains("jump") ? 100 : 1; left > 0;) {
    left = left - 1;
    if (sigsetjmp(way_out, 1) == 0) raise(signal);
  }
  const bool is_own = distance > 0 && std::cmp_less(+distance, 2 * frame_size);
  std::printf("handled %d on %s stack\n", handled, is_own ? "its own" : "another");
}

}  // namespace

int main(int count, char** arguments) {
  const int signal = std::stoi(arguments[1]);
  how.insert(&arguments[2], &arguments[count]);
  struct sigaction action{};
  action.sa_handler = handle;
  action.sa_flags = how.contains("onstack") ? SA_ONSTACK : 0;
  sigaction(signal, &action, nullptr);
  sigaction(SIGUSR2, &action, nullptr);
  if (how.contains("thread")) {
    std::thread(raise_and_tell, signal).join();
  } else {
    raise_and_tell(signal);
  }
  struct sigaction seen{};
  sigaction(signal, nullptr, &seen);
  std::printf("%d %d %d\n", static_cast<int>(seen.sa_handler == handle),
              seen.sa_flags & (SA_ONSTACK | SA_SIGINFO),
              static_cast<int>(std::signal(signal, SIG_DFL) == handle));
}
