// Every file, mark and subfolder that a job's folder may hold. `cutriage clean` removes a folder
// only if all in it is declared here, and archives are unpacked by the same table.
//
// A folder is made when its job starts, and run.json is written then and again at the end. The
// folder of a healthy job with no --out is then removed. Others stay until `cutriage clean` removes
// them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace cutriage::recording {

// Where a job has several parts, the state that comes first here is the job's.
enum class JobState : std::uint8_t {
  running,
  perhaps_running,  // on another machine or in another container, so it cannot be checked
  cut_off,          // its supervisor was killed
  ended_bare,       // under a bare preload, which records no outcome
  ended
};

inline constexpr std::string_view summary_name = "run.json";
inline constexpr std::string_view hang_file_name = "hang.json";
inline constexpr std::string_view stop_file_name = "stop.json";
inline constexpr std::string_view output_times_name = "output-times.json";
inline constexpr std::string_view gpu_samples_name = "gpus.json";
inline constexpr std::string_view software_name = "software.json";
inline constexpr std::string_view source_lines_name = "sources.json";
inline constexpr std::string_view memory_file_name = "host.mem";
inline constexpr std::string_view open_files_name = "open-files.json";
// A symbolic link, until the monitor has read it: see descriptor_census.h.
inline constexpr std::string_view census_link_name = ".open-files";
inline constexpr std::string_view ctest_log_name = "ctest.log";
inline constexpr std::string_view notebook_name = "notebook.json";
inline constexpr std::string_view cell_files_name = "cells.txt";
inline constexpr std::string_view last_output_name = "last-cell.txt";
inline constexpr std::string_view html_report_name = "report.html";
inline constexpr std::string_view journal_name = "confirm.json";
inline constexpr std::string_view verdict_name = ".verdict";
inline constexpr std::string_view spool_mark_name = ".spool";
// Keeps the job's working tree clean.
inline constexpr std::string_view git_ignore_name = ".gitignore";
inline constexpr std::string_view git_ignore_text = "*\n";

inline constexpr std::string_view output_suffix = ".log";
inline constexpr std::string_view live_output_suffix = ".ring";
inline constexpr std::string_view process_suffix = ".rec";
inline constexpr std::string_view stacks_suffix = ".stacks.json";
inline constexpr std::string_view snapshot_suffix = ".seen";
// Added to a process file's name, for its copy from when a cell last raised an exception.
inline constexpr std::string_view at_error_suffix = ".at-error";
inline constexpr std::string_view gpu_core_prefix = "gpu-core-";
inline constexpr std::string_view gpu_core_suffix = ".nvcudmp";
inline constexpr std::string_view dump_prefix = "flight_recorder_rank_";

// Subfolders: one for each supervisor of a job, and one for each run of `cutriage confirm`.
inline constexpr std::string_view rank_prefix = "rank-";
inline constexpr std::string_view node_prefix = "node-";
inline constexpr std::string_view confirm_run_prefix = "run-";
// Has a mark for each supervisor that has removed its own subfolder.
inline constexpr std::string_view leavers_name = ".left";
// Where supervisors tell each other of progress, and which of them are watching or in doubt.
inline constexpr std::string_view hang_watch_name = ".hang-watch";
inline constexpr std::string_view progress_name = "progress";
inline constexpr std::string_view watchers_name = "watching";
inline constexpr std::string_view doubters_name = "in-doubt";

