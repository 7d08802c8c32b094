#include "supervisor/output/output_capture.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/tasks.h"
#include "lib/recording/format/job_files.h"
#include "lib/secrets/secrets.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor {
namespace {

// None if the job cannot write there.
std::optional<struct stat> writable_file(int fd) {
  struct stat file{};
  if (fstat(fd, &file) != 0 || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY) return std::nullopt;
  return file;
}

std::string read_range(int fd, off_t start, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(pread(fd, bytes.data(), size, start), 0));
  return bytes;
}

std::string read_ends(int fd, off_t start) {
  const off_t end = lseek(fd, 0, SEEK_END);
  if (end < start) start = 0;  // the file was rotated
  const auto total = static_cast<std::size_t>(end - start);
  const std::size_t head = std::min(total, recording::output_head_size);
  const std::size_t tail = std::min(total - head, recording::output_tail_size);
  return recording::join_ends(read_range(fd, start, head),
                              read_range(fd, end - static_cast<off_t>(tail), tail), total);
}

}  // namespace

OutputCapture::OutputCapture(const fs::path& folder) : folder_(folder) {
  const auto out = writable_file(STDOUT_FILENO);
  const auto err = writable_file(STDERR_FILENO);
  // Two channels to one file would reorder the job's lines.
  if (out && err && out->st_dev == err->st_dev && out->st_ino == err->st_ino) {
    add({STDOUT_FILENO, STDERR_FILENO}, folder / "output");
    return;
  }
  if (out) add({STDOUT_FILENO}, folder / "stdout");
  if (err) add({STDERR_FILENO}, folder / "stderr");
}

void OutputCapture::add(std::vector<int> job_descriptors, const fs::path& stem) {
  const int fd = job_descriptors.front();
  Stream stream{.job_descriptors = std::move(job_descriptors),
                .stem = stem,
                .bursts = BurstLog(os::wall_clock_ns())};
  const auto file = writable_file(fd);
  if (!file) return;
  if (S_ISREG(file->st_mode)) {
    const std::string link = fmt::format("/proc/self/fd/{}", fd);  // reopened, to be readable
    stream.file = os::Descriptor(open(link.c_str(), O_RDONLY | O_CLOEXEC));
    stream.jobs_file = os::Descriptor(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    stream.appends = (fcntl(fd, F_GETFL) & O_APPEND) != 0;
    stream.file_start = stream.appends ? file->st_size : lseek(fd, 0, SEEK_CUR);
  } else if (S_ISFIFO(file->st_mode) || isatty(fd) != 0) {
    stream.relay = std::make_unique<Relay>(fd, fs::path(stem) += recording::live_output_suffix);
  }
  if (stream.file || stream.relay) {
    streams_.push_back(std::move(stream));
  } else if (stream.job_descriptors.back() == STDERR_FILENO) {
    os::replace_file(stem.parent_path() / recording::mark::unread, "");
  }
}

void OutputCapture::connect_job() const {
  for (const Stream& stream : streams_) {
    if (!stream.relay) continue;
    for (const int fd : stream.job_descriptors) dup2(stream.relay->job_end(), fd);
  }
}

void OutputCapture::release_job_ends() {
  for (Stream& stream : streams_) {
    if (stream.relay) stream.relay->close_job_end();
  }
}

std::string OutputCapture::terminals() const {
  std::vector<std::string> entries;
  for (const Stream& stream : streams_) {
    if (stream.relay && !stream.relay->terminal_entry().empty())
      entries.push_back(stream.relay->terminal_entry());
  }
  return join(entries, ",");
}

std::vector<int> OutputCapture::descriptors() const {
  std::vector<int> result = files();
  for (const Stream& stream : streams_) {
    if (stream.relay) std::ranges::copy(stream.relay->descriptors(), std::back_inserter(result));
  }
  return result;
}

std::vector<int> OutputCapture::files() const {
  std::vector<int> result;
  for (const Stream& stream : streams_) {
    if (stream.file) result.push_back(stream.file.get());
    if (stream.jobs_file) result.push_back(stream.jobs_file.get());
  }
  return result;
}

void OutputCapture::child_ended(pid_t child, int status) {
  for (Stream& stream : streams_) {
    if (stream.relay) stream.relay->child_ended(child, status);
  }
}

void OutputCapture::copy_window_size() const {
  for (const Stream& stream : streams_) {
    if (stream.relay) stream.relay->copy_window_size();
  }
}

std::vector<OutputCapture::Gain> OutputCapture::gains_since(std::vector<std::uint64_t>& offsets,
                                                            std::size_t limit) const {
  offsets.resize(streams_.size());
  std::vector<Gain> gains;
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    const Stream& stream = streams_[i];
    const std::uint64_t end =
        stream.relay ? stream.relay->total() : lseek(stream.file.get(), 0, SEEK_END);
    const std::uint64_t start = std::exchange(offsets[i], end);
    if (start == end) continue;
    Gain& gain = gains.emplace_back(Gain{.is_relayed = stream.relay != nullptr});
    if (end < start || end - start > limit) continue;
    gain.text = stream.relay
                    ? stream.relay->recent(start, end)
                    : read_range(stream.file.get(), static_cast<off_t>(start), end - start);
  }
  return gains;
}

