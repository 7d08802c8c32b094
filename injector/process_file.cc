#include "injector/process_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <atomic>
#include <utility>

#include "injector/bulk.h"
#include "injector/job_folder.h"
#include "injector/nudge.h"
#include "injector/old_files.h"
#include "injector/settings.h"
#include "injector/stack_room.h"
#include "injector/system_calls.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/supervision.h"
#include "lib/recording/writer/disk_room.h"
#include "lib/recording/writer/process_writer.h"
#include "lib/secrets/secrets.h"
#include "lib/stacks/architecture.h"

namespace cutriage::injector {
namespace {

using recording::layout::ProcessFile;

constexpr std::size_t largest_page = 65536;
constexpr std::size_t mapping_size =
    (sizeof(ProcessFile) + largest_page - 1) / largest_page * largest_page;

// The file is mapped over this, so it needs no new address space when RLIMIT_AS has run out.
CUTRIAGE_BULK constinit std::array<std::byte, mapping_size + largest_page> reserved{};

enum class State : std::uint8_t { unused, opening, open };
constinit std::atomic<State> state = State::unused;
constinit pid_t owner = 0;
constinit Path path;
constinit bool is_forked = false;

ProcessFile* mapping() {
  const auto start = reinterpret_cast<std::uintptr_t>(reserved.data());
  return reinterpret_cast<ProcessFile*>(&reserved[-start % largest_page]);
}

void map_blank_memory() {
  map_memory(mapping(), mapping_size, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1);
  path.clear();
}

void write_header(recording::layout::Header& header) {
  static constinit utsname machine{};
  uname(&machine);
  header.pid = owner;
  header.parent_pid = getppid();
  header.wall_clock_ns = now(CLOCK_REALTIME);
  header.monotonic_ns = now();
  recording::store_text(header.architecture, stacks::architecture.name);
  recording::store_text(header.host, machine.nodename);
  const std::size_t size = File("/proc/self/cmdline", O_RDONLY).read(header.command).size();
  header.command_size = secrets::mask_secrets({header.command.data(), size});
  recording::seal_header(header);
}

// The content is written out, not left as a hole, which would raise SIGBUS on a full disk.
bool move_into(const File& file) {
  if (write_all(file.fd(), bytes_of(*mapping())) &&
      map_memory(mapping(), sizeof(ProcessFile), MAP_FIXED | MAP_SHARED, file.fd()) != nullptr) {
    return true;
  }
  const ErrnoKeeper errno_keeper;
  unlink(path.c_str());
  map_blank_memory();  // a failed MAP_FIXED may have left a hole
  write_header(mapping()->header);
  return false;
}

// Our file must not get the number of a closed stdout, to which another thread may write. The
// placeholder descriptor fails each read and write, as if the number were still closed.
long hold_if_closed(int fd) {
  if (syscall(SYS_fcntl, fd, F_GETFD) >= 0) return -1;
  const long held = syscall(SYS_openat, AT_FDCWD, "/", O_PATH | O_CLOEXEC);
  if (held < 0 || held >= fd) return held;
  const File lower(held);
  return syscall(SYS_fcntl, held, F_DUPFD_CLOEXEC, fd);
}

bool create_file(const Path& folder) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(ProcessFile)) {
    errno = EFBIG;
    return false;
  }
  if (settings.job_folder.empty()) {
    make_room_in(folder);
  } else {
    // The supervisor reads this after it has dealt with earlier files, so we cannot outrun it.
    nudge_supervisor(recording::file_socket_suffix, 250 * millisecond);
  }
  if (!recording::can_spare(folder.c_str(), sizeof(ProcessFile))) {
    errno = ENOSPC;
    return false;
  }
  // A pid may have had other images before this one, or have been used before.
  for (std::uint64_t image = 0; image < 1000; ++image) {
    path.clear() << folder.view() << "/" << owner << "-" << image << recording::process_suffix;
    const File file(path.c_str(), O_RDWR | O_CREAT | O_EXCL);
    if (file) return move_into(file);
    if (errno != EEXIST) break;
  }
  path.clear();
  return false;
}

std::string_view explain(int error) {
  switch (error) {
    case EACCES:
    case EPERM:
    case EROFS:
      return "no permission to write there";
    case ENOSPC:
    case EDQUOT:
      return "no space left";
    case EFBIG:
      return "the limit on file size is too low";
    case EMFILE:
    case ENFILE:
      return "too many open files";
    case ENOTDIR:
      return "part of the path is not a folder";
    default:
      return "no file can be made there";
  }
}

// False if another thread came first.
bool open_recording() {
  const SignalBlock block;
  State expected = State::unused;
  if (!state.compare_exchange_strong(expected, State::opening)) return false;

  static constinit Path scratch;
  recording::layout::Header& header = mapping()->header;
  write_header(header);
  const File output(hold_if_closed(STDOUT_FILENO));
  const File errors(hold_if_closed(STDERR_FILENO));
  find_job_folder(scratch, header.host.data());
  // Under a supervisor we do not write to the job's stderr, and a crash needs no file. Forked
  // children stay silent, or each worker of a data loader would repeat the warning.
  if (!scratch.empty() && !create_file(scratch) && !settings.out.empty() && !is_forked) {
    scratch.clear() << "cutriage: cannot record in " << settings.out.view() << ": "
                    << explain(errno) << "\n";
    write_to_stderr(scratch.view());
  }
  state = State::open;
  return true;
}

}  // namespace

void start_process_file() {
  is_forked = std::exchange(owner, getpid()) != 0;
  if (state.exchange(State::unused) != State::unused) map_blank_memory();
}

bool owns_process_state() { return owner == getpid(); }

ProcessFile* process_file() {
  if (!owns_process_state()) return nullptr;
  // The environment is stored last, with signals unblocked, since a corrupt one faults here.
  if (state != State::open) {
    with_stack_room([] {
      if (open_recording()) recording::store_environment(mapping()->header, environ);
    });
  }
  wait_until(2 * second, [] { return state == State::open; });
  return process_file_if_used();
}

ProcessFile* process_file_if_used() {
  return state == State::open && owns_process_state() ? mapping() : nullptr;
}

const Path& process_file_path() { return path; }

bool process_file_is_on_disk() { return access(path.c_str(), F_OK) == 0; }

bool rescue_process_file(const void* address) {
  const auto offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(mapping());
  if (offset >= mapping_size) return false;
  map_blank_memory();
  write_header(mapping()->header);
  return true;
}

}  // namespace cutriage::injector