// Marks are empty files. Creating one is the only lock that works on every shared file system.
namespace mark {
inline constexpr std::string_view dropped = ".dropped";       // failed processes' files had no room
inline constexpr std::string_view unread = ".unread";         // the job's stderr could not be read
inline constexpr std::string_view failed = ".failed";         // some part of the job has
inline constexpr std::string_view failed_on = ".failed-on-";  // + host
inline constexpr std::string_view hang = ".hang-";            // + number of the hang
inline constexpr std::string_view reporting = ".reporting";   // one supervisor writes the report
inline constexpr std::string_view reported = ".reported";
inline constexpr std::string_view first_is = ".first-is-";  // + the rank that failed first
inline constexpr std::string_view first_is_known = ".first-is-known";
inline constexpr std::string_view first_is_leaving = ".first-is-leaving";
inline constexpr std::string_view told = ".told-";            // + a cause that has been printed
inline constexpr std::string_view ended_for = ".ended-for-";  // + a kind of --fail-on
inline constexpr std::string_view noticed = ".noticed";  // the notice after exit code 0 is printed
inline constexpr std::string_view hook_begun = ".hook-begun";  // the command of --on-failure
inline constexpr std::string_view hook_done = ".hook-done";
// Of a dead Jupyter kernel: its end was analyzed, shown in its notebook, or named in another.
inline constexpr std::string_view judged = ".judged";
inline constexpr std::string_view shown = ".shown";
inline constexpr std::string_view mentioned = ".mentioned";
}  // namespace mark

enum class Entry : std::uint8_t {
  evidence,  // the analyzer reads it, so it is unpacked from an archive
  other,
  mark,
  folder,
};

// The three parts together are a pattern for fnmatch(FNM_EXTMATCH).
struct JobFile {
  Entry entry;
  std::string_view start;
  std::string_view middle;
  std::string_view end;
};

inline constexpr std::string_view any_stream = "@(stdout|stderr|output)";
inline constexpr std::string_view any_image = "+([0-9])-@(+([0-9])|sent)";
inline constexpr std::string_view any_snapshot = "+([0-9])-@(kill|live)";
inline constexpr std::string_view any_number = "+([0-9])";

inline constexpr auto job_files = std::to_array<JobFile>({
    {Entry::evidence, summary_name},
    {Entry::evidence, hang_file_name},
    {Entry::evidence, stop_file_name},
    {Entry::evidence, output_times_name},
    {Entry::evidence, gpu_samples_name},
    {Entry::evidence, software_name},
    {Entry::evidence, source_lines_name},
    {Entry::evidence, memory_file_name},
    {Entry::evidence, open_files_name},
    {Entry::evidence, ctest_log_name},
    {Entry::evidence, notebook_name},
    {Entry::evidence, cell_files_name},
    {Entry::evidence, last_output_name},
    {Entry::evidence, any_stream, output_suffix},
    {Entry::evidence, any_stream, live_output_suffix},
    {Entry::evidence, any_image, process_suffix},
    {Entry::evidence, any_image, process_suffix, at_error_suffix},
    {Entry::evidence, any_image, stacks_suffix},
    {Entry::evidence, any_snapshot, snapshot_suffix},
    {Entry::evidence, any_snapshot, stacks_suffix},
    {Entry::evidence, dump_prefix, any_number},
    {Entry::other, any_stream, ".live"},
    {Entry::other, gpu_core_prefix, any_number, gpu_core_suffix},
    {Entry::other, html_report_name},
    {Entry::other, journal_name},
    {Entry::other, verdict_name},
    {Entry::other, census_link_name},
    {Entry::other, spool_mark_name},
    {Entry::other, git_ignore_name},
    {Entry::mark, mark::dropped},
    {Entry::mark, mark::unread},
    {Entry::mark, mark::failed},
    {Entry::mark, mark::failed_on, "*"},
    {Entry::mark, mark::hang, any_number},
    {Entry::mark, mark::reporting},
    {Entry::mark, mark::reported},
    {Entry::mark, mark::first_is, "*"},
    {Entry::mark, mark::told, "*"},
    {Entry::mark, mark::ended_for, "*"},
    {Entry::mark, mark::noticed},
    {Entry::mark, mark::hook_begun},
    {Entry::mark, mark::hook_done},
    {Entry::mark, mark::judged},
    {Entry::mark, mark::shown},
    {Entry::mark, mark::mentioned},
    {Entry::mark, ".", rank_prefix, "*"},
    {Entry::mark, ".", node_prefix, "*"},
    {Entry::folder, rank_prefix, any_number},
    {Entry::folder, node_prefix, "*"},
    {Entry::folder, leavers_name},
    {Entry::folder, hang_watch_name},
});

}  // namespace cutriage::recording
