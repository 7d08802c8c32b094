#include "pipeline/progress_line.h"

#include <fmt/format.h>
#include <unistd.h>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"

namespace cutriage::pipeline {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view wipe_line = "\r\x1b[K";

}  // namespace

ProgressLine::ProgressLine()
    : on_terminal_(isatty(STDERR_FILENO) != 0), next_update_(os::Clock::now() + 500ms) {}

ProgressLine::~ProgressLine() {
  if (shown_) os::write_all(STDERR_FILENO, wipe_line);
}

void ProgressLine::operator()(const std::string& name, std::uint64_t done, std::uint64_t size) {
  if (!on_terminal_ || os::Clock::now() < next_update_) return;
  next_update_ = os::Clock::now() + 200ms;
  shown_ = true;
  const std::string share =
      size >= done && size != 0 ? fmt::format(" ({}%)", 100 * done / size) : "";
  os::write_all(STDERR_FILENO,
                fmt::format("{}cutriage: reading {}: {}{}", wipe_line,
                            shorten(printable(base_name(name)), 40), size_text(done), share));
}

void ProgressLine::count(std::uint64_t done, std::uint64_t total) {
  constexpr std::uint64_t many = 1000;
  const auto now = os::Clock::now();
  const bool is_due = on_terminal_
                          ? now >= next_update_
                          : now >= next_update_ + 10s ||
                                (total >= many && 10 * done / total > 10 * counted_ / total);
  if (!is_due) return;
  next_update_ = now + 200ms;
  counted_ = done;
  shown_ = on_terminal_;
  os::write_all(STDERR_FILENO,
                fmt::format("{}cutriage: read {} of {} inputs{}", on_terminal_ ? wipe_line : "",
                            done, total, on_terminal_ ? "" : "\n"));
}

}  // namespace cutriage::pipeline
