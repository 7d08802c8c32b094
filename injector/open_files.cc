#include "injector/open_files.h"

#include <sys/resource.h>

#include <atomic>
#include <cstring>
#include <span>

#include "injector/bulk.h"
#include "injector/hook.h"
#include "injector/process_file.h"
#include "injector/settings.h"
#include "injector/stack_room.h"
#include "injector/system_calls.h"
#include "lib/recording/format/descriptor_census.h"
#include "lib/recording/format/job_files.h"

namespace cutriage::injector {
namespace {

CUTRIAGE_NEXT(strerror);

// A server may live at its limit, and meet the error thousands of times a second.
constexpr std::uint64_t rest_between_reports = 10 * second;
constinit std::atomic<std::uint64_t> next_report = 0;

CUTRIAGE_BULK constinit recording::DescriptorCensus census{};
CUTRIAGE_BULK constinit FixedText<recording::longest_census_text + 1> census_text;
CUTRIAGE_BULK constinit Path census_link;

// False if the process is not near its limit.
bool link_census() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
      !recording::take_census("/proc/self/fd/", limit.rlim_cur, census)) {
    return false;
  }
  census_text.clear() << getpid() << " " << census.limit << " " << census.open << " "
                      << census.stride;
  for (const auto& group : std::span(census.groups).first<recording::most_groups_kept>()) {
    if (group.count != 0) census_text << "\n" << group.count << " " << recording::name_of(group);
  }
  census_link.clear() << settings.job_folder.view() << "/" << recording::census_link_name;
  // Fails while another process's link awaits the monitor, so a job has at most one.
  syscall(SYS_symlinkat, census_text.c_str(), AT_FDCWD, census_link.c_str());
  return true;
}

}  // namespace

void resolve_error_texts() { next_strerror.resolve(); }

void report_open_files() {
  if (!settings.crash || settings.job_folder.empty() || !owns_process_state()) return;
  const ErrnoKeeper errno_keeper;
  const std::uint64_t time = now();
  std::uint64_t due = next_report;
  // This also keeps other threads from the buffers.
  if (time < due || !next_report.compare_exchange_strong(due, time + rest_between_reports)) return;
  with_stack_room([] {
    if (!link_census()) next_report = 0;
  });
}

// Python and C++ ask for this text as they raise the error, before unwinding closes the files. No
// call that opens a file needs a hook.
CUTRIAGE_EXPORT char* strerror(int error) noexcept {
  if (error == EMFILE) report_open_files();
  return next_strerror(error);
}

}  // namespace cutriage::injector
