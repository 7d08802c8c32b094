#include "injector/old_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <limits>
#include <utility>

#include "injector/bulk.h"
#include "injector/system_calls.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/process_format.h"
#include "lib/recording/writer/holes.h"

namespace cutriage::injector {
namespace {

using Name = FixedText<64>;

constexpr int most_ended = 128;
constexpr std::uint64_t most_bytes = std::uint64_t{48} << 20U;

CUTRIAGE_BULK alignas(dirent64) constinit std::array<char, 4096> entries{};

Name stacks_of(std::string_view file) {
  Name name;
  file.remove_suffix(recording::process_suffix.size());
  return name << file << recording::stacks_suffix;
}

bool has_ended(std::string_view file) {
  const std::uint64_t pid = parse_number(take_until(file, '-'));
  // A file with our own pid is from before an exec.
  return std::cmp_equal(pid, getpid()) ||
         (pid != 0 && syscall(SYS_kill, pid, 0) != 0 && errno == ESRCH);
}

struct Candidate {
  // The lowest is deleted first: the oldest process that ended well, or else the latest failure.
  std::pair<bool, std::int64_t> worth{true, std::numeric_limits<std::int64_t>::max()};
  Name name;
};

// Returns the disk space that the file takes afterwards.
std::uint64_t compact(const File& file, int& compactions_left) {
  const auto taken = [&] {
    struct stat status{};
    syscall(SYS_fstat, file.fd(), &status);
    return std::uint64_t{512} * status.st_blocks;
  };
  if (taken() >= sizeof(recording::layout::ProcessFile) && compactions_left-- > 0)
    recording::punch_holes(file.fd());
  return taken();
}

Candidate candidate(const File& file, const char* name) {
  using recording::layout::Header;
  const auto read = [&](auto value, std::size_t offset) {
    syscall(SYS_pread64, file.fd(), &value, sizeof(value), offset);
    return value;
  };
  const auto created = read(std::int64_t{0}, offsetof(Header, monotonic_ns));
  const bool has_failed = read(decltype(Header::exit_ns){}, offsetof(Header, exit_ns)) == 0 ||
                          read(decltype(Header::exit_code){}, offsetof(Header, exit_code)) != 0;
  Candidate result{{has_failed, has_failed ? -created : created}};
  result.name << name;
  return result;
}

}  // namespace

void make_room_in(const Path& folder) {
  const File listing(folder.c_str(), O_RDONLY | O_DIRECTORY);
  int ended = 0;
  int compactions_left = 2;
  std::uint64_t bytes = 0;
  Candidate least;
  Candidate next;
  for (long size = 0;
       (size = syscall(SYS_getdents64, listing.fd(), entries.data(), entries.size())) > 0;) {
    for (long at = 0; at < size;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(&entries[at]);
      at += entry.d_reclen;
      const std::string_view name = entry.d_name;
      if (!name.ends_with(recording::process_suffix) || !has_ended(name)) continue;
      ++ended;
      const File file(syscall(SYS_openat, listing.fd(), entry.d_name,
                              O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
      bytes += compact(file, compactions_left);
      const Candidate found = candidate(file, entry.d_name);
      if (found.worth < next.worth) next = found;
      if (next.worth < least.worth) std::swap(least, next);
    }
  }
  if (ended < most_ended && bytes < most_bytes) return;
  // The latest failure of all may be why the job is about to end.
  const Name& name = least.worth.first ? next.name : least.name;
  syscall(SYS_unlinkat, listing.fd(), name.c_str(), 0);
  syscall(SYS_unlinkat, listing.fd(), stacks_of(name.view()).c_str(), 0);
}

}  // namespace cutriage::injector
