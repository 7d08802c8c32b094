#include "supervisor/gpu/gpu_watch.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/supervision.h"
#include "supervisor/gpu/holders.h"
#include "supervisor/gpu/jupyter_kernels.h"
#include "supervisor/gpu/nvml.h"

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
    sample.gpus = list_gpus();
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

// False when the supervisor has gone. A job that survives one OOM after another gets at most one
// sample a second.
bool wait_for_request(int channel, int notices, bool rest_first) {
  std::array<pollfd, 2> watched{{{channel, POLLIN}, {notices, POLLIN}}};
  if (!rest_first || !os::is_readable_within(channel, 1s)) poll(watched.data(), watched.size(), -1);
  char request = 0;
  for (int count = 0; count < 1024 && recv(notices, &request, 1, MSG_DONTWAIT) >= 0;) ++count;
  return recv(channel, &request, 1, MSG_DONTWAIT) != 0;
}

// Each sample is sent twice: as it begins, and with its result.
void serve_gpu_samples(int channel, int notices, pid_t supervisor, bool samples_at_start) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "cutriage-nvml");
  if ((!samples_at_start && !wait_for_request(channel, notices, false)) || !load_nvml()) return;
  for (int count = 0; count == 0 || wait_for_request(channel, notices, count > 2); ++count) {
    GpuSamples one{{{.began_ns = os::wall_clock_ns()}}};
    for (int part = 0; part < 2; ++part) {
      if (part == 1) take_sample(one.looks.front(), supervisor);
      const std::string text = recording::gpu_samples_text(one);
      send(channel, text.data(), text.size(), MSG_NOSIGNAL);
    }
  }
}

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
      serve_gpu_samples(channel, notices.get(), supervisor, samples_at_start);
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
    auto& samples = samples_.looks;
    if (!samples.empty() && samples.back().ended_ns == 0) samples.pop_back();
    if (samples.size() == most_gpu_samples) samples.erase(samples.begin() + 1);
    samples.push_back(recording::parse_gpu_samples(text, "NVML's answer").looks.at(0));
    if (job_folder_.empty()) return;
    os::replace_file(job_folder_ / recording::gpu_samples_name,
                     recording::gpu_samples_text(samples_));
  } catch (const std::runtime_error&) {
    return;  // the disk is full; the job goes on
  }
}

void GpuWatch::ask_for_sample() {
  asked_ns_ = os::wall_clock_ns();
  send(descriptor(), "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

const GpuSamples& GpuWatch::wait_for_sample(os::Clock::duration patience) {
  while (channel_) {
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
