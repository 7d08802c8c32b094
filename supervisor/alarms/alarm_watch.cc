#include "supervisor/alarms/alarm_watch.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/times.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <thread>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/proc.h"
#include "lib/os/sockets.h"
#include "supervisor/output/output_capture.h"
#include "supervisor/peers/shared_folder.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_analysis = 30s;

void die_with(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(0);
}

// The processor time of this process and of its analyses.
std::chrono::milliseconds work_so_far() {
  tms used{};
  times(&used);
  return 1000ms * (used.tms_utime + used.tms_stime + used.tms_cutime + used.tms_cstime) /
         sysconf(_SC_CLK_TCK);
}

struct AlarmWatcher {
  static constexpr int rest_per_work = 20;
  static constexpr auto shortest_rest = 500ms;
  static constexpr auto longest_rest = 60s;
  static constexpr auto time_to_retry = 5s;
  // A job that is about to fail by itself keeps its own ending.
  static constexpr auto time_to_fail = 2s;
  // Thousands of ranks may be asking one file server.
  static constexpr auto rest_from_peers = 5s;

  Kinds wait_for_alarm() {
    for (os::Clock::duration rest = shortest_rest;;) {
      std::this_thread::sleep_for(rest);
      const auto start = work_so_far();
      try {
        if (const Kinds found = ended_elsewhere() | sample()) return found;
      } catch (const std::exception&) {
        suspected = policy->fail_on;  // the disk or memory was full, so try again
      }
      rest = std::clamp<os::Clock::duration>(rest_per_work * (work_so_far() - start), shortest_rest,
                                             longest_rest);
    }
  }

  // Each sign is judged twice, since the rest of a traceback may still have been on its way.
  Kinds sample() {
    const RecordedSigns earlier =
        std::exchange(recorded, signs_in_processes(folder, time_to_retry));
    const Kinds signs =
        recorded.since(earlier) | signs_in_output(output->text_since(offsets), policy->fail_on);
    const Kinds wanted = (signs | std::exchange(suspected, signs)) & policy->fail_on;
    if (wanted == 0 || (analyze() & wanted) == 0) return 0;
    do {
      std::this_thread::sleep_for(time_to_fail);
    } while (os::amount_of(os::read_text(os::proc_path(job, "status")), "CoreDumping") == 1U);
    return analyze() & wanted;
  }

  [[nodiscard]] Kinds analyze() const {
    const std::vector<fs::path> copies = output->store_files();
    const Kinds found = find_alarms(*policy, folder).all;
    // If the supervisor were killed later, they would pass for the job's last words.
    for (const fs::path& copy : copies) fs::remove(copy);
    return found;
  }

  Kinds ended_elsewhere() {
    if (shared_folder.empty() || os::Clock::now() - asked_peers < rest_from_peers) return 0;
    asked_peers = os::Clock::now();
    for (const Kinds each : {kind::crash, kind::oom, kind::nan}) {
      if ((each & policy->fail_on) != 0 &&
          is_claimed(shared_folder,
                     fmt::format("{}{}", recording::mark::ended_for, name_of_kind(each))))
        return each;
    }
    return 0;
  }

  const AlarmPolicy* policy;
  pid_t job;
  fs::path folder;
  fs::path shared_folder;
  const OutputCapture* output;
  std::vector<std::uint64_t> offsets;
  RecordedSigns recorded;
  Kinds suspected = 0;
  os::Clock::time_point asked_peers = os::Clock::now();
};

}  // namespace

Alarms find_alarms(const AlarmPolicy& policy, const fs::path& folder) {
  const auto ends = os::socket_pair();
  const int theirs = ends.second.get();
  const pid_t child = os::fork_child({theirs}, [&, parent = getpid()] {
    die_with(parent);
    const Alarms found = policy.find(folder);
    send(theirs, &found, sizeof(found), MSG_NOSIGNAL);
  });
  os::wait_or_kill(child, longest_analysis);
  Alarms found;
  recv(ends.first.get(), &found, sizeof(found), MSG_DONTWAIT);
  return found;
}

void AlarmWatch::start(const AlarmPolicy& policy, pid_t job, const fs::path& folder,
                       const fs::path& shared_folder, const OutputCapture& output) {
  if (policy.fail_on == 0) return;
  try {
    auto ends = os::socket_pair();
    const int theirs = ends.second.get();
    std::vector<int> kept = output.files();
    kept.push_back(theirs);
    watcher_ = os::fork_child(kept, [&, supervisor = getpid()] {
      prctl(PR_SET_NAME, "alarm-watch");
      die_with(supervisor);
      const Kinds found =
          AlarmWatcher{&policy, job, folder, shared_folder, &output}.wait_for_alarm();
      send(theirs, &found, sizeof(found), MSG_NOSIGNAL);
    });
    channel_ = std::move(ends.first);
  } catch (const std::system_error& error) {
    say_if_possible(fmt::format("{}; --fail-on applies only at the job's end", error.what()));
  }
}

Kinds AlarmWatch::receive() {
  Kinds found = 0;
  recv(channel_.get(), &found, sizeof(found), MSG_DONTWAIT);
  channel_.reset();
  return found;
}

void AlarmWatch::leave() {
  channel_.reset();
  if (watcher_ == 0) return;
  kill(watcher_, SIGKILL);
  os::wait_for(std::exchange(watcher_, 0), 1s);
}

}  // namespace cutriage::supervisor
