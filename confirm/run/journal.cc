#include "confirm/run/journal.h"

#include <fcntl.h>
#include <sys/file.h>

#include "confirm/nan/stored_nan.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/store/json_file.h"
#include "supervisor/spool/job_folder.h"

namespace cutriage::confirm {

NLOHMANN_JSON_SERIALIZE_ENUM(Ending, {{Ending::timed_out, "timed-out"},  // NOLINT
                                      {Ending::failed, "failed"},
                                      {Ending::completed, "completed"},
                                      {Ending::went_far, "went-far"},
                                      {Ending::ended_early, "ended-early"},
                                      {Ending::hid_crash, "hid-crash"},
                                      {Ending::stalled, "stalled"},
                                      {Ending::kept_growing, "kept-growing"}})
CUTRIAGE_STORED(Progress, launches, waits, calls, lines)
CUTRIAGE_STORED(FailureFrame, name, origin, python)
CUTRIAGE_STORED(Failure, error, frames, messages)
CUTRIAGE_STORED(KernelFault, kernel, source, launch, has_several_launches)
CUTRIAGE_STORED(Run, arm, tickets, ending, progress, seconds, folder, failure, unrecorded, summary,
                place, undone, batch_size, first_nan, probe_notes, kernel_fault)
CUTRIAGE_STORED(Journal, command, directory, environment, tries, runs, fails_on_nan)

namespace {

constexpr int most_tickets = 1000;

bool has_sound_draw(const Run& run) {
  const auto is_count = [](const auto& each) {
    return each.second >= 0 && each.second <= most_tickets;
  };
  return run.tickets.empty() ||
         (run.tickets.contains(baseline) && run.tickets.contains(run.arm) &&
          run.tickets.at(run.arm) > 0 && std::ranges::all_of(run.tickets, is_count));
}

}  // namespace

Journal read_journal(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / recording::journal_name;
  if (std::error_code missing; !std::filesystem::exists(path, missing)) return {};
  auto journal = recording::read_json_file<Journal>(path);
  if (journal.command.empty() || !std::ranges::all_of(journal.runs, has_sound_draw))
    throw std::runtime_error(path.string() + " is damaged");
  return journal;
}

void write_journal(const std::filesystem::path& folder, const Journal& journal) {
  recording::write_json_file(folder / recording::journal_name, journal);
}

os::Descriptor claim_folder(const std::filesystem::path& folder) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error)) supervisor::hide_from_git(folder);
  if (error) throw std::system_error(error, "cannot write to " + folder.string());
  os::Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock) os::throw_errno("open " + folder.string());
  // Some shared file systems have no locks, which is no reason to refuse.
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw std::runtime_error("another cutriage confirm is using " + folder.string());
  return lock;
}

}  // namespace cutriage::confirm
