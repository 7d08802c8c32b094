#include "analyzer/inputs/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "analyzer/bytes/archives.h"
#include "analyzer/bytes/exports/log_export.h"
#include "analyzer/bytes/notebook.h"
#include "analyzer/bytes/temporary_copy.h"
#include "analyzer/bytes/text_encoding.h"
#include "analyzer/inputs/packed_recordings.h"
#include "analyzer/inputs/stream_pairs.h"
#include "analyzer/inputs/wrapped_message.h"
#include "analyzer/logs/learned_prefix.h"
#include "analyzer/logs/log_reader.h"
#include "analyzer/recordings/core/core_reader.h"
#include "analyzer/recordings/live/flight_recorder.h"
#include "analyzer/recordings/ranks/job_parts.h"
#include "analyzer/recordings/ranks/ranked_logs.h"
#include "analyzer/recordings/ranks/roster.h"
#include "analyzer/test_runs/junit_reader.h"
#include "lib/os/files.h"
#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/run_folder.h"
#include "lib/symbols/core_file.h"
#include "lib/text/quantities.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_named = 5;

struct EmptyInput : NotALog {
  using NotALog::NotALog;
};
// Never skipped: this log may hold the failure, and the report would say that there is none.
struct UnreadableLog : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct UnpackLimitReached {};

[[noreturn]] void refuse_binary(std::string_view start, const std::string& name) {
  const char* encoding = unmarked_utf16(start);
  if (encoding == nullptr) throw NotALog(name + " is binary, not a log or a recording");
  throw UnreadableLog(fmt::format(
      "{} is probably UTF-16 without a byte-order mark; convert it with iconv -f {} -t UTF-8 FILE",
      name, encoding));
}

// PDF, RTF, or a part of an Office or OpenDocument file.
bool looks_like_document(std::string_view start) {
  static const RE2 opening(
      R"(^(?:%PDF-|\{\\rtf|application/vnd\.oasis|<\?xml[^>]*>\s*<[^>]*)"
      R"((?:schemas\.openxmlformats\.org|schemas\.microsoft\.com/office|xmlns:(?:office|manifest)=)))",
      pattern_options());
  return RE2::PartialMatch(piece(start), opening);
}

class InputReader {
 public:
  InputReader(LogFormats& formats, const InputOptions& options)
      : formats_(&formats), options_(&options) {}

  void read(const std::string& path) {
    const std::size_t before = read_count_;
    first_problem_.clear();
    std::error_code unknown;  // opening it will say what is wrong
    if (path == "-") {
      read_descriptor_as(STDIN_FILENO, "standard input");
    } else if (fs::is_directory(path, unknown)) {
      read_folder(path);
    } else if (path.ends_with(recording::process_suffix)) {
      read_process_file(path, options_->name_stacks, evidence_);
      ++read_count_;
    } else {
      read_descriptor_as(os::open_for_reading(path).get(), path);
    }
    if (read_count_ == before) throw NotALog(path + " holds no log or recording" + first_problem_);
  }

  // `depth` is the number of archives around the stream.
  void read_stream(ByteStream& stream, const std::string& name, int depth) {
    if (symbols::looks_like_core(stream.start())) {
      read_core(temporary_copy(stream, name).get(), name, options_->name_stacks, *formats_,
                evidence_);
      ++read_count_;
    } else if (looks_like_flight_record(stream.start())) {
      read_flight_record(stream, name, evidence_);
      ++read_count_;
    } else if (!looks_packed(stream.start())) {
      read_text(stream, name);
    } else if (depth < deepest_archive) {
      read_members(stream, name, depth);
    } else {
      throw NotALog(
          fmt::format("{} has archives nested more than {} levels deep", name, deepest_archive));
    }
  }

  Evidence take() {
    read_recordings();
    if (skipped_count_ != 0) {
      evidence_.notes.push_back(fmt::format(
          "{} not read: {}{}.",
          skipped_count_ == 1 ? "One file was" : fmt::format("{} files were", skipped_count_),
          fmt::join(skipped_, "; "), skipped_count_ > skipped_.size() ? "; and more" : ""));
    }
    streams_.flush();
    logs_.move_into(evidence_);
    complete_roster(evidence_);
    return std::move(evidence_);
  }

