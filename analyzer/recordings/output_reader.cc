#include "analyzer/recordings/output_reader.h"

#include <algorithm>
#include <map>

#include "analyzer/logs/learned_prefix.h"
#include "analyzer/logs/log_reader.h"
#include "analyzer/recordings/or_note.h"
#include "analyzer/recordings/recorded_process.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/store/output_buffer.h"
#include "lib/recording/store/output_times.h"
#include "lib/recording/store/run_folder.h"

namespace cutriage::analyzer {
namespace {

// A ring buffer remains if the supervisor was killed or is still running. In the second case a log
// may replace it at any moment.
std::map<fs::path, std::string> texts_in(const fs::path& folder, std::vector<std::string>& notes) {
  std::map<fs::path, std::string> texts;
  for (const fs::path& ring : recording::files_with_suffix(folder, recording::live_output_suffix)) {
    std::vector<std::string> problems;
    or_note(problems, [&] { texts[ring] = recording::OutputBuffer::read(ring); });
    if (!problems.empty() && fs::exists(ring)) notes.push_back(problems.front());
  }
  for (const fs::path& log : recording::files_with_suffix(folder, recording::output_suffix)) {
    texts.erase(fs::path(log).replace_extension(recording::live_output_suffix));
    or_note(notes, [&] { texts[log] = os::read_file(log); });
  }
  return texts;
}

void feed_in_bursts(std::string_view text, const recording::StreamTimes& times, LogFormats& formats,
                    LogReader& reader) {
  PrefixRemover remover(text, formats, reader);
  std::size_t fed = 0;
  for (const recording::OutputBurst& burst : times.bursts) {
    const std::size_t end = std::clamp<std::uint64_t>(burst.end, fed, text.size());
    remover.feed(text.substr(fed, end - fed));
    reader.note_time(seconds_between(0, burst.after_ns), seconds_between(0, burst.until_ns));
    fed = end;
  }
  remover.feed(text.substr(fed));
  remover.finish();
}

}  // namespace

std::string read_output(const fs::path& folder, LogFormats& formats, Evidence& evidence) {
  recording::OutputTimes times;
  or_note(evidence.notes, [&] { times = recording::read_output_times(folder); });
  std::string last_words;
  std::vector<TimedLog> logs;
  for (const auto& [path, text] : texts_in(folder, evidence.notes)) {
    if (text.empty()) continue;
    const recording::StreamTimes& own = times.streams[path.filename()];
    LogReader reader(path.string(), formats);
    feed_in_bursts(text, own, formats, reader);
    TimedLog& log = logs.emplace_back(reader.finish_timed(evidence.notes));
    // The log's own timestamps may be of any time zone.
    if (own.bursts.empty()) log.marks.clear();
    for (Event& event : log.events) {
      if (own.has_other_writers) event.fields["in_shared_file"] = true;
    }
    reader.move_excerpt_and_tests_to(evidence);
    if (last_words.empty()) last_words = reader.last_words();
  }
  share_clock(logs, evidence.events);
  for (TimedLog& log : logs) std::ranges::move(log.events, std::back_inserter(evidence.events));
  return last_words;
}

}  // namespace cutriage::analyzer
