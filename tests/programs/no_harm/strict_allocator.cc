// A preload that serves the job's allocations, and exits with 97 if it is called on a thread that
// is handling a fatal signal. It learns of those by wrapping the handlers that get installed, so it
// sees the injector's from its first instruction, wherever it stands in LD_PRELOAD.

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <string_view>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* block, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void __libc_free(void* block);
int __sigaction(int signal, const struct sigaction* action, struct sigaction* previous);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace {

[[gnu::tls_model("initial-exec")]] thread_local bool in_handler = false;
std::array<void (*)(int, siginfo_t*, void*), NSIG> handlers{};

void say(std::string_view text) { syscall(SYS_write, STDOUT_FILENO, text.data(), text.size()); }

void check() {
  if (!in_handler) return;
  say("the crash path allocates\n");
  syscall(SYS_exit_group, 97);
}

void run_handler(int signal, siginfo_t* info, void* context) {
  in_handler = true;
  handlers[signal](signal, info, context);
  say("the handler has returned\n");
}

// After the injector's constructor, which every library calls before its own.
[[gnu::constructor]] void wrap_handlers() {
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
    struct sigaction action{};
    __sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_DFL) continue;
    handlers[signal] = action.sa_sigaction;
    action.sa_sigaction = run_handler;
    __sigaction(signal, &action, nullptr);
  }
}

}  // namespace

extern "C" void* malloc(std::size_t size) noexcept {
  check();
  return __libc_malloc(size);
}

extern "C" void* calloc(std::size_t count, std::size_t size) noexcept {
  check();
  return __libc_calloc(count, size);
}

extern "C" void* realloc(void* block, std::size_t size) noexcept {
  check();
  return __libc_realloc(block, size);
}

extern "C" void* memalign(std::size_t alignment, std::size_t size) noexcept {
  check();
  return __libc_memalign(alignment, size);
}

extern "C" void free(void* block) noexcept {
  check();
  __libc_free(block);
}
