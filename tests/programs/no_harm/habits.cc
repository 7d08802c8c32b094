// habits SCENARIO [ARGUMENT...] does what real jobs do and a watcher could spoil. It must print the
// same, and end in the same way, whether it is watched or not.

#include "habits.h"

int main(int /*count*/, char** arguments) {
  words = arguments;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  Scenarios all = process_habits();
  all.merge(thread_habits());
  run_scenario(all, arguments[1]);
  std::puts("got through");
}
