#include "supervisor/output/output_capture.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "lib/os/child_process.h"
#include "lib/os/files.h"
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

OutputCapture::OutputCapture(const fs::path& folder) {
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
  Stream stream{.job_descriptors = std::move(job_descriptors), .stem = stem};
  const auto file = writable_file(fd);
  if (!file) return;
  if (S_ISREG(file->st_mode)) {
    const std::string link = fmt::format("/proc/self/fd/{}", fd);  // reopened, to be readable
    stream.file = os::Descriptor(open(link.c_str(), O_RDONLY | O_CLOEXEC));
    const bool appends = (fcntl(fd, F_GETFL) & O_APPEND) != 0;
    stream.file_start = appends ? file->st_size : lseek(fd, 0, SEEK_CUR);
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

std::uint64_t OutputCapture::relayed_bytes() const {
  std::uint64_t bytes = 0;
  for (const Stream& stream : streams_) bytes += stream.relay ? stream.relay->total() : 0;
  return bytes;
}

std::uint64_t OutputCapture::file_bytes() const {
  std::uint64_t bytes = 0;
  for (const Stream& stream : streams_) {
    struct stat file{};
    if (stream.file && fstat(stream.file.get(), &file) == 0) bytes += file.st_size;
  }
  return bytes;
}

void OutputCapture::finish() const {
  // All streams catch up before the first write, which may fail.
  std::vector<std::string> texts;
  texts.reserve(streams_.size());
  for (const Stream& stream : streams_) {
    texts.push_back(stream.relay ? stream.relay->finish()
                                 : read_ends(stream.file.get(), stream.file_start));
  }
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    try {
      os::replace_file(fs::path(streams_[i].stem) += recording::output_suffix,
                       secrets::masked(std::move(texts[i])));
    } catch (const std::system_error& error) {
      // The ending can still be stored and told, and a relay's ring has the same text.
      if (error.code().value() == ENOSPC || error.code().value() == EDQUOT) continue;
      throw;
    }
    fs::remove(fs::path(streams_[i].stem) += recording::live_output_suffix);
  }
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
