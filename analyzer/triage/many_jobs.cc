#include "analyzer/triage/many_jobs.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <set>
#include <utility>

#include "analyzer/bytes/archives.h"
#include "analyzer/inputs/packed_recordings.h"
#include "analyzer/model/report_texts.h"
#include "analyzer/test_runs/failed_tests.h"
#include "analyzer/triage/grouping.h"
#include "analyzer/triage/unread_parts.h"
#include "analyzer/triage/work_queue.h"
#include "lib/os/files.h"
#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/store/run_folder.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// Whether a folder with just these entries holds the streams or the ranks of one job.
bool are_of_one_job(const std::vector<fs::directory_entry>& entries) {
  static const RE2 attempt(R"(attempt_\d+)", pattern_options());
  static const RE2 worker(R"(\d+)", pattern_options());
  static const RE2 stream(R"(std(?:out|err)(?:\.log|\.txt)?)", pattern_options());
  static const RE2 rank(R"(rank[-_.]?\d+(?:\.\w+)?)", pattern_options());
  const auto all_are = [](const auto& some, const RE2& names) {
    return std::ranges::all_of(some, [&](const fs::directory_entry& each) {
      return RE2::FullMatch(each.path().filename().native(), names);
    });
  };
  if (entries.empty()) return false;
  if (!all_are(entries, attempt))
    return entries.size() > 1 && (all_are(entries, stream) || all_are(entries, rank));
  std::error_code unreadable;
  return all_are(fs::directory_iterator(entries.front(), unreadable), worker) && !unreadable;
}

// NAME.err for NAME.out and the other way round, if it is there.
std::optional<fs::path> other_stream_of(const fs::path& log) {
  if (log.extension() != ".out" && log.extension() != ".err") return std::nullopt;
  fs::path other = fs::path(log).replace_extension(log.extension() == ".out" ? ".err" : ".out");
  std::error_code missing;
  if (!fs::is_regular_file(other, missing) || fs::is_empty(other, missing) ||
      fs::is_empty(log, missing))
    return std::nullopt;
  return other;
}

constexpr std::size_t largest_in_memory = 2 * os::mib;
constexpr std::size_t most_named = 5;

// A path of the command line.
struct Argument {
  std::string path;
  std::atomic<bool> is_accounted_for = false;  // by a job or by an error
  std::string first_skipped;
};

// Where a file or a folder came from.
struct Source {
  Argument* argument;
  std::shared_ptr<PackedRecordings> unpacked;

  [[nodiscard]] std::string name_of(std::string path) const {
    if (unpacked) unpacked->restore_names(path);
    return path;
  }
};

bool is_not_a_log(const fs::path& relative) {
  return is_source_or_hidden(relative) || relative.extension() == ".sarif";
}

class JobFinder {
 public:
  explicit JobFinder(const TriageOptions& options) : options_(&options), input_(options.input) {
    // libdw is not made for threads.
    input_.name_stacks = [this](const recording::Process& process) {
      const std::scoped_lock lock(naming_);
      return options_->input.name_stacks(process);
    };
    for (const std::string& file : options.ignored) is_new(file);
  }

  void add(const std::string& path) {
    struct stat status{};
    if (path != "-" && stat(path.c_str(), &status) != 0) os::throw_errno("read " + path);
    const Source source{&arguments_.emplace_back(path)};
    if (S_ISDIR(status.st_mode)) {
      guarded(source, path, [&] { add_folder(path, source); });
    } else {
      add_path(path, source, &JobFinder::read_file);
    }
  }

  Triage run(const RuleBook& book) {
    queue_.run(book, options_->threads, options_->on_progress);
    Triage triage = grouping_.take();
    for (const Argument& argument : arguments_) {
      if (argument.is_accounted_for) continue;
      const std::string& why = argument.first_skipped;
      errors_.insert(why.starts_with(argument.path + " ")
                         ? why
                         : argument.path + " holds no log or recording" +
                               (why.empty() ? "" : ": " + why));
      skipped_.erase(why);
    }
    triage.errors.assign(errors_.begin(), errors_.end());
    std::erase_if(skipped_, [](const std::string& why) { return why.ends_with(" is empty"); });
    for (const std::string& why : skipped_) {
      if (triage.notes.size() < most_named) triage.notes.push_back("Left out: " + why + ".");
    }
    if (skipped_.size() > most_named)
      triage.notes.push_back(
          fmt::format("{} more files were left out.", skipped_.size() - most_named));
    if (!without_end_.empty()) {
      triage.notes.push_back(
          fmt::format("There is no recorded end for {}, such as {}. Such a job is still running, "
                      "or was killed along with cutriage.",
                      counted(without_end_.size(), "job"), *without_end_.begin()));
    }
    triage.notes.insert(triage.notes.end(), job_notes_.begin(), job_notes_.end());
    hosts_.erase("");
    triage.hosts.assign(hosts_.begin(), hosts_.end());
    return triage;
  }