 private:
  template <typename Read>
  void or_skip(Read read_one) {
    try {
      read_one();
    } catch (const EmptyInput&) {
      return;  // a rank that printed nothing
    } catch (const recording::NewerFormat&) {
      throw;
    } catch (const UnreadableLog&) {
      throw;
    } catch (const std::runtime_error& error) {
      if (first_problem_.empty()) first_problem_ = fmt::format(": {}", error.what());
      if (skipped_count_++ < most_named) skipped_.emplace_back(error.what());
    }
  }

  bool read_newest_job(const fs::path& folder) {
    const std::vector<fs::path> jobs = recording::job_folders(folder);
    if (jobs.empty()) return false;
    recordings_.push_back(jobs.back());
    ++read_count_;
    std::vector<std::string> others;
    for (auto job = jobs.rbegin() + 1; job != jobs.rend() && others.size() < most_named; ++job)
      others.push_back(*job);
    if (!others.empty()) {
      evidence_.notes.push_back(fmt::format("This is the newest of {} jobs. Before it: {}.",
                                            jobs.size(), fmt::join(others, ", ")));
    }
    return true;
  }

  // Reads the run folders together, since each may be a part of the same job.
  void read_recordings() {
    if (!recordings_.empty())
      read_job(std::exchange(recordings_, {}), *formats_, options_->name_stacks, evidence_);
  }

  void read_folder(const fs::path& folder, const PackedRecordings* unpacked = nullptr) {
    if (read_newest_job(folder)) return;
    std::vector<fs::path> files;
    for (const auto& entry :
         fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
      std::error_code broken_link;
      if (entry.is_regular_file(broken_link) &&
          !is_source_or_hidden(entry.path().lexically_relative(folder))) {
        files.push_back(entry.path());
      }
    }
    std::ranges::sort(files);
    for (const fs::path& file : files) {
      std::string name = file;
      if (unpacked != nullptr) unpacked->restore_names(name);
      or_skip([&] { read_descriptor_as(os::open_for_reading(file).get(), name); });
    }
  }

  void read_descriptor_as(int fd, const std::string& name) {
    struct stat file{};
    fstat(fd, &file);
    ByteStream stream([&, source = read_descriptor(fd, name), done = std::uint64_t{0}]() mutable {
      const std::string_view block = source();
      if (options_->on_progress) options_->on_progress(name, done += block.size(), file.st_size);
      return block;
    });
    if (S_ISREG(file.st_mode) && symbols::looks_like_core(stream.start())) {
      read_core(fd, name, options_->name_stacks, *formats_, evidence_);
      ++read_count_;
      return;
    }
    unpacked_bytes_ = 0;
    try {
      read_stream(stream, name, 0);
    } catch (const UnpackLimitReached&) {
      evidence_.notes.push_back(fmt::format(
          "{} unpacks to more than {}; the rest was not read. --max-unpacked raises the limit.",
          name, size_text(options_->most_unpacked)));
    }
  }

  void read_members(ByteStream& stream, const std::string& name, int depth) {
    const std::size_t before = read_count_;
    PackedRecordings recordings;
    const std::string problem =
        read_archive(stream, [&](const std::string& path, ByteStream& content) {
          // At the limit the stream ends, so that what has been read so far still counts.
          ByteStream limited([&] {
            const std::string_view block = is_over_limit() ? std::string_view() : content.next();
            unpacked_bytes_ += block.size();
            return block;
          });
          const std::string member = path.empty() ? name : name + "/" + path;
          or_skip([&] {
            if (is_source_or_hidden(path)) return;
            if (ByteStream* rest = recordings.take(path.empty() ? "" : member, limited))
              read_stream(*rest, member, depth + 1);
          });
          if (is_over_limit()) throw UnpackLimitReached();
        });
    if (!recordings.folder().empty()) {
      read_folder(recordings.folder(), &recordings);
      read_recordings();
      recordings.restore_names(evidence_);
    }
    if (problem.empty()) return;
    if (read_count_ == before) throw NotALog(fmt::format("cannot unpack {}: {}", name, problem));
    evidence_.notes.push_back(
        fmt::format("{} is damaged ({}); it was read up to there.", name, problem));
  }

  [[nodiscard]] bool is_over_limit() const { return unpacked_bytes_ > options_->most_unpacked; }

