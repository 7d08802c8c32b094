// crasher CRASH [HANDLER [PLACE]] installs a handler, and then crashes in the given way and place.

#include <sys/wait.h>
#include <unistd.h>

#include <thread>
#include <vector>

#include "scenarios.h"

namespace {

int crash_in_child(const std::string& crash) {
  const pid_t child = fork();
  if (child == 0) {
    run_scenario(crashes(), crash);
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

int main(int count, char** arguments) {
  std::vector<std::string> words(arguments + 1, arguments + count);
  words.resize(3);
  const std::string& crash = words[0];
  const std::string& place = words[2];
  run_scenario(handlers(), words[1].empty() ? "none" : words[1]);
  if (place == "child") return crash_in_child(crash);
  if (place == "thread") {
    std::thread([&] { run_scenario(crashes(), crash); }).join();
  } else {
    run_scenario(crashes(), crash);
  }
}