std::string OutputCapture::text_since(std::vector<std::uint64_t>& offsets) const {
  constexpr std::uint64_t overlap = 256;  // for a line that was only partly written
  offsets.resize(streams_.size());
  std::string gained;
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    const Stream& stream = streams_[i];
    const auto size = [&]() -> std::uint64_t {
      return stream.relay ? stream.relay->total() : lseek(stream.file.get(), 0, SEEK_END);
    };
    const std::uint64_t earlier = std::exchange(offsets[i], size());
    if (earlier == offsets[i]) continue;
    const std::string text =
        stream.relay ? stream.relay->text() : read_ends(stream.file.get(), stream.file_start);
    // The stream may have grown while it was read. A rotated file is new as a whole.
    const std::uint64_t fresh = earlier > offsets[i] ? text.size() : size() - earlier + overlap;
    gained.append(text, text.size() - std::min<std::uint64_t>(fresh, text.size())) += '\n';
  }
  return gained;
}

std::vector<fs::path> OutputCapture::store_files() const {
  std::vector<fs::path> stored;
  for (const Stream& stream : streams_) {
    if (!stream.file || has_other_writers(stream)) continue;
    stored.push_back(fs::path(stream.stem) += recording::output_suffix);
    os::replace_file(stored.back(),
                     secrets::masked(read_ends(stream.file.get(), stream.file_start)));
  }
  return stored;
}

// lseek and fstat would wait while a write of the job's hangs on a file server.
std::optional<std::uint64_t> OutputCapture::written_to(const Stream& stream) {
  if (stream.relay) return stream.relay->total();
  const std::string name = fmt::format("fdinfo/{}", stream.jobs_file.get());
  const std::string info = os::read_task_file(getpid(), getpid(), name.c_str());
  constexpr std::string_view label = "pos:\t";
  const auto offset =
      info.starts_with(label) ? leading_number(info.substr(label.size())) : std::nullopt;
  if (!offset) return std::nullopt;
  return *offset - std::min<std::uint64_t>(*offset, stream.file_start);
}

// An appending write leaves the offset at the file's end. So what lies past the job's offset is
// another writer's. Lines between the job's own cannot be told.
bool OutputCapture::has_other_writers(const Stream& stream) {
  if (!stream.appends) return false;
  const off_t size = lseek(stream.file.get(), 0, SEEK_END);
  return size > std::max(lseek(stream.jobs_file.get(), 0, SEEK_CUR), stream.file_start);
}

std::chrono::milliseconds OutputCapture::sample_times() {
  constexpr std::chrono::milliseconds shortest_rest(50);
  constexpr std::chrono::milliseconds longest_rest(1000);
  bool has_grown = false;
  for (Stream& stream : streams_) {
    const std::uint64_t before_ns = os::wall_clock_ns();
    if (const auto size = written_to(stream))
      has_grown |= stream.bursts.sample(*size, before_ns, os::wall_clock_ns());
  }
  rest_ = std::clamp(has_grown ? rest_ / 2 : rest_ * 5 / 4, shortest_rest, longest_rest);
  return rest_;
}

std::vector<std::string> OutputCapture::finish() {
  // All streams catch up before the first write, which may fail.
  std::vector<std::string> texts;
  recording::OutputTimes times;
  for (Stream& stream : streams_) {
    const std::string text =
        stream.relay ? stream.relay->finish() : read_ends(stream.file.get(), stream.file_start);
    const off_t end = stream.relay ? static_cast<off_t>(stream.relay->total())
                                   : lseek(stream.file.get(), 0, SEEK_END) - stream.file_start;
    recording::StreamTimes& own =
        times.streams[stream.stem.filename().string().append(recording::output_suffix)];
    own.has_other_writers = has_other_writers(stream);
    texts.push_back(secrets::masked(text));
    if (end <= 0) continue;  // empty, or rotated
    stream.bursts.sample(end, os::wall_clock_ns(), os::wall_clock_ns());
    own.bursts = stream.bursts.in_text(text, end);
    move_to_masked(own.bursts, text, texts.back());
  }
  // The ending can still be stored and told, and a relay's ring has the same text.
  const auto unless_disk_is_full = [](const auto& write) {
    try {
      write();
    } catch (const std::system_error& error) {
      if (error.code().value() != ENOSPC && error.code().value() != EDQUOT) throw;
    }
  };
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    unless_disk_is_full([&] {
      os::replace_file(fs::path(streams_[i].stem) += recording::output_suffix, texts[i]);
      fs::remove(fs::path(streams_[i].stem) += recording::live_output_suffix);
    });
  }
  if (std::ranges::any_of(texts, std::not_fn(&std::string::empty)))
    unless_disk_is_full([&] { recording::write_output_times(folder_, times); });
  return texts;
}

void reserve_closed_standard_descriptors() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
}

bool say_if_possible(std::string_view message) {
  pollfd request{STDERR_FILENO, POLLOUT, 0};
  const bool is_writable = poll(&request, 1, 0) == 1 && (request.revents & POLLOUT) != 0;
  if (is_writable) os::say(message);
  return is_writable;
}

}  // namespace cutriage::supervisor