  void read_text(ByteStream& bytes, const std::string& name) {
    ByteStream text = as_utf8(bytes);
    if (text.start().empty()) {
      streams_.flush();
      logs_.add_empty(name);
      throw EmptyInput(name + " is empty");
    }
    if (is_empty_export(text.start())) throw EmptyInput(name + " is an export with no records");
    if (looks_like_document(text.start()))
      throw NotALog(name + " is a document or a spreadsheet; save it as plain text or CSV");
    if (looks_binary(text.start())) refuse_binary(text.start(), name);
    if (looks_like_junit(text.start())) {
      read_junit(text, name, *formats_, evidence_);
    } else {
      read_log(text, name);
    }
    ++read_count_;
  }

  void feed_export(ByteStream& text, const ExportForm& form, const std::string& name,
                   LogReader& reader) {
    if (!form.is_readable) {
      throw std::runtime_error(
          name +
          " has a log's text in a field that cutriage cannot single out; extract "
          "that field, as with jq -r, and give the result");
    }
    bool is_renumbered = false;
    const bool is_whole =
        read_export(text, form, name, [&](std::string_view lines, std::uint64_t number) {
          is_renumbered = number == 0;
          reader.feed_at(lines, number);
        });
    if (is_renumbered) {
      evidence_.notes.push_back(
          fmt::format("Line numbers in {} count the lines of its messages, oldest first.", name));
    }
    if (!is_whole)
      evidence_.notes.push_back(name + " is a damaged export; it was read up to the damage.");
  }

  void feed_log(ByteStream& text, const std::string& name, LogReader& reader) {
    constexpr std::size_t sample_size = 256 * os::kib;
    constexpr std::size_t longest_paste = 4 * os::kib;
    const std::string_view start = text.start(sample_size).substr(0, sample_size);
    if (const auto form = export_form(start)) {
      feed_export(text, *form, name, reader);
      return;
    }
    PrefixRemover remover(start, *formats_, reader);
    if (!remover.has_learned() && start.size() <= longest_paste &&
        feed_with_message_rejoined(start, *formats_, reader))
      return;
    for (std::string_view block = text.next(); !block.empty(); block = text.next())
      remover.feed(block);
    remover.finish();
  }

  void read_log(ByteStream& text, const std::string& name) {
    LogReader reader(name, *formats_);
    if (!looks_like_notebook(text.start())) {
      feed_log(text, name, reader);
    } else if (!read_notebook(text, std::bind_front(&LogReader::start_cell, &reader),
                              std::bind_front(&LogReader::feed_at, &reader))) {
      evidence_.notes.push_back(name + " is a damaged notebook; it was read up to the damage.");
    }
    streams_.add(name, reader.finish_timed(evidence_.notes));
    reader.move_excerpt_and_tests_to(evidence_);
  }

  LogFormats* formats_;
  const InputOptions* options_;
  Evidence evidence_;
  RankedLogs logs_;
  StreamPairs streams_{[this](const std::string& name, std::vector<Event> events) {
    logs_.add(name, std::move(events));
  }};
  std::vector<fs::path> recordings_;  // not read yet
  std::size_t read_count_ = 0;
  std::uint64_t unpacked_bytes_ = 0;
  std::vector<std::string> skipped_;
  std::size_t skipped_count_ = 0;
  std::string first_problem_;  // within the current path
};

}  // namespace

bool is_source_or_hidden(const fs::path& path) {
  static const RE2 pattern(
      R"((?:^|/)(?:\.[^./]|__pycache__|__MACOSX)|\.(?:pyc?|c|cc|cpp|cuh?|h|hpp|sh|sbatch|ya?ml|toml|cfg|ini|js|html?|rst)$)");
  return RE2::PartialMatch(path.native(), pattern);
}

Evidence read_inputs(const std::vector<std::string>& paths, LogFormats& formats,
                     const InputOptions& options) {
  InputReader reader(formats, options);
  for (const std::string& path : paths) {
    try {
      reader.read(path);
    } catch (const CutDump&) {
      if (paths.size() == 1) throw;
    }
  }
  return reader.take();
}

Evidence read_input(ByteStream& content, const std::string& name, LogFormats& formats,
                    const InputOptions& options) {
  InputReader reader(formats, options);
  reader.read_stream(content, name, 0);
  return reader.take();
}

}  // namespace cutriage::analyzer
