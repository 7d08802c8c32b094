// Finds and tidies the recordings that earlier Jupyter kernels have left in their run folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "lib/recording/store/notebook.h"
#include "pipeline/report_options.h"

namespace cutriage::jupyter {

struct DeadKernel {
  enum class Relation : std::uint8_t { same_notebook, unknown, other_notebook };
  std::filesystem::path folder;
  recording::Notebook notebook;
  Relation relation = Relation::unknown;
  std::uint64_t died_ns = 0;
  bool is_cut_off = false;    // cutriage was killed together with it
  bool is_restarted = false;  // the asking kernel is its restart, and not just of its name
};

// The latest first.
std::vector<DeadKernel> dead_kernels(const recording::Notebook& own);

// Keeps the folder, and marks it as judged, if it has a file that is not ours. Throws.
void remove_recording(const std::filesystem::path& folder);

// A forced restart kills cutriage too, and leaves a folder that shows no failure. This removes
// such folders, except one whose interrupted cell the kernel `own` has yet to report.
void tidy_after_kernels(const recording::Notebook& own, const pipeline::ReportOptions& options);

}  // namespace cutriage::jupyter
