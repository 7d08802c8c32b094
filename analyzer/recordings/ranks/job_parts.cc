#include "analyzer/recordings/ranks/job_parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "analyzer/model/live_stacks.h"
#include "analyzer/recordings/ranks/attempts.h"
#include "analyzer/recordings/ranks/likeness.h"
#include "analyzer/recordings/ranks/roster.h"
#include "lib/os/files.h"
#include "lib/recording/reader/rank.h"
#include "lib/recording/store/run_folder.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_unfolded_parts = 16;
constexpr std::size_t most_close_likenesses = 64;
constexpr std::size_t most_neighbours = 32;
constexpr std::size_t most_notes = 32;
// Naming the stacks of one process can take seconds.
constexpr int most_named_failures = 16;
constexpr int most_named_others = 2;
constexpr std::uint64_t never = ~std::uint64_t{0};

template <typename T>
void append(std::vector<T>& from, std::vector<T>& to) {
  std::ranges::move(std::exchange(from, {}), std::back_inserter(to));
}

// When the part crashed, was signalled or ended, by its own host's clock.
std::uint64_t time_of_stop(const RecordedFolder& folder) {
  std::uint64_t time = folder.run && folder.run->ended_ns != 0 ? folder.run->ended_ns : never;
  if (folder.run && !folder.run->outside_signals.empty())
    time = std::min(time, folder.run->outside_signals.back().time_ns);
  for (const RecordedProcess& recorded : folder.processes) {
    if (!recorded.process.crashes.empty())
      time = std::min(time, recorded.process.crashes.front().time_ns);
  }
  return time;
}

void set_aside_earlier_attempts(const RecordedFolder& folder, Evidence& part) {
  const bool is_worker = folder.run && folder.run->placement.launcher == "torchrun" &&
                         !folder.run->placement.starts_ranks;
  // torchrun started this supervisor, and starts another for the next attempt.
  if (is_worker) return;
  std::map<int, int> restarts;
  int last = 0;
  for (const RecordedProcess& recorded : folder.processes) {
    if (const auto count = recording::restarts_of(recorded.process.environment))
      last = std::max(last, restarts[recorded.process.pid] = *count);
  }
  for (auto& events : take_earlier_attempts(part.events, restarts, part.failed == false))
    part.earlier_runs.push_back({.events = std::move(events), .environment = part.environment});
  std::erase_if(part.processes, [&](const Process& process) {
    const auto found = restarts.find(process.origin.pid.value_or(0));
    return found != restarts.end() && found->second < last;
  });
}

class PartReader {
 public:
  PartReader(std::size_t count, LogFormats& formats, const StackNamer& name_stacks,
             std::shared_ptr<LiveStacks> live_stacks)
      : count_(count),
        formats_(&formats),
        name_stacks_(&name_stacks),
        live_stacks_(std::move(live_stacks)) {}

  // Reads folders of one host together, since they may share its GPUs.
  void read(std::span<RecordedFolder> folders) {
    for (RecordedFolder& folder : folders) load(folder, is_large());
    for (const RecordedFolder& folder : folders) {
      Evidence part{.live_stacks = live_stacks_};
      add_folder(folder, folders, *formats_, part);
      const int rank_count = identify_ranks(folder, part);
      set_aside_earlier_attempts(folder, part);
      if (folder.run)
        attendance_.push_back(
            {folder.run->placement, folder.run->host, part.roster.present, rank_count});
      keep({time_of_stop(folder), std::move(part), folders, &folder});
    }
    for (RecordedFolder& folder : folders) folder.processes = std::vector<RecordedProcess>();
  }

  void move_into(Evidence& evidence, bool is_whole) {
    std::ranges::stable_sort(kept_, {}, &Part::stopped_ns);
    for (Part& part : kept_) {
      if (is_large()) read_in_full(part);
    }
    if (is_whole) evidence.roster.absent = absent_from(attendance_);
    append(notes_, evidence.notes);
    if (unnamed_ != 0) {
      evidence.notes.push_back(fmt::format(
          "The stacks of {} processes have no names, since their supervisors were killed first. "
          "Analyze one rank's folder to have them named.",
          unnamed_));
    }
    const Evidence& first = kept_.front().evidence;
    evidence.command = first.command;
    evidence.environment.insert(first.environment.begin(), first.environment.end());
    evidence.host_memory = first.host_memory;
    const auto count = [&](bool failed) {
      return std::ranges::count_if(
          kept_, [&](const Part& each) { return each.evidence.failed == failed; });
    };
    if (count(true) != 0) evidence.failed = true;
    if (count(false) == std::ssize(kept_)) evidence.failed = false;
    for (Part& part : kept_) {
      append(part.evidence.processes, evidence.processes);
      evidence.parts.push_back(std::move(part.evidence));
    }
  }

 private:
  struct Part {
    std::uint64_t stopped_ns;
    Evidence evidence;
    std::span<RecordedFolder> host;
    const RecordedFolder* folder;
  };

