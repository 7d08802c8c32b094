#include "analyzer/logs/log_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "analyzer/logs/attach_stacks.h"
#include "analyzer/logs/match_ahead.h"
#include "lib/os/units.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

Line line_from(const RawLine& raw, const LineStarts& starts) {
  return {raw.text.substr(starts.text), raw.text.substr(starts.logged), raw.number, 0};
}

}  // namespace

LogReader::LogReader(std::string source, LogFormats& formats)
    : source_(std::move(source)),
      formats_(&formats),
      rejoiner_(formats.prefixes(), [this](const RawLine& line) { read(line); }),
      unwrapper_([this](const RawLine& line) {
        if (test_log_) test_log_->read(line);
        rejoiner_.read(line);
      }),
      splitter_([this](const RawLine& line) {
        unwrapper_.read({line.text, fixed_number_ != 0 ? fixed_number_ : line.number});
      }),
      test_log_(std::in_place, source_, formats) {}

void LogReader::move_excerpt_and_tests_to(Evidence& evidence) {
  evidence.metadata.excerpts.push_back(std::move(excerpt_));
  std::ranges::move(std::exchange(tests_, {}), std::back_inserter(evidence.tests));
}

void LogReader::note_last_words(std::string_view text, const LineMatches& matches) {
  for (const LineMatches::Hit& hit : matches.messages)
    has_exited_ = has_exited_ || formats_->book().messages[hit.message].event == "exit_status";
  if (has_exited_ || trim(text).empty()) return;
  constexpr std::size_t longest = 200;
  last_words_ = matches.shows_progress ? "" : text.substr(0, longest);
}

bool LogReader::may_skim() const {
  // For a shorter log, reading every line is faster than preparing to skim.
  constexpr std::uint64_t shortest_skimmed = os::mib;
  // The names of tests may differ in nothing but a digit.
  return bytes_read_ >= shortest_skimmed && fixed_number_ == 0 &&
         !(test_log_ && test_log_->has_tests());
}

void LogReader::feed(std::string_view bytes) {
  constexpr std::size_t piece_size = os::mib;
  for (; !bytes.empty(); bytes.remove_prefix(std::min(piece_size, bytes.size())))
    feed_piece(bytes.substr(0, piece_size));
}

void LogReader::feed_piece(std::string_view piece) {
  // Another thread must first compile patterns of its own, and then helps only with new shapes.
  const std::size_t enough_new_shapes = formats_of_other_thread_ ? 1000 : 50'000;
  constexpr std::size_t smallest_shared = 256 * os::kib;
  constexpr std::size_t step = 4 * os::kib;
  bytes_read_ += piece.size();
  std::optional<MatchAhead> ahead;
  if (new_shapes_ >= enough_new_shapes && piece.size() >= smallest_shared) {
    if (!formats_of_other_thread_)
      formats_of_other_thread_ = std::make_unique<LogFormats>(formats_->book());
    ahead_ = &ahead.emplace(piece, *formats_of_other_thread_);
  }
  if (formats_of_other_thread_) new_shapes_ = 0;
  const auto read_in_full = [&](std::string_view bytes) {
    if (ahead) ahead->reach(bytes.data());
    splitter_.feed(bytes);
  };
  if (may_skim()) {
    for (routine_.start(piece); !routine_.is_done();) {
      read_in_full(routine_.take_line());
      skim(routine_.take_routine());
    }
  } else {
    for (std::size_t at = 0; at < piece.size(); at += step) read_in_full(piece.substr(at, step));
  }
  ahead_ = nullptr;
}

// The lines at either end are read in full, since each may be part of a wrapped line beside them.
void LogReader::skim(std::span<const RoutineLines::Known> lines) {
  constexpr std::size_t margin = Rejoiner::reach + 1;
  const auto needs_all = [&] { return lines_to_follow_ != 0 || !may_skim(); };
  for (std::size_t near = 0; !lines.empty() && (near < margin || needs_all());) {
    near += lines.front().line.size() > 1 ? 1 : 0;
    splitter_.feed(lines.front().line);
    lines = lines.subspan(1);
  }
  std::size_t count = lines.size();
  for (std::size_t near = 0; count > 0 && near < margin;)
    near += lines[--count].line.size() > 1 ? 1 : 0;
  if (count != 0) skip(lines.first(count));
  for (const RoutineLines::Known& each : lines.subspan(count)) splitter_.feed(each.line);
}

