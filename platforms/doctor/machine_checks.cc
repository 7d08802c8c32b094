#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <csignal>
#include <system_error>

#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/os/temporary.h"
#include "lib/recording/reader/memory_reader.h"
#include "lib/text/quantities.h"
#include "platforms/doctor/checks.h"
#include "supervisor/memory/limits.h"
#include "supervisor/spool/job_folder.h"
#include "supervisor/spool/spool.h"

namespace cutriage::doctor {
namespace {

namespace memory = supervisor::memory;
using Status = Check::Status;

// Somewhat more than the largest file of a recording.
constexpr off_t trial_size = off_t{4} << 20U;

fs::path nearest_existing(const fs::path& folder) {
  fs::path path = fs::absolute(folder);
  std::error_code unknown;
  while (!fs::exists(path, unknown) && path.has_relative_path()) path = path.parent_path();
  return path;
}

// Empty if a file like the injector's can be made and mapped there.
std::string why_no_recording(const fs::path& folder) {
  const auto attempt = [&](int /*output*/) {
    signal(SIGXFSZ, SIG_IGN);
    os::Descriptor file;
    try {
      file = os::temporary_file(nearest_existing(folder));
    } catch (const std::system_error& error) {
      return error.code().message();
    }
    int error = posix_fallocate(file.get(), 0, trial_size);
    if (error == 0 && mmap(nullptr, trial_size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(),
                           0) == MAP_FAILED) {
      error = errno;
    }
    return error == 0 ? "" : std::generic_category().message(error);
  };
  return in_child(attempt).value_or("it does not answer");
}

}  // namespace

Check check_cgroup() {
  const memory::Cgroup cgroup(os::read_text("/proc/self/cgroup"),
                              os::read_text("/proc/self/mountinfo"));
  const std::optional<memory::MemoryLimit> own = cgroup.limit(0);
  const memory::MemoryLimit machine = memory::killing_limit({});
  std::string finding =
      own ? fmt::format("Memory is limited to {} ({}), of which {} is free.", size_text(own->bytes),
                        recording::name_of(*own), size_text(own->headroom))
          : fmt::format("No memory limit can be seen, so the machine's {} counts.",
                        size_text(machine.bytes));
  if (!cgroup.oom_kills()) {
    const bool machine_counts =
        os::amount_of(os::read_text("/proc/vmstat"), "oom_kill").has_value();
    if (!machine_counts) {
      return {
          Status::no,
          finding + " Linux counts no OOM kills here, so one looks like any other SIGKILL.",
          os::is_in_gvisor()
              ? "This is gVisor, which hides them. Ask your platform why a job ended."
              : "That needs Linux 4.13. Until then, give dmesg's output to cutriage analyze too."};
    }
    return {Status::limited,
            finding + " OOM kills are counted only machine-wide, so that verdict is less certain.",
            "Run the job in a cgroup with the memory controller, whose files it can read under "
            "/sys/fs/cgroup."};
  }
  if (!cgroup.kills_group()) return {Status::ok, finding + " OOM kills are counted."};
  return {Status::limited,
          finding + " An OOM kill takes the whole cgroup, cutriage too, so it prints no report.",
          "Give run an --out that outlives the job, and analyze that afterwards."};
}

Check check_spool() {
  const std::string chosen = os::variable("CUTRIAGE_SPOOL");
  const std::string named = os::variable("CUTRIAGE_OUT");
  const fs::path spool = chosen.empty() ? supervisor::temporary_files() : fs::path(chosen);
  const fs::path out =
      named.empty() ? fs::path(".") / supervisor::default_run_folder : fs::path(named);
  const std::string elsewhere = "Name a local folder with room in TMPDIR or --spool.";
  if (const std::string problem = why_no_recording(spool); !problem.empty()) {
    return {Status::no, "Nothing can be recorded in " + spool.string() + ": " + problem + ".",
            elsewhere + " ulimit -f must allow 4 MiB."};
  }
  if (const std::string problem = why_no_recording(out); !problem.empty()) {
    return {Status::limited,
            "A failure cannot be kept in " + out.string() + ": " + problem + ". It will stay in " +
                spool.string() + ".",
            "Name a folder that you can write with --out or CUTRIAGE_OUT."};
  }
  if (supervisor::is_on_network(spool)) {
    return {
        Status::limited,
        spool.string() + " is on a network, where recording is slow and stalls with the server.",
        elsewhere};
  }
  return {Status::ok, spool.string() + " is local and takes a recording. " + out.string() +
                          (supervisor::is_on_network(out) ? " is on a network, and gets copies."
                                                          : " can be written.")};
}

}  // namespace cutriage::doctor
