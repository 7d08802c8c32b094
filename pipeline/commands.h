// What the commands do once their options are parsed. Each returns its exit code, or throws with a
// message for the user.
#pragma once

#include <sys/types.h>

#include "pipeline/report_options.h"

namespace cutriage::confirm {
struct Request;
}

namespace cutriage::pipeline {

struct TriageRequest {
  std::vector<std::string> paths;
  ReportOptions report;
  std::vector<Output> more_outputs;
  std::string known_file;
  bool update_known = false;
  unsigned threads = 0;  // 0 for one a core
};

int triage(const TriageRequest& request);
int confirm_cause(const confirm::Request& request, const ReportOptions& options);
int compare_runs(const std::string& path_a, const std::string& path_b,
                 const ReportOptions& options);
int dump(pid_t pid, bool may_stop, const ReportOptions& options);

int list_rules(const ReportOptions& options);
int check_rules(const ReportOptions& options);
int show_rules(const std::string& id, const ReportOptions& options);

// Without `paths`, in the usual run folders.
int clean(const std::vector<std::string>& paths, double older_than_seconds, bool is_dry);

// Of a process that crashed with no supervisor. `path` is its recording, or "-" for stdin.
int report_crash(const std::string& path, const ReportOptions& options);

}  // namespace cutriage::pipeline