void LogReader::skip(std::span<const RoutineLines::Known> lines) {
  rejoiner_.finish();
  std::array<const RoutineLines::Known*, 256> last_of_kind{};
  for (const RoutineLines::Known& each : lines) last_of_kind[each.kind] = &each;
  for (const RoutineLines::Known& each : lines) {
    const LineMatches& matches = routine_.matches_of(each);
    const RawLine raw{{each.line.data(), each.line.size() - 1}, splitter_.next_number()};
    if (!raw.text.empty()) clock_.count(matches, raw.text);
    read_numbers(matches, raw, last_of_kind[each.kind] == &each);
    if (each.line.back() == '\n') splitter_.skip_line();
  }
  keep_unsampled();
}

void LogReader::feed_at(std::string_view bytes, std::uint64_t line_number) {
  fixed_number_ = line_number;
  feed(bytes);
}

void LogReader::start_cell(std::string_view code, std::uint64_t line_number) {
  rejoiner_.finish();
  pause_streams();
  add_latest_events();
  Event start = event_for("run_start", {code, line_number});
  start.fields["command"] = quote_of(start).text;
  events_.add(std::move(start));
}

void LogReader::note_time(double after, double until) {
  rejoiner_.finish();
  noted_times_.push_back({after, until, splitter_.next_number(), clock_.position().progress});
}

Event LogReader::event_for(const char* kind, const RawLine& raw) {
  Event event = event_at(kind, line_of(raw));
  stream_of(raw.text).attribute(event, clock_.position());
  return event;
}

Line LogReader::line_of(const RawLine& raw) {
  return line_from(raw, formats_->prefixes().starts_of(raw.text));
}

StreamReader& LogReader::stream_of(std::string_view text) {
  return stream_of(text, formats_->prefixes().starts_of(text));
}

StreamReader& LogReader::stream_of(std::string_view text, const LineStarts& starts) {
  constexpr std::size_t most_streams = 1024;
  const Stream& stream = formats_->prefixes().stream(text, starts);
  if (const auto known = streams_.find(stream.key); known != streams_.end()) return known->second;
  if (streams_.size() == most_streams) {
    pause_streams();
    streams_.clear();
  }
  return streams_.try_emplace(stream.key, ++stream_count_, stream.origin, *formats_, events_)
      .first->second;
}

void LogReader::pause_streams() {
  for (auto& entry : streams_) entry.second.pause();
}

void LogReader::read(const RawLine& raw) {
  constexpr std::uint64_t lines_followed_per_stream = 100;
  const MatchAhead::Matched* const known = ahead_ != nullptr ? ahead_->find(raw.text) : nullptr;
  const LineStarts starts =
      known != nullptr ? known->starts : formats_->prefixes().starts_of(raw.text);
  const LineMatches& matches =
      known != nullptr ? known->matches : formats_->match(raw.text, starts);
  const Line line = line_from(raw, starts);
  new_shapes_ += starts.shape == no_shape ? 1 : 0;
  if (may_skim()) routine_.learn(raw.text, starts.text, matches, *formats_);
  note_last_words(line.text, matches);
  // A message may be glued to the end of a progress bar, so the line's work comes before it.
  if (!raw.text.empty()) clock_.count(matches, raw.text);
  clock_.read_time(raw);
  read_numbers(matches, raw);
  keep_unsampled();
  if (opening_.is_repeated_by(line.text, matches)) {
    events_.add(event_for("run_start", raw));
    clock_.restart();
  }
  if (matches.is_alarming) alarming_.add(event_for("alarming_line", raw));

  excerpt_keeper_.add(raw, matches.is_significant() || matches.is_alarming);

  // Finding a line's stream takes time, and most lines are far from anything of interest.
  if (matches.is_significant()) {
    lines_to_follow_ = lines_followed_per_stream * (streams_.size() + 1);
    add_latest_events();
  }
  if (lines_to_follow_ != 0) {
    stream_of(raw.text, starts).read(line, matches, clock_.position());
    if (--lines_to_follow_ == 0) pause_streams();
  }
}

