// odd_stacks SCENARIO [PLUGIN...] is refused memory on a stack that is hard to walk, and exits
// with 1.

#include <alloca.h>
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <thread>

#include "../scenarios.h"

namespace {

volatile std::size_t too_much = std::size_t{1} << 60U;
volatile std::size_t little = 100;
void* volatile kept = nullptr;
char** plugins = nullptr;

void lock_loader_for_ever() {
  static std::atomic<bool> locked = false;
  std::thread([] {
    dl_iterate_phdr(
        [](dl_phdr_info* /*module*/, std::size_t /*size*/, void* /*data*/) {
          locked = true;
          return pause();
        },
        nullptr);
  }).detach();
  while (!locked) usleep(1000);
}

}  // namespace

extern "C" {

[[gnu::noinline]] void ask() { kept = std::malloc(too_much); }

// On x86-64 the tables for this need DWARF expressions.
[[gnu::noinline]] void realigned() {
  alignas(256) std::array<char, 256> aligned{};
  kept = aligned.data();
  kept = alloca(little);
  ask();
  kept = nullptr;
}

// The saved frame pointer, or the back chain, leads to a page that cannot be read.
[[gnu::noinline]] void ask_with_broken_chain(void* forbidden) {
  auto* link = static_cast<void* volatile*>(__builtin_frame_address(0));
  void* saved = *link;
  *link = forbidden;
  ask();
  *link = saved;
}

[[gnu::noinline]] void on_coroutine() {
  kept = alloca(little);
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  ask_with_broken_chain(reinterpret_cast<void*>((frame / page * page) + page));
}

// The coroutine's stack ends at the page that cannot be read.
[[gnu::noinline]] void broken_chain() {
  constexpr std::size_t size = std::size_t{1} << 20U;
  auto* memory = static_cast<char*>(
      mmap(nullptr, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(memory + size, size, PROT_NONE);
  ucontext_t here{};
  ucontext_t there{};
  getcontext(&there);
  there.uc_stack = {.ss_sp = memory, .ss_size = size};
  there.uc_link = &here;
  makecontext(&there, on_coroutine, 0);
  swapcontext(&here, &there);
}

// Return addresses are garbage, as they are at the end of some coroutines' stacks.
[[gnu::noinline]] void ask_with_bad_return_address() {
  const auto real = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
  auto* word = static_cast<volatile std::uintptr_t*>(__builtin_frame_address(0));
  for (int count = 0; count < 32; ++count) {
    if (word[count] == real) word[count] = 0x1230;
  }
  ask();
  std::exit(1);
}

[[gnu::noinline]] void loader_locked() {
  lock_loader_for_ever();
  ask();
  _exit(1);
}

// The child inherits the lock, and not the thread that holds it.
[[gnu::noinline]] void loader_locked_at_fork() {
  lock_loader_for_ever();
  if (fork() == 0) {
    ask();
  } else {
    wait(nullptr);
  }
  _exit(1);
}

// Each plugin takes the addresses of the one before it.
[[gnu::noinline]] void replaced_plugin() {
  for (char** path = plugins; *path != nullptr; ++path) {
    void* plugin = dlopen(*path, RTLD_NOW);
    reinterpret_cast<void (*)(void (*)())>(dlsym(plugin, "call_back"))(ask);
    dlclose(plugin);
  }
}

[[gnu::noinline]] void unloading() {
  std::atomic<bool> done = false;
  std::thread loader([&] {
    for (int round = 0; round < 300; ++round) {
      void* first = dlopen(plugins[0], RTLD_NOW);
      void* second = dlopen(plugins[1], RTLD_NOW);
      dlclose(first);
      dlclose(second);
    }
    done = true;
  });
  while (!done) ask();
  loader.join();
}
}

int main(int /*count*/, char** arguments) {
  plugins = arguments + 2;
  run_scenario({{"realigned", realigned},
                {"broken_chain", broken_chain},
                {"bad_return_address", ask_with_bad_return_address},
                {"loader_locked", loader_locked},
                {"loader_locked_at_fork", loader_locked_at_fork},
                {"replaced_plugin", replaced_plugin},
                {"unloading", unloading}},
               arguments[1]);
  return 1;
}
