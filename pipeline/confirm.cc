#include "confirm/confirm.h"
#include "pipeline/commands.h"

#include "lib/os/files.h"
#include "pipeline/analysis.h"
#include "pipeline/output.h"
#include "supervisor/output/output_capture.h"
#include "supervisor/spool/job_folder.h"

namespace cutriage::pipeline {
namespace {

// Fails now, rather than after hours of runs.
void require_writable(const Output& output) {
  if (!output.has_file()) return;
  const std::filesystem::path file = std::filesystem::absolute(output.file);
  const std::filesystem::path nearest = exists(file) ? file : file.parent_path();
  if (is_directory(file)) errno = EISDIR;
  if (is_directory(file) || access(nearest.c_str(), W_OK) != 0)
    os::throw_errno("write " + output.file);
}

}  // namespace

int confirm_cause(const confirm::Request& request, const ReportOptions& options) {
  supervisor::reserve_closed_standard_descriptors();
  // The report may go into the folder of the runs.
  const std::optional<std::filesystem::path>& folder = request.job.run_folder;
  if (std::error_code shown_later;
      folder && !request.dry_run && create_directories(*folder, shown_later))
    supervisor::hide_from_git(*folder);
  require_writable(options.output);
  write_report(confirm::confirm(request, load_rules(options)), options.output);
  return 0;
}

}  // namespace cutriage::pipeline
