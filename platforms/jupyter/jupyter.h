// Watched Jupyter kernels. In this folder "kernel" always means a Jupyter kernel.
#pragma once

#include "pipeline/report_options.h"

namespace cutriage::jupyter {

// What is left empty is chosen after the current Python environment.
struct Kernelspec {
  std::string python;
  std::string name;
  std::string display_name;
};

// Both replace this process with the Python that edits the kernelspec.
[[noreturn]] void install_kernel(const Kernelspec& spec);
[[noreturn]] void remove_kernel(const Kernelspec& spec);

// Like cutriage run, but the ways in which Jupyter itself ends a kernel are no failures.
[[noreturn]] void run_kernel(const std::vector<std::string>& command);

// Prints what the kernel that records in `folder` is to show in a cell. `question` is "error" (the
// last cell error, given on stdin), "news" (a death not shown yet), "death" (the latest) or "tidy".
int answer_kernel(const std::string& question, const std::filesystem::path& folder,
                  const pipeline::ReportOptions& options);

}  // namespace cutriage::jupyter
