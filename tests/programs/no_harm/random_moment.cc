// random_moment crash|kill FIRST_SEED COUNT PLUGIN runs one busy child for each seed, and ends it
// at a moment that the seed chooses. It prints each child's pid, the signal chosen and how it
// ended.

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <ctime>
#include <random>
#include <stdexcept>
#include <string_view>

#include "habits.h"

namespace {

int* volatile nowhere = nullptr;

void take_a_step(std::mt19937& random) {
  switch (random() % 9) {
    case 0:
      return allocate_much();
    case 1:
      return std::free(std::malloc(std::size_t{1} << 60U));
    case 2:
      dlclose(dlopen(words[4], RTLD_NOW));
      return;
    case 3:
      return std::thread(use_gpu).join();
    case 4:
      std::signal(SIGFPE, SIG_DFL);
      return;
    case 5:
      try {
        throw std::runtime_error("caught at once");
      } catch (const std::runtime_error&) {
        return;
      }
    case 6:
      return use_gpu();
    default:
      return std::free(std::realloc(std::malloc(100), 1 + (random() % (1U << 21U))));
  }
}

[[noreturn]] void work(unsigned seed) {
  for (std::mt19937 random(seed);;) take_a_step(random);
}

// A timer interrupts the thread at any instruction. SIGALRM stands for a real fault there.
void set_timer(int signal, long microseconds) {
  std::signal(SIGALRM, [](int /*signal*/) { *nowhere = 1; });
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal;
  event._sigev_un._tid = gettid();
  timer_t timer{};
  const itimerspec when{.it_value = {.tv_nsec = 1 + (microseconds * 1000)}};
  REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  timer_settime(timer, 0, &when, nullptr);
}

[[noreturn]] void live_and_die(std::mt19937& random, int signal) {
  // A process that is killed before its first call has rightly no recording.
  if (signal == SIGKILL) use_gpu();
  for (auto threads = random() % 3; threads > 0; --threads) std::thread(work, random()).detach();
  set_timer(signal, static_cast<long>(random() % (std::uint64_t{16} << (random() % 11))));
  work(random());
}

}  // namespace

int main(int /*count*/, char** arguments) {
  words = arguments;
  constexpr std::array fatal{SIGALRM, SIGALRM, SIGSEGV, SIGABRT, SIGBUS, SIGILL};
  const int first = std::stoi(words[2]);
  for (int seed = first; seed < first + std::stoi(words[3]); ++seed) {
    std::mt19937 random(seed);
    const int signal =
        std::string_view(words[1]) == "kill" ? SIGKILL : fatal[random() % fatal.size()];
    const pid_t child = fork();
    if (child == 0) live_and_die(random, signal);
    const int status = status_of(child);
    std::printf("%d %d %d %d\n", seed, child, signal == SIGALRM ? SIGSEGV : signal, status);
    std::fflush(stdout);
  }
}
