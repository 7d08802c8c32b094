// What a job's command says about whose exit code the job has.
#pragma once

#include <string>
#include <vector>

namespace cutriage::analyzer {

// All are false or empty where the command does not show it.
struct JobScript {
  bool is_only_a_runner = false;  // pytest or CTest itself, so there is no later step
  // The last command of a shell's script, if it runs no tests, and gives the exit code even after
  // failed tests.
  std::string command_after_tests;
};

JobScript script_of(const std::vector<std::string>& command);

}  // namespace cutriage::analyzer
