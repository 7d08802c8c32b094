#include "analyzer/recordings/dumps/kept_dumps.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/personality.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>

#include "analyzer/bytes/byte_stream.h"
#include "analyzer/recordings/dumps/dump_owner.h"
#include "analyzer/recordings/live/flight_recorder.h"
#include "analyzer/recordings/or_note.h"
#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/store/run_folder.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// With the process files and the output, a folder stays under 64 MiB.
constexpr std::uint64_t room_for_dumps = 16 * os::mib;

struct FoundDump {
  std::string path;
  std::string bytes;
  DumpMarks marks;
};

bool are_addresses_random() {
  constexpr unsigned only_ask = 0xffffffff;
  return (personality(only_ask) & ADDR_NO_RANDOMIZE) == 0 &&
         leading_number(os::read_text("/proc/sys/kernel/randomize_va_space")).value_or(0) != 0;
}

std::vector<recording::Process> processes_in(const fs::path& folder) {
  std::vector<recording::Process> processes;
  std::vector<std::string> told_by_the_report;
  for (const fs::path& file : recording::files_with_suffix(folder, recording::process_suffix))
    or_note(told_by_the_report, [&] { processes.push_back(recording::read_process(file)); });
  return processes;
}

// The folder of the dumps is never listed, since thousands of ranks may share it.
std::set<int> possible_ranks(const recording::Process& process, std::size_t process_count) {
  std::set<int> ranks;
  if (const auto rank = recording::rank_of(process.environment)) ranks.insert(rank->number);
  const auto world =
      std::ranges::max_element(process.communicators, {}, &recording::Communicator::size);
  if (world != process.communicators.end() && world->rank >= 0) ranks.insert(world->rank);
  if (!ranks.empty()) return ranks;
  for (int rank = 0; std::cmp_less(rank, process_count); ++rank) ranks.insert(rank);
  return ranks;
}

// None unless it is a dump of this user's that was written since `since_ns`.
std::optional<FoundDump> dump_at(const std::string& path, std::uint64_t since_ns) {
  const os::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_uid != geteuid())
    return std::nullopt;
  const std::uint64_t written_ns = (status.st_mtim.tv_sec * os::second) + status.st_mtim.tv_nsec;
  if (written_ns + os::minute < since_ns) return std::nullopt;
  try {
    FoundDump dump{path,
                   os::read_file(fmt::format("/proc/self/fd/{}", file.get()), 8 * room_for_dumps)};
    dump.marks = marks_of_dump(dump.bytes, written_ns);
    return dump;
  } catch (const std::runtime_error&) {
    return std::nullopt;  // cut short, so its writer cannot be known
  }
}

// As when torchrun has restarted its workers, or a sweep has gone on.
bool is_of_earlier_run(const FoundDump& dump, const recording::Process& writer,
                       const std::vector<recording::Process>& processes) {
  return std::ranges::any_of(processes, [&](const recording::Process& each) {
    return recording::restarts_of(each.environment) > recording::restarts_of(writer.environment) ||
           (each.cuda.used && each.created_ns > dump.marks.written_ns);
  });
}

std::map<int, FoundDump> own_dumps(const std::vector<recording::Process>& processes,
                                   const recording::Variables& own_variables) {
  const bool is_random = are_addresses_random();
  const std::uint64_t since_ns =
      std::ranges::min_element(processes, {}, &recording::Process::created_ns)->created_ns;
  std::map<std::pair<std::string, int>, std::vector<const recording::Process*>> writers;
  for (const recording::Process& process : processes) {
    for (const std::string& prefix : dump_prefixes(process.environment, own_variables)) {
      for (const int rank : possible_ranks(process, processes.size()))
        writers[{prefix, rank}].push_back(&process);
    }
  }
  std::map<int, FoundDump> dumps;
  for (const auto& [place, candidates] : writers) {
    std::optional<FoundDump> dump = dump_at(place.first + std::to_string(place.second), since_ns);
    if (!dump) continue;
    if (std::ranges::any_of(candidates, [&](const recording::Process* process) {
          return has_written_dump(*process, dump->marks, is_random) &&
                 !is_of_earlier_run(*dump, *process, processes);
        }))
      dumps.emplace(place.second, std::move(*dump));
  }
  return dumps;
}

}  // namespace

void keep_dumps(const fs::path& folder, const recording::Variables& own_variables) {
  const std::vector<recording::Process> processes = processes_in(folder);
  if (processes.empty()) return;
  const std::map<int, FoundDump> dumps = own_dumps(processes, own_variables);
  std::uint64_t bytes = 0;
  for (const auto& [rank, dump] : dumps) bytes += dump.bytes.size();
  const auto copy_of = [&](int rank) {
    return folder / fmt::format("{}{}", recording::dump_prefix, rank);
  };
  try {
    if (bytes > room_for_dumps)
      throw std::runtime_error(fmt::format("they take over {}", size_text(room_for_dumps)));
    for (const auto& [rank, dump] : dumps) os::replace_file(copy_of(rank), dump.bytes);
  } catch (const std::runtime_error& error) {
    std::error_code missing;
    for (const auto& [rank, dump] : dumps) fs::remove(copy_of(rank), missing);
    throw std::runtime_error(fmt::format(
        "the Flight Recorder dumps were not copied ({}); give {} and its neighbours to analyze",
        error.what(), dumps.begin()->second.path));
  }
}

void read_kept_dumps(const fs::path& folder, Evidence& evidence) {
  for (const fs::path& file : recording::files_with_suffix(folder, "")) {
    if (!file.filename().native().starts_with(recording::dump_prefix) || file.has_extension())
      continue;
    or_note(evidence.notes, [&] {
      const os::Descriptor dump = os::open_for_reading(file);
      ByteStream stream(read_descriptor(dump.get(), file));
      read_flight_record(stream, file, evidence);
    });
  }
}

}  // namespace cutriage::analyzer
