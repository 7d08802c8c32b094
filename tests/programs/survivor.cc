// survivor SCENARIO does something that a watcher could spoil or mistake for a crash, and prints
// what it sees. It must print the same, and exit with 0, whether it is watched or not.

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <fstream>
#include <iterator>
#include <thread>

#include "scenarios.h"

namespace {

char* page = nullptr;
sigjmp_buf way_back;

void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  sigaction(signal, &action, nullptr);
}

void fault_on_purpose() {
  page = static_cast<char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  handle(SIGSEGV, [](int /*signal*/) { mprotect(page, 1, PROT_READ | PROT_WRITE); });
  for (int round = 0; round < 1000; ++round) {
    mprotect(page, 1, PROT_NONE);
    errno = EDOM;
    *static_cast<volatile char*>(page) = 1;
    if (errno != EDOM) std::abort();
  }
  std::puts("survived 1000 faults");
}

// As OpenSSL probes for instructions.
void jump_out_of_handler() {
  handle(SIGILL, [](int /*signal*/) { siglongjmp(way_back, 1); });
  if (sigsetjmp(way_back, 1) == 0) std::raise(SIGILL);
  handle(SIGILL, SIG_DFL);
  std::puts("jumped out");
  std::exit(0);
}

void handle_raised_abort() {
  handle(SIGABRT, [](int /*signal*/) {});
  std::raise(SIGABRT);
  handle(SIGBUS, SIG_IGN);
  std::raise(SIGBUS);
  std::puts("went on");
}

void print_signal_state() {
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    const bool was_default = std::signal(signal, SIG_IGN) == SIG_DFL;
    std::printf("%d: %d %#x %d\n", signal, static_cast<int>(action.sa_handler == SIG_DFL),
                action.sa_flags, static_cast<int>(was_default));
  }
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  std::printf("alternate stack: %d\n", stack.ss_flags);
}

// As Python's subprocess does.
void reset_handler_in_vfork_child() {
  handle(SIGFPE, [](int /*signal*/) {});
  if (vfork() == 0) {
    handle(SIGFPE, SIG_DFL);
    _exit(0);
  }
  wait(nullptr);
  std::raise(SIGFPE);
  std::puts("the parent kept its handler");
}

long count_mappings() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

void run_short_threads() {
  std::thread([] {}).join();
  const long before = count_mappings();
  for (int round = 0; round < 500; ++round) {
    pthread_t thread{};
    void* result = nullptr;
    pthread_create(&thread, nullptr, [](void* value) -> void* { pthread_exit(value); }, &round);
    pthread_join(thread, &result);
    if (result != &round) std::abort();
  }
  std::printf("mappings leaked: %s\n", count_mappings() - before < 50 ? "no" : "yes");
}

void keep_errno() {
  errno = EDOM;
  std::free(std::malloc(100));
  std::printf("%d\n", errno);
  void* volatile refused = std::malloc(std::size_t{1} << 60U);
  std::printf("%d %d\n", static_cast<int>(refused == nullptr), errno);
  std::free(refused);
}

void wait_for_all_children() {
  std::printf("%d\n", static_cast<int>(wait(nullptr) < 0 && errno == ECHILD));
}

}  // namespace

int main(int /*count*/, char** arguments) {
  run_scenario({{"fault_on_purpose", fault_on_purpose},
                {"jump_out_of_handler", jump_out_of_handler},
                {"handle_raised_abort", handle_raised_abort},
                {"print_signal_state", print_signal_state},
                {"reset_handler_in_vfork_child", reset_handler_in_vfork_child},
                {"run_short_threads", run_short_threads},
                {"keep_errno", keep_errno},
                {"wait_for_all_children", wait_for_all_children}},
               arguments[1]);
}