// keep_unsampled() must follow, while the line's text lives and before the clock reads a time.
inline void LogReader::read_numbers(const LineMatches& matches, const RawLine& raw,
                                    bool may_be_last) {
  if (may_be_last) {
    for (const LineMatches::Hit& hit : matches.latest) hold(hit, raw);
  }
  for (const LineMatches::Hit& hit : matches.series) {
    Unsampled& latest = unsampled_of(hit);
    if (const std::uint64_t weight = series_.weight_of(++latest.occurrences)) {
      latest.number = 0;
      add_sample(hit, raw, weight);
    } else if (may_be_last) {
      hold(hit, raw);
    }
  }
}

inline LogReader::Unsampled& LogReader::unsampled_of(const LineMatches::Hit& hit) {
  if (hit.message >= unsampled_.size()) unsampled_.resize(hit.message + 1);
  return unsampled_[hit.message];
}

inline void LogReader::hold(const LineMatches::Hit& hit, const RawLine& raw) {
  Unsampled& latest = unsampled_of(hit);
  if (latest.borrowed.data() == nullptr) borrowing_.push_back(hit.message);
  latest.borrowed = raw.text;
  latest.number = raw.number;
  latest.hit = hit;
  latest.position = clock_.position();
}

void LogReader::add_latest_events() {
  for (Unsampled& latest : unsampled_) {
    if (latest.number == 0 || !formats_->book().messages[latest.hit.message].latest) continue;
    const RawLine raw{latest.text, std::exchange(latest.number, 0)};
    for (Event& event : formats_->events_of(latest.hit, line_of(raw))) {
      stream_of(raw.text).attribute(event, latest.position);
      if (const auto elapsed = latest.elapsed) event.fields["logged_for"] = *elapsed;
      events_.add(std::move(event));
    }
  }
}

void LogReader::keep_unsampled() {
  for (const std::size_t message : borrowing_) {
    Unsampled& latest = unsampled_[message];
    latest.text = std::exchange(latest.borrowed, {});
    latest.elapsed = clock_.elapsed();
  }
  borrowing_.clear();
}

void LogReader::add_sample(const LineMatches::Hit& hit, const RawLine& raw, std::uint64_t weight) {
  for (Event& sample : formats_->events_of(hit, line_of(raw))) {
    stream_of(raw.text).attribute(sample, clock_.position());
    series_.add(std::move(sample), weight);
  }
}

TimedLog LogReader::finish_timed(std::vector<std::string>& notes) {
  splitter_.finish();
  unwrapper_.finish();
  rejoiner_.finish();
  add_latest_events();
  for (const Unsampled& latest : unsampled_) {
    if (latest.number != 0) add_sample(latest.hit, {latest.text, latest.number}, 1);
  }
  pause_streams();

  std::vector<Event> events = events_.take();
  attach_stacks(events);
  std::ranges::move(series_.take(), std::back_inserter(events));
  std::ranges::move(alarming_.take(), std::back_inserter(events));
  std::ranges::stable_sort(events, {},
                           [](const Event& event) { return event.quotes.front().line; });
  const LogPosition& end = clock_.position();
  for (Event& event : events) {
    event.fields["progress_after"] = end.progress - number_of(event, "progress").value_or(0);
    event.fields["bytes_after"] =
        static_cast<double>(end.bytes) - number_of(event, "bytes_before").value_or(0);
    for (Quote& quote : event.quotes) quote.source = source_;
    if (event.kind == "exit_status") event.fields["last_words"] = last_words_;
  }
  excerpt_ = {source_, excerpt_keeper_.take(events)};
  if (test_log_) tests_ = test_log_->finish(events);
  if (splitter_.first_cut_line() != 0) {
    notes.push_back(
        fmt::format("{} has lines of over {} KiB, first at line {}; only their two ends were read.",
                    source_, longest_line / os::kib, splitter_.first_cut_line()));
  }
  return {std::move(events), noted_times_.empty() ? clock_.take_marks() : std::move(noted_times_),
          end.progress};
}

std::string read_log_text(std::string_view text, std::string source, LogFormats& formats,
                          Evidence& evidence) {
  LogReader reader(std::move(source), formats);
  reader.feed(text);
  std::ranges::move(reader.finish(evidence.notes), std::back_inserter(evidence.events));
  reader.move_excerpt_and_tests_to(evidence);
  return reader.last_words();
}

}  // namespace cutriage::analyzer
