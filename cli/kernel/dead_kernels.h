// What earlier kernels have left in their run folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "analyzer/model/report.h"
#include "cli/commands.h"
#include "lib/recording/store/notebook.h"

namespace cutriage::cli {

struct DeadKernel {
  enum class Kinship : std::uint8_t { same_notebook, unknown, other_notebook };
  std::filesystem::path folder;
  recording::Notebook notebook;
  Kinship kinship = Kinship::unknown;
  std::uint64_t died_ns = 0;
  bool is_cut_off = false;    // cutriage was killed with it
  bool is_restarted = false;  // as this kernel; a name alone may have gone to another notebook
};

// The latest first.
std::vector<DeadKernel> dead_kernels(const recording::Notebook& own);

// For a kernel that was killed along with cutriage. A forced restart does that at any moment, also
// just after an error that the cell got past.
bool explains_cut_off(const analyzer::Report& report, const recording::Notebook& notebook);

// Unless somebody has put a file of their own there. Throws.
void remove_recording(const std::filesystem::path& folder);

// A forced restart kills cutriage too, and leaves a folder that shows no failure. This removes
// such folders, but for one that `own` is yet to tell of.
void tidy_after_kernels(const recording::Notebook& own, const Options& options);

}  // namespace cutriage::cli