 private:
  // A file may be named twice, or be reached through a link.
  bool is_new(const fs::path& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return true;
    const std::scoped_lock lock(mutex_);
    return seen_.emplace(status.st_dev, status.st_ino).second;
  }

  void add_error(const Source& source, const std::string& text) {
    const std::scoped_lock lock(mutex_);
    source.argument->is_accounted_for = true;
    errors_.insert(source.name_of(text));
  }

  // A file that is no log is passed over, unless its name says that it was one.
  template <typename Read>
  void guarded(const Source& source, const fs::path& path, Read read) {
    try {
      read();
    } catch (const NotALog& problem) {
      const std::string why = source.name_of(problem.what());
      if (why.ends_with(" is empty") ? !may_be_empty(path) : is_named_like_evidence(path)) {
        add_error(source, why);
        return;
      }
      const std::scoped_lock lock(mutex_);
      std::string& first = source.argument->first_skipped;
      if (first.empty() || why < first) first = why;
      skipped_.insert(why);
    } catch (const RuleError&) {
      throw;
    } catch (const std::runtime_error& error) {
      add_error(source, error.what());
    }
  }

  void add_folder(const fs::path& folder, const Source& source) {
    const std::vector<fs::path> jobs = recording::job_folders(folder);
    for (const fs::path& job : jobs) add_path(job, source, &JobFinder::read_path);
    if (jobs.size() == 1 && jobs.front() == folder) return;
    if (jobs.empty() && was_recorded_in(folder)) {
      add_path(folder, source, &JobFinder::read_remains);
      return;
    }
    const std::set<fs::path> taken(jobs.begin(), jobs.end());
    std::vector<fs::directory_entry> entries(fs::directory_iterator(folder), {});
    std::erase_if(entries, [&](const fs::directory_entry& entry) {
      return taken.contains(entry.path()) || is_not_a_log(entry.path().filename());
    });
    if (jobs.empty() && are_of_one_job(entries)) {
      add_path(folder, source, &JobFinder::read_path);
      return;
    }
    std::ranges::sort(entries);
    for (const fs::directory_entry& entry : entries) {
      std::error_code broken_link;
      if (entry.is_regular_file(broken_link)) {
        const auto other = other_stream_of(entry.path());
        if (other && other->extension() == ".out" && is_new(*other))
          add_path(entry.path(), source, &JobFinder::read_streams);
        add_path(entry.path(), source, &JobFinder::read_file);
      } else if (entry.is_directory(broken_link) && !entry.is_symlink(broken_link)) {
        guarded(source, entry.path(), [&] { add_folder(entry.path(), source); });
      } else if (!entry.exists(broken_link) && is_named_like_evidence(entry.path())) {
        add_error(source, entry.path().string() + " is a link to nothing that can be read");
      }
    }
  }

  void add_path(const std::string& path, const Source& source,
                void (JobFinder::*read)(const std::string&, const Source&, Analyst&)) {
    // Unpacked files are deleted early and their inodes reused, so is_new() cannot judge them.
    if (!source.unpacked && !is_new(path)) {
      source.argument->is_accounted_for = true;
      return;
    }
    queue_.add([=, this](Analyst& analyst) {
      guarded(source, path, [&] { (this->*read)(path, source, analyst); });
    });
  }

  void read_path(const std::string& path, const Source& source, Analyst& analyst) {
    judge(path, read_inputs({path}, analyst.formats, input_), source, analyst);
  }

  // Of a recording that has lost its run.json. Its logs may still show a new failure.
  void read_remains(const std::string& folder, const Source& source, Analyst& analyst) {
    std::vector<std::string> logs;
    for (const fs::path& log : recording::files_with_suffix(folder, recording::output_suffix)) {
      if (!fs::is_empty(log)) logs.push_back(log);
    }
    add_error(source, why_no_summary(folder));
    judge(folder, read_inputs(logs, analyst.formats, input_), source, analyst);
  }

  void read_streams(const std::string& errors, const Source& source, Analyst& analyst) {
    const std::string output = fs::path(errors).replace_extension(".out");
    judge(errors, read_inputs({output, errors}, analyst.formats, input_), source, analyst);
  }

  void read_file(const std::string& path, const Source& source, Analyst& analyst) {
    const bool is_stdin = path == "-";
    const std::string name = is_stdin ? "standard input" : path;
    const os::Descriptor file = is_stdin ? os::Descriptor() : os::open_for_reading(path);
    ByteStream stream(read_descriptor(is_stdin ? STDIN_FILENO : file.get(), name));
    std::error_code unknown;
    if (!is_stdin && !looks_packed(stream.start()) && fs::is_regular_file(path, unknown)) {
      read_path(path, source, analyst);
      return;
    }
    std::uint64_t unpacked_bytes = 0;
    read_stream(stream, name, {source, analyst, unpacked_bytes, 0});
  }

  struct Unpacking {
    const Source& source;
    Analyst& analyst;
    std::uint64_t& bytes;
    int depth;
  };

