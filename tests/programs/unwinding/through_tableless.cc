// through_tableless ACTION has a library without unwind tables fail, while another thread spins in
// it. The action may also be one of the program's own, which the library then calls back.

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

#include "tableless.h"

extern "C" {

[[gnu::noinline]] void write_in_callback(volatile int* target) { *target = 1; }

[[gnu::noinline]] void ask_in_callback(volatile int* target) { ask_too_much(target); }

[[gnu::noinline]] void ask_in_handler(int /*signal*/) { ask_too_much(nullptr); }

[[gnu::noinline]] void program_inner(Action action, volatile int* target) {
  library_entry(action, target);
}

[[gnu::noinline]] void program_outer(Action action, volatile int* target) {
  program_inner(action, target);
}
}

int main(int /*count*/, char** arguments) {
  static volatile int spinning = 0;
  std::thread(program_outer, spin_in_leaf, &spinning).detach();
  while (spinning == 0) usleep(1000);

  std::signal(SIGUSR1, ask_in_handler);
  const std::map<std::string, Action> actions{
      {"write_in_leaf", write_in_leaf},
      {"write_in_leaf_with_frame", write_in_leaf_with_frame},
      {"write_before_call", write_before_call},
      {"write_after_call", write_after_call},
      {"write_in_loop", write_in_loop},
      {"write_in_callback", write_in_callback},
      {"ask_too_much", ask_too_much},
      {"ask_in_callback", ask_in_callback},
      {"ask_in_handler", [](volatile int* /*target*/) { std::raise(SIGUSR1); }},
      {"null", nullptr}};
  program_outer(actions.at(arguments[1]), nullptr);
}
