#include "supervisor/gpu/gpu_watch.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/supervision.h"
#include "supervisor/gpu/holders.h"
#include "supervisor/gpu/jupyter_kernels.h"
#include "supervisor/gpu/nvml.h"
#include "supervisor/gpu/xid_watch.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;
using recording::GpuSample;
using recording::GpuSamples;
using std::chrono::nanoseconds;

constexpr std::size_t most_gpu_samples = 4;  // the first, and the latest
constexpr std::size_t most_holders = 16;
constexpr auto stuck_after = 2s;

void take_sample(GpuSample& sample, pid_t supervisor) {
  try {
    GpuSample listed = list_gpus();
    sample.gpus = std::move(listed.gpus);
    sample.lost = std::move(listed.lost);
  } catch (const std::runtime_error& error) {
    sample.problem = error.what();
  }
  for (recording::Gpu& gpu : sample.gpus) {
    std::ranges::stable_sort(gpu.holders, std::greater(), &recording::GpuHolder::bytes);
    gpu.holders.resize(std::min(gpu.holders.size(), most_holders));
    for (recording::GpuHolder& holder : gpu.holders) identify_holder(holder, supervisor);
  }
  recognize_jupyter_kernels(sample.gpus);
  sample.ended_ns = os::wall_clock_ns();
}

// The child, which alone calls NVML.
class GpuServer {
 public:
  GpuServer(int channel, int notices, pid_t supervisor, const std::filesystem::path& job_folder)
      : channel_(channel),
        notices_(notices),
        supervisor_(supervisor),
        xids_(job_folder, supervisor) {}

  void serve(bool samples_at_start) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "cutriage-nvml");
    if (!load_nvml()) return;
    for (int count = 0; (count == 0 && samples_at_start) || wait_for_request(count > 2); ++count) {
      // Each sample is sent twice: as it begins, and with its result.
      GpuSamples one{{{.began_ns = os::wall_clock_ns()}}};
      tell(one);
      tell_xids();  // first, since a sick GPU may block the rest
      xids_.pause();
      take_sample(one.looks.front(), supervisor_);
      one.xids = xids_.take();
      tell(one);
      xids_.resume(one.looks.front().gpus);
    }
  }

 private:
  void tell(const GpuSamples& news) const {
    const std::string text = recording::gpu_samples_text(news);
    send(channel_, text.data(), text.size(), MSG_NOSIGNAL);
  }

  // A message with no sample also says that the job has used a GPU.
  void tell_xids() {
    const GpuSamples news{.xids = xids_.take()};
    if (!news.xids.empty() || (xids_.saw_gpu_in_use() && !std::exchange(told_of_use_, true)))
      tell(news);
  }

  // False when the supervisor has gone. A job that survives one OOM after another gets at most one
  // sample a second.
  bool wait_for_request(bool rest_first) {
    std::array<pollfd, 2> watched{{{channel_, POLLIN}, {notices_, POLLIN}}};
    if (rest_first && !os::is_readable_within(channel_, 1s)) xids_.follow_job();
    while (poll(watched.data(), watched.size(), 1000) == 0) {
      xids_.follow_job();
      tell_xids();
    }
    char request = 0;
    for (int count = 0; count < 1024 && recv(notices_, &request, 1, MSG_DONTWAIT) >= 0;) ++count;
    return recv(channel_, &request, 1, MSG_DONTWAIT) != 0;
  }

  int channel_;
  int notices_;
  pid_t supervisor_;
  XidWatch xids_;
  bool told_of_use_ = false;
};

}  // namespace

GpuWatch::GpuWatch(std::filesystem::path job_folder, const std::string& socket_name,
                   bool samples_at_start)
    : job_folder_(std::move(job_folder)), asked_ns_(os::wall_clock_ns()) {
  try {
    auto ends = os::socket_pair();
    const os::Descriptor notices =
        os::listen_for_nudges(socket_name + recording::gpu_socket_suffix);
    const pid_t supervisor = getpid();
    const int channel = ends.second.get();
    child_ = os::fork_child({channel, notices.get()}, [&] {
      GpuServer(channel, notices.get(), supervisor, job_folder_).serve(samples_at_start);
    });
    channel_ = std::move(ends.first);
  } catch (const std::system_error&) {
    return;
  }
}

GpuWatch::~GpuWatch() {
  if (child_ != 0) kill(child_, SIGKILL);
}

void GpuWatch::receive() {
  const ssize_t size = recv(descriptor(), nullptr, 0, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT);
  std::string text(std::max<ssize_t>(size, 0), '\0');
  if (size <= 0 || recv(descriptor(), text.data(), text.size(), MSG_DONTWAIT) != size) {
    channel_.reset();
    return;
  }
  try {
    GpuSamples news = recording::parse_gpu_samples(text, "NVML's answer");
    for (recording::XidEvent& xid : news.xids) recording::add_xid(std::move(xid), samples_.xids);
    job_used_gpu_ = job_used_gpu_ || news.looks.empty();
    auto& samples = samples_.looks;
    for (GpuSample& sample : news.looks) {
      if (!samples.empty() && samples.back().ended_ns == 0) samples.pop_back();
      if (samples.size() == most_gpu_samples) samples.erase(samples.begin() + 1);
      samples.push_back(std::move(sample));
    }
    if (job_folder_.empty()) return;
    os::replace_file(job_folder_ / recording::gpu_samples_name,
                     recording::gpu_samples_text(samples_));
  } catch (const std::runtime_error&) {
    return;  // the disk is full; the job goes on
  }
}

void GpuWatch::ask_for_sample() {
  has_asked_ = true;
  asked_ns_ = os::wall_clock_ns();
  send(descriptor(), "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

const GpuSamples& GpuWatch::wait_for_sample(os::Clock::duration usual,
                                            os::Clock::duration after_gpu_use) {
  while (channel_) {
    const auto patience = job_used_gpu_ && has_asked_ ? std::max(usual, after_gpu_use) : usual;
    const GpuSample last = samples_.looks.empty() ? GpuSample() : samples_.looks.back();
    if (last.ended_ns != 0 && last.began_ns >= asked_ns_) break;
    const bool is_stuck = last.began_ns != 0 && last.ended_ns == 0 &&
                          nanoseconds(asked_ns_) > nanoseconds(last.began_ns) + stuck_after;
    const nanoseconds waited(os::wall_clock_ns() - asked_ns_);
    if (!os::is_readable_within(descriptor(),
                                is_stuck ? 0s : std::min(patience - waited, patience)))
      break;
    receive();
  }
  return samples_;
}

}  // namespace cutriage::supervisor
