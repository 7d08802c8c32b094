// The Python files that trace a NaN to its operation, set up for one run, and what they found.
#pragma once

#include <filesystem>

#include "analyzer/edit/change.h"
#include "confirm/run/run.h"
#include "lib/os/temporary.h"

namespace cutriage::confirm {

class NanProbe {
 public:
  // Writes the probe below `parent`, which all of the job's machines should see.
  explicit NanProbe(const std::filesystem::path& parent);

  // Puts the probe first on PYTHONPATH, also where the command assigns that.
  void load_into(analyzer::Invocation& invocation) const;

  // Of several processes' findings, takes the earliest.
  void read_into(Run& run) const;

 private:
  os::TemporaryFolder folder_;
};

}  // namespace cutriage::confirm
