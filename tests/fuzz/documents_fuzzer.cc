// The input is a structured file that users bring: a JUnit report or a dump of PyTorch's Flight
// Recorder, which `cutriage analyze` tells by their content, or a list of known failures.

#include <stdexcept>

#include "analyzer/triage/known_file.h"
#include "harness.h"

void cutriage::fuzz::try_input(std::string_view input) {
  const std::filesystem::path file = empty_folder() / "trace_rank_1";
  write_file(file, input);
  analyze(file);
  try {
    analyzer::read_known_file(file);
  } catch (const std::exception& refusal) {
    require_named(file, refusal.what());
  }
}
