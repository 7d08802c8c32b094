#include "confirm/run/commentary.h"

#include <unistd.h>

#include <cmath>

#include "confirm/run/horizon.h"
#include "lib/os/files.h"
#include "lib/os/units.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"

namespace cutriage::confirm {
namespace {

constexpr std::string_view wipe_line = "\r\x1b[K";
constexpr std::string_view lead = "cutriage: ";
constexpr double between_lines = 60;
constexpr double between_updates = 0.25;

// To a tenth of a second, and to whole seconds from 10 s on.
std::string time_text(double seconds) {
  const std::uint64_t step = seconds >= 10 ? os::second : os::second / 10;
  return duration_text(std::max<long>(std::lround(seconds * 1e9 / static_cast<double>(step)), 1) *
                       step);
}

}  // namespace

std::string outcome_text(const Run& run) {
  const std::string work = progress_text(run.progress);
  const std::string after =
      " after " + (work.empty() ? "" : work + " and ") + time_text(run.seconds);
  switch (run.ending) {
    case Ending::failed:
      return "failed" + after;
    case Ending::completed:
      return "survived: it ended well" + after;
    case Ending::went_far:
      return "survived: it was stopped" + after;
    case Ending::ended_early:
      return "ended well" + after + ", long before the point of failure";
    case Ending::hid_crash:
      return "exited with 0" + after + ", though one of its processes crashed";
    case Ending::timed_out:
      return "timed out" + after;
    case Ending::stalled:
      return "made no more progress, and was stopped" + after;
    case Ending::kept_growing:
      return "was stopped" + after + ", with its GPU memory still growing, as in a leak";
  }
  return "";
}

void tell(const std::string& text) {
  std::string lines;
  for (const std::string& line : wrap(printable(text), page_width - lead.size())) {
    const std::string start = lines.empty() ? std::string(lead) : std::string(lead.size(), ' ');
    lines.append(inert_line(start + line)) += '\n';
  }
  os::write_all(STDERR_FILENO, lines);
}

RunStatus::RunStatus(std::string title)
    : title_(std::move(title)),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_(on_terminal_ ? 0 : between_lines) {}

RunStatus::~RunStatus() {
  if (is_shown_) os::write_all(STDERR_FILENO, wipe_line);
}

void RunStatus::show(const Progress& progress, double seconds) {
  if (seconds < next_) return;
  next_ = seconds + (on_terminal_ ? between_updates : between_lines);
  const std::string work = progress_text(progress);
  const std::string state = ": " + (work.empty() ? "" : work + ", ") + time_text(seconds);
  if (!on_terminal_) {
    tell(title_ + state + " so far");
    return;
  }
  constexpr std::size_t longest_title = 38;  // a line that wraps cannot be wiped
  is_shown_ = true;
  os::write_all(STDERR_FILENO, std::string(wipe_line).append(lead) +
                                   shorten(printable(title_), longest_title) + state);
}

}  // namespace cutriage::confirm
