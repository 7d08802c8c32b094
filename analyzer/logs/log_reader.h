// Turns the text of a log into events, in one pass and bounded memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/logs/excerpt_keeper.h"
#include "analyzer/logs/landmarks.h"
#include "analyzer/logs/lines/line_splitter.h"
#include "analyzer/logs/lines/rejoiner.h"
#include "analyzer/logs/lines/unwrapper.h"
#include "analyzer/logs/log_clock.h"
#include "analyzer/logs/routine_lines.h"
#include "analyzer/logs/series.h"
#include "analyzer/logs/shared_clock.h"
#include "analyzer/logs/stream_reader.h"
#include "analyzer/logs/test_logs/test_log.h"

namespace cutriage::analyzer {

class MatchAhead;

class LogReader {
 public:
  // `source` names the log in quotes and notes.
  LogReader(std::string source, LogFormats& formats);
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;

  void feed(std::string_view bytes);
  // For text that is all on one line of the file, as in a notebook.
  void feed_at(std::string_view bytes, std::uint64_t line_number);

  // What comes next is the output of a notebook's cell, which is a run of its own.
  void start_cell(std::string_view code, std::uint64_t line_number);
  // What was fed since the last call was written between these times. Replaces the log's own.
  void note_time(double after, double until);

  // The events in the order of their lines. Adds a note for each limit that was hit.
  TimedLog finish_timed(std::vector<std::string>& notes);
  std::vector<Event> finish(std::vector<std::string>& notes) { return finish_timed(notes).events; }

  // Call before the first line, to turn off the search for test runners' output.
  void take_as_one_test() { test_log_.reset(); }
  // These two are for after finish().
  void move_excerpt_and_tests_to(Evidence& evidence);
  // The last line before the job ended, unless it shows progress.
  [[nodiscard]] const std::string& last_words() const { return last_words_; }

 private:
  // The latest line of a series or of a `latest` message, if it has no event yet.
  struct Unsampled {
    std::uint64_t occurrences = 0;
    std::string text;
    std::string_view borrowed;  // a newer text, which is not copied yet
    std::uint64_t number = 0;
    LineMatches::Hit hit{};
    LogPosition position;
    std::optional<double> elapsed;
  };

  void feed_piece(std::string_view piece);
  [[nodiscard]] bool may_skim() const;
  void skim(std::span<const RoutineLines::Known> lines);
  void skip(std::span<const RoutineLines::Known> lines);
  void read(const RawLine& raw);
  Line line_of(const RawLine& raw);
  StreamReader& stream_of(std::string_view text);
  StreamReader& stream_of(std::string_view text, const LineStarts& starts);
  void read_numbers(const LineMatches& matches, const RawLine& raw, bool may_be_last = true);
  Unsampled& unsampled_of(const LineMatches::Hit& hit);
  void hold(const LineMatches::Hit& hit, const RawLine& raw);
  void keep_unsampled();
  void add_sample(const LineMatches::Hit& hit, const RawLine& raw, std::uint64_t weight);
  void add_latest_events();
  Event event_for(const char* kind, const RawLine& raw);
  void pause_streams();
  void note_last_words(std::string_view text, const LineMatches& matches);

  std::string source_;
  LogFormats* formats_;
  Rejoiner rejoiner_;
  Unwrapper unwrapper_;
  LineSplitter splitter_;
  std::uint64_t fixed_number_ = 0;
  std::uint64_t bytes_read_ = 0;
  RoutineLines routine_;
  std::size_t new_shapes_ = 0;  // in the last piece, or in all until another thread has helped
  std::unique_ptr<LogFormats> formats_of_other_thread_;
  const MatchAhead* ahead_ = nullptr;  // during feed_piece()

  std::map<std::string, StreamReader> streams_;
  std::size_t stream_count_ = 0;
  std::uint64_t lines_to_follow_ = 0;  // lines left in which a message or a block may go on
  LogClock clock_;
  std::vector<TimeMark> noted_times_;
  OpeningLines opening_;
  AlarmingLines alarming_;
  std::vector<Unsampled> unsampled_;  // by message
  std::vector<std::size_t> borrowing_;
  SeriesSet series_;
  KeptEvents events_;
  ExcerptKeeper excerpt_keeper_;
  Excerpt excerpt_;
  std::optional<TestLog> test_log_;
  std::vector<TestResult> tests_;
  std::string last_words_;
  bool has_exited_ = false;
};

// Adds the log to `evidence`, and returns LogReader::last_words().
std::string read_log_text(std::string_view text, std::string source, LogFormats& formats,
                          Evidence& evidence);

}  // namespace cutriage::analyzer
