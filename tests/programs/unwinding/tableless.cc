#include "tableless.h"

#include <alloca.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace {

volatile int small = 100;
void* volatile kept = nullptr;

}  // namespace

extern "C" {

[[gnu::noinline]] void library_middle(Action action, volatile int* target) {
  kept = alloca(small);
  action(target);
  kept = nullptr;
}

void library_entry(Action action, volatile int* target) { library_middle(action, target); }

void write_in_leaf(volatile int* target) { *target = 1; }

void write_in_leaf_with_frame(volatile int* target) {
  std::array<volatile int, 1024> locals;
  locals[small] = 1;
  *target = locals[small];
  locals[small] = 2;
}

void write_before_call(volatile int* target) {
  *target = 1;
  small = getpid() % 100;
}

void write_after_call(volatile int* target) {
  *target = getpid();
  small = getpid() % 100;
}

void write_in_loop(volatile int* target) {
  for (int pid = getpid(); small != 0;) *target = pid;
}

void spin_in_leaf(volatile int* flag) {
  *flag = 1;
  while (*flag != 0) {
  }
}

void ask_too_much(volatile int* /*target*/) {
  kept = std::malloc(std::size_t{1} << 60U);
  std::exit(1);
}
}