  [[nodiscard]] bool is_large() const { return count_ > most_unfolded_parts; }

  void load(RecordedFolder& folder, bool is_skimmed) {
    folder.is_skimmed = is_skimmed;
    if (!is_large()) folder.name_stacks = *name_stacks_;
    load_processes(folder,
                   [&](const recording::Process& process) { return name_stacks(folder, process); });
  }

  // A job that is still running may have gained ranks since it was skimmed.
  void read_in_full(Part& part) {
    for (RecordedFolder& folder : part.host) load(folder, &folder != part.folder);
    Evidence full;
    add_folder(*part.folder, part.host, *formats_, full);
    identify_ranks(*part.folder, full);
    set_aside_earlier_attempts(*part.folder, full);
    for (RecordedFolder& folder : part.host) folder.processes = std::vector<RecordedProcess>();
    if (full.roster.present.size() != part.evidence.roster.present.size()) return;
    take_notes(full);
    full.roster.alike = std::move(part.evidence.roster.alike);
    part.evidence = std::move(full);
  }

  void take_notes(Evidence& part) {
    for (std::string& note : std::exchange(part.notes, {})) {
      if (notes_.size() < most_notes && std::ranges::count(notes_, note) == 0)
        notes_.push_back(std::move(note));
    }
  }

  recording::ProcessStacks name_stacks(const RecordedFolder& folder,
                                       const recording::Process& process) {
    const bool has_failed = !process.crashes.empty() || process.last_seen.time_ns != 0;
    if (count_ == 1) return (*name_stacks_)(process);
    if (!has_failed && is_still_recording(folder) && process.cuda_errors.kept.empty()) return {};
    int& left = has_failed || !process.cuda_errors.kept.empty() ? failures_left_ : others_left_;
    if (left-- > 0) return (*name_stacks_)(process);
    ++unnamed_;
    return {};
  }

  void keep(Part part) {
    take_notes(part.evidence);
    if (!is_large()) {
      kept_.push_back(std::move(part));
      return;
    }
    std::string likeness =
        likeness_of(part.evidence, Likeness::close) + crash_sites_of(*part.folder);
    if (places_.size() >= most_close_likenesses && !places_.contains(likeness))
      likeness = likeness_of(part.evidence, Likeness::rough);
    const auto [place, is_new] = places_.try_emplace(std::move(likeness), kept_.size());
    if (is_new) {
      kept_.push_back(std::move(part));
      return;
    }
    Part& same = kept_[place->second];
    if (part.stopped_ns < same.stopped_ns) {
      std::swap(part, same);
      same.evidence.roster.alike = std::move(part.evidence.roster.alike);
    }
    same.evidence.roster.alike.push_back(std::move(part.evidence.roster.present));
  }

  std::size_t count_;
  LogFormats* formats_;
  const StackNamer* name_stacks_;
  std::shared_ptr<LiveStacks> live_stacks_;  // of the whole job
  std::vector<Part> kept_;
  std::map<std::string, std::size_t> places_;  // in kept_, by likeness
  std::vector<Attendance> attendance_;
  std::vector<std::string> notes_;
  int failures_left_ = most_named_failures;
  int others_left_ = most_named_others;
  std::size_t unnamed_ = 0;
};

// A job with one part has no `parts`: the evidence of that part becomes its own.
void dissolve_only_part(Evidence& evidence) {
  Evidence part = std::move(evidence.parts.front());
  evidence.parts.clear();
  append(part.events, evidence.events);
  append(part.tests, evidence.tests);
  append(evidence.metadata.excerpts, part.metadata.excerpts);
  evidence.metadata = std::move(part.metadata);
  evidence.roster.present = std::move(part.roster.present);
  evidence.earlier_runs = std::move(part.earlier_runs);
}

}  // namespace

void read_job(const std::vector<fs::path>& folders, LogFormats& formats,
              const StackNamer& name_stacks, Evidence& evidence) {
  std::map<std::string, std::vector<RecordedFolder>> by_host;
  std::size_t count = 0;
  bool is_whole = false;
  for (const fs::path& folder : folders) {
    for (const fs::path& part : recording::part_folders(folder)) {
      RecordedFolder opened = open_folder(part);
      by_host[opened.run ? opened.run->host : ""].push_back(std::move(opened));
      is_whole |= part != folder;
      ++count;
    }
  }
  live_stacks_of(evidence);
  PartReader reader(count, formats, name_stacks, evidence.live_stacks);
  for (auto& [host, parts] : by_host) {
    for (std::size_t start = 0; start < parts.size(); start += most_neighbours)
      reader.read(std::span(parts).subspan(start, std::min(most_neighbours, parts.size() - start)));
  }
  reader.move_into(evidence, is_whole);
  evidence.folder = folders.back().string();
  if (evidence.parts.size() == 1 && count == 1) dissolve_only_part(evidence);
}

}  // namespace cutriage::analyzer