  void read_stream(ByteStream& stream, const std::string& name, const Unpacking& state) {
    if (looks_packed(stream.start())) {
      if (state.depth == deepest_archive) throw std::runtime_error(name + " is packed too deep");
      read_members(stream, name, {state.source, state.analyst, state.bytes, state.depth + 1});
      return;
    }
    // A small log can be read by another thread while this one unpacks the next.
    std::string content;
    std::string_view block;
    while (content.size() < largest_in_memory && !(block = stream.next()).empty()) content += block;
    auto read = [name, this, source = state.source, content = std::move(content),
                 rest = block.empty() ? nullptr : &stream](Analyst& analyst) {
      ByteStream whole([&, is_first = true]() mutable {
        if (std::exchange(is_first, false)) return std::string_view(content);
        return rest != nullptr ? rest->next() : std::string_view();
      });
      guarded(source, name, [&] {
        judge(name, read_input(whole, name, analyst.formats, input_), source, analyst);
      });
    };
    if (block.empty()) {
      queue_.add_or_run(std::move(read), state.analyst);
    } else {
      read(state.analyst);
    }
  }

  void read_members(ByteStream& stream, const std::string& name, const Unpacking& state) {
    const auto recordings = std::make_shared<PackedRecordings>();
    const auto is_over_limit = [&] { return state.bytes > input_.most_unpacked; };
    const std::string problem =
        read_archive(stream, [&](const std::string& path, ByteStream& content) {
          ByteStream counted([&] {
            const std::string_view block = is_over_limit() ? std::string_view() : content.next();
            state.bytes += block.size();
            return block;
          });
          const std::string member = path.empty() ? name : name + "/" + path;
          if (!is_not_a_log(path)) {
            if (auto rest = recordings->take(path.empty() ? "" : member, counted))
              read_stream(*rest, member, state);
          }
          if (is_over_limit())
            throw std::runtime_error(name +
                                     " was not read to its end; --max-unpacked raises the limit");
        });
    if (!recordings->folder().empty())
      add_folder(recordings->folder(), {state.source.argument, recordings});
    if (!problem.empty()) add_error(state.source, name + " is damaged (" + problem + ")");
  }

  void judge(const std::string& name, Evidence evidence, const Source& source, Analyst& analyst) {
    std::error_code no_folder;
    const UnreadParts unread =
        fs::is_directory(name, no_folder) ? unread_parts_of(name, evidence) : UnreadParts();
    const bool ran_tests = !evidence.tests.empty();
    std::vector<std::string> notes = evidence.notes;
    Report report = report_with_tests(analyst.judge, std::move(evidence));
    Report kept{.diagnoses = failures_of_all_runs(report)};
    if (source.unpacked)
      for_each_text(kept, [&](std::string& text) { text = source.name_of(text); });
    source.argument->is_accounted_for = true;
    // The lost part of a damaged file may have held a failure.
    for (const std::string& text : unread.damaged) add_error(source, text);
    for (const std::string& note : notes) {
      const auto is_said = [&](const std::string& text) { return contains(note, text); };
      if (tells_of_damage(note) && std::ranges::none_of(unread.damaged, is_said))
        add_error(source, note);
    }
    // A failed test does not say how the job went on, but a failure of the job itself does.
    const bool is_explained =
        !kept.diagnoses.empty() && std::ranges::all_of(kept.diagnoses, [](const Diagnosis& each) {
          return each.test.empty();
        });
    const bool has_no_end = !unread.without_end.empty() && !is_explained;
    if (has_no_end) add_error(source, unread.without_end.front());
    if (ran_tests) notes = report.notes;
    std::erase_if(notes, tells_of_damage);
    const std::scoped_lock lock(mutex_);
    for (const std::string& note : kept.diagnoses.empty() ? notes : std::vector<std::string>())
      job_notes_.insert(source.name_of(fmt::format("{}: {}", name, note)));
    hosts_.insert({report.metadata.host, report.first_failure.host});
    for (const Process& process : report.processes) hosts_.insert(process.origin.host);
    if (has_no_end) without_end_.insert(source.name_of(name));
    grouping_.add(source.name_of(name), std::move(kept.diagnoses));
  }

  const TriageOptions* options_;
  InputOptions input_;
  std::deque<Argument> arguments_;
  WorkQueue queue_;
  std::mutex naming_;
  std::mutex mutex_;  // for all below
  Grouping grouping_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  std::set<std::string> skipped_;
  std::set<std::string> job_notes_;  // of jobs with no failure
  std::set<std::string> hosts_;
  std::set<std::string> without_end_;
  std::set<std::string> errors_;
};

}  // namespace

Triage triage_jobs(const std::vector<std::string>& paths, const RuleBook& book,
                   const TriageOptions& options) {
  JobFinder finder(options);
  for (const std::string& path : paths) finder.add(path);
  return finder.run(book);
}

}  // namespace cutriage::analyzer
