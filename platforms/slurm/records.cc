#include "platforms/slurm/records.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "lib/os/child_process.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"
#include "lib/text/strings.h"
#include "supervisor/launch/launch.h"

namespace cutriage::slurm {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_answer = 20s;

struct Answer {
  std::string text;
  std::string problem;  // empty if it worked
};

Answer ask(const std::vector<std::string>& command) {
  auto output = os::make_pipe();
  auto errors = os::make_pipe();
  const pid_t child = os::fork_child({output.second.get(), errors.second.get()}, [&] {
    dup2(output.second.get(), STDOUT_FILENO);
    dup2(errors.second.get(), STDERR_FILENO);
    unsetenv("SLURM_TIME_FORMAT");
    supervisor::become(command);
  });
  output.second.reset();
  errors.second.reset();
  std::string text = os::receive_text(output.first.get(), longest_answer);
  const std::optional<int> status = os::wait_or_kill(child, 1s);
  if (status == 0) return {.text = std::move(text)};
  if (!status) return {.problem = command.front() + " did not answer in time"};
  std::string complaint = os::receive_text(errors.first.get(), 1s);
  complaint.resize(std::min(complaint.find('\n'), complaint.size()));
  if (constexpr std::string_view own = "cutriage: "; complaint.starts_with(own))
    complaint.erase(0, own.size());
  return {.problem = complaint.empty() ? command.front() + " failed" : complaint};
}

// Splits at bars into at most `most` cells. The last takes the rest, since a path may hold a bar.
std::vector<std::string> cells_of(std::string_view line, std::size_t most) {
  std::vector<std::string> cells;
  for (std::size_t bar = 0; cells.size() + 1 < most && (bar = line.find('|')) != line.npos;) {
    cells.emplace_back(line.substr(0, bar));
    line.remove_prefix(bar + 1);
  }
  cells.emplace_back(line);
  return cells;
}

std::vector<SlurmRow> rows_of(const std::string& table) {
  const std::vector<std::string_view> lines = split(table, '\n');
  if (lines.empty()) return {};
  const std::vector<std::string> columns = cells_of(lines[0], lines[0].size());
  std::vector<SlurmRow> rows;
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const std::vector<std::string> cells = cells_of(line, columns.size());
    if (cells.size() != columns.size()) continue;
    SlurmRow& row = rows.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (!cells[i].empty()) row[columns[i]] = cells[i];
    }
  }
  return rows;
}

Answer ask_sacct(const std::string& id, const std::string& columns) {
  return ask({"sacct", "--jobs=" + id, "--parsable2", "--format=" + columns});
}

// Reads scontrol's KEY=VALUE pairs. A value that may hold a space is the last on its line.
void add_pairs(std::string_view line, SlurmRow& row) {
  for (std::size_t equals = 0; (equals = line.find('=')) != line.npos;) {
    std::string_view key = line.substr(0, equals);
    key.remove_prefix(key.rfind(' ') + 1);
    line.remove_prefix(equals + 1);
    const bool is_last =
        is_one_of(key, {"JobName", "Command", "WorkDir", "StdOut", "StdErr", "Comment"});
    const std::string_view value = is_last ? line : line.substr(0, line.find(' '));
    if (!value.empty() && value != "(null)") row.emplace(key, value);
    line.remove_prefix(value.size());
  }
}

SlurmRow as_in_sacct(const SlurmRow& shown) {
  const auto get = [&](const char* key) { return cell_of(shown, key); };
  SlurmRow row{
      {"JobID", shown.contains("ArrayTaskId") ? get("ArrayJobId") + "_" + get("ArrayTaskId")
                : shown.contains("HetJobId")  ? get("HetJobId") + "+" + get("HetJobOffset")
                                              : get("JobId")},
      {"JobIDRaw", get("JobId")},
      {"User", get("UserId").substr(0, get("UserId").find('('))},
      {"State", get("JobState")},
      {"Start", get("StartTime")},
      {"End", get("EndTime")},
      {"Elapsed", get("RunTime")},
      {"Timelimit", get("TimeLimit")},
      {"ReqMem", shown.contains("MinMemoryNode") ? get("MinMemoryNode") + "n" : ""}};
  for (const char* same :
       {"JobName", "ExitCode", "Restarts", "Command", "WorkDir", "StdOut", "StdErr"})
    row[same] = get(same);
  std::erase_if(row, [](const auto& cell) { return cell.second.empty(); });
  return row;
}

std::vector<SlurmRow> rows_of_scontrol(const std::string& text) {
  std::vector<SlurmRow> rows;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("JobId=")) rows.emplace_back();
    if (!rows.empty()) add_pairs(line, rows.back());
  }
  std::ranges::transform(rows, rows.begin(), as_in_sacct);
  return rows;
}

// sacct lags behind scontrol, but only sacct knows who cancelled a job.
void merge(SlurmRow shown, SlurmRecord& record) {
  const std::string state = cell_of(record.job, "State");
  const bool is_same_run = cell_of(record.job, "Start") == cell_of(shown, "Start");
  if (!is_same_run) record.steps.clear();
  if (is_same_run && (state.starts_with(shown["State"]) || shown["State"] == "COMPLETING")) {
    shown["State"] = state;
  } else {
    record.source = "scontrol";
  }
  shown.merge(record.job);
  record.job = std::move(shown);
}

}  // namespace

std::vector<SlurmRecord> parse_records(const std::string& sacct, const std::string& scontrol) {
  std::vector<SlurmRecord> records;
  std::map<std::string, std::size_t> places;
  const auto record_of = [&](const std::string& job) -> SlurmRecord& {
    const auto [place, is_new] = places.try_emplace(job, records.size());
    if (is_new) records.push_back({.source = "sacct"});
    return records[place->second];
  };
  for (SlurmRow& row : rows_of(sacct)) {
    const std::string name = cell_of(row, "JobID");
    const std::string job = name.substr(0, name.find('.'));
    if (name != job) {
      record_of(job).steps.push_back(std::move(row));
    } else {
      record_of(job) = {.source = "sacct", .job = std::move(row)};
    }
  }
  for (const SlurmRow& row : rows_of_scontrol(scontrol))
    merge(row, record_of(cell_of(row, "JobID")));
  // Tasks that have not started are one record, such as 800_[3-9].
  std::erase_if(records, [](const SlurmRecord& each) {
    const std::string name = cell_of(each.job, "JobID");
    return name.empty() || name.find_first_not_of("0123456789_+") != std::string::npos;
  });
  return records;
}

Records ask_slurm(const std::string& id) {
  const Answer accounts = ask_sacct(id,
                                    "JobID,JobIDRaw,User,State,ExitCode,Start,End,Elapsed,"
                                    "Timelimit,NNodes,ReqMem,MaxRSS,WorkDir");
  return {parse_records(accounts.text, ask({"scontrol", "show", "job", id}).text),
          accounts.problem};
}

void ask_for_details(SlurmRecord& record) {
  if (record.source != "sacct" || record.job.contains("StdOut")) return;
  const std::string id = cell_of(record.job, "JobID");
  for (const std::string column : {"JobName", "SubmitLine", "StdOut", "StdErr"}) {
    for (SlurmRow& row : rows_of(ask_sacct(id, "JobID," + column).text)) {
      if (cell_of(row, "JobID") == id) record.job.merge(row);
    }
  }
}

}  // namespace cutriage::slurm
