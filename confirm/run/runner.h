// Makes one run, and stops it as soon as it has shown what it can.
#pragma once

#include <filesystem>
#include <optional>

#include "confirm/run/commentary.h"
#include "confirm/run/examiner.h"
#include "confirm/run/horizon.h"
#include "confirm/run/kept_job.h"

namespace cutriage::confirm {

struct Runner {
  analyzer::Invocation invocation;
  supervisor::Job job;  // but for its command and its folders
  std::optional<double> timeout;
  Examiner* examiner = nullptr;
  const Interruptions* interruptions = nullptr;

  // `arm` is none for the baseline. None if it was interrupted. Throws if the baseline cannot
  // start.
  std::optional<Run> run(const Arm* arm, const std::filesystem::path& folder,
                         const Horizon& horizon, RunStatus& status) const;
};

}  // namespace cutriage::confirm
