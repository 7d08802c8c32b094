// Each access opens its file anew, which is what makes NFS fetch it.

#include "supervisor/peers/peers.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/recording/format/job_files.h"

namespace cutriage::supervisor::hang {
namespace {

constexpr int create_flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW;

}  // namespace

Peers::Peers(std::filesystem::path folder, std::string own_name)
    : folder_(std::move(folder)), own_name_(std::move(own_name)) {
  watch();
  set_doubt(false);
}

Peers::~Peers() {
  if (folder_.empty()) return;
  finish_watching();
  set_doubt(false);
  rmdir((folder_ / recording::doubters_name).c_str());
  if (rmdir((folder_ / recording::watchers_name).c_str()) != 0 && errno != ENOENT) return;
  unlink((folder_ / recording::progress_name).c_str());
  rmdir(folder_.c_str());
}

bool Peers::exchange(bool has_progressed) {
  if (folder_.empty()) return false;
  const std::filesystem::path file = folder_ / recording::progress_name;
  if (std::string news = os::read_text(file); !news.empty() && news != last_news_) {
    last_news_ = std::move(news);
    has_met_others_ = true;
    return true;
  }
  if (has_progressed) {
    watch();  // an earlier attempt's last supervisor may have removed the folder
    // Of a fixed size, so that the file need not be truncated first.
    const std::string news =
        fmt::format("{:016x} {:016x}\n", std::hash<std::string>()(own_name_), ++told_);
    const os::Descriptor output(open(file.c_str(), create_flags, 0600));
    if (output && os::write_all(output.get(), news)) last_news_ = news;
  }
  return false;
}

void Peers::watch() {
  if (folder_.empty()) return;
  mkdir(folder_.c_str(), 0700);
  mkdir((folder_ / recording::watchers_name).c_str(), 0700);
  const os::Descriptor mark(
      open((folder_ / recording::watchers_name / own_name_).c_str(), create_flags, 0600));
}

void Peers::finish_watching() {
  if (!folder_.empty()) unlink((folder_ / recording::watchers_name / own_name_).c_str());
}

bool Peers::is_any_watching() {
  std::error_code missing;
  const bool is_any = !folder_.empty() &&
                      !std::filesystem::is_empty(folder_ / recording::watchers_name, missing) &&
                      !missing;
  has_met_others_ |= is_any;
  return is_any;
}

std::size_t Peers::count_watchers() const {
  if (folder_.empty()) return 1;
  std::error_code missing;
  std::size_t count = 0;
  for (std::filesystem::directory_iterator each(folder_ / recording::watchers_name, missing), end;
       each != end; each.increment(missing))
    ++count;
  return count;
}

void Peers::set_doubt(bool is_in_doubt) {
  if (folder_.empty() || std::exchange(is_in_doubt_, is_in_doubt) == is_in_doubt) return;
  const std::filesystem::path mark = folder_ / recording::doubters_name / own_name_;
  if (is_in_doubt) {
    mkdir(mark.parent_path().c_str(), 0700);
    os::Descriptor(open(mark.c_str(), create_flags, 0600)).reset();
  } else {
    unlink(mark.c_str());
  }
}

bool Peers::is_any_in_doubt() const {
  std::error_code missing;
  return !folder_.empty() &&
         !std::filesystem::is_empty(folder_ / recording::doubters_name, missing) && !missing;
}

}  // namespace cutriage::supervisor::hang
