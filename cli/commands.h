// The subcommands. Each returns its exit status, or throws with a message for the user.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace cutriage::cli {

struct Output {
  std::string format = "text";
  std::string file;  // empty for stdout
  bool anonymize = false;
};

struct TriageFlags {
  std::string known;
  bool update_known = false;
  std::vector<std::string> also;  // FORM=FILE
  unsigned threads = 0;
};

struct Options {
  std::vector<std::filesystem::path> rule_folders;
  Output output;
  std::optional<std::filesystem::path> run_folder;
  std::optional<std::filesystem::path> spool;
  std::string trace = "auto";
  bool cupti = false;
  bool gpu_core = false;
  std::string hang_timeout;
  std::string hang_action;
  std::string summary_file;
  std::optional<int> retry_exit_code;
  std::string group;
  std::optional<std::string> slurm_job;
  std::vector<std::string> command;
  std::vector<std::string> paths;
  std::vector<std::string> facts;
  std::string max_unpacked;
  TriageFlags triage;
  std::string id;
  std::vector<std::string> tries;
  std::optional<int> max_runs;
  std::optional<std::string> timeout;
  bool dry_run = false;
  bool may_stop = false;
  // For stacks that have no names yet. There is no such option: a report sets it when it is in a
  // hurry.
  std::chrono::steady_clock::time_point naming_deadline =
      std::chrono::steady_clock::time_point::max();
  std::string older_than;
  std::string python;
  std::string display_name;
};

int run(const Options& options);
int analyze(const Options& options);
int compare(const Options& options);
int triage(const Options& options);
int should_retry(const Options& options);
int confirm(const Options& options);
int dump(const Options& options);
int preload_path(const Options& options);
int list_rules(const Options& options);
int show_rules(const Options& options);
int check_rules(const Options& options);
int clean(const Options& options);
int doctor(const Options& options);
int install_kernel(const Options& options);
int remove_kernel(const Options& options);

// What the Python of an installed kernel starts.
int run_kernel(const Options& options);
int report_kernel(const Options& options);

// What the injector starts at a crash, under a bare preload.
int report_crash(const Options& options);

}  // namespace cutriage::cli
