// The input is one file given to `cutriage analyze`: a log, a notebook or an archive.

#include "harness.h"

void cutriage::fuzz::try_input(std::string_view input) {
  const std::filesystem::path log = empty_folder() / "job.log";
  write_file(log, input);
  analyze(log);
}
