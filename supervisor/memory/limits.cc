#include "supervisor/memory/limits.h"

#include <sys/resource.h>
#include <sys/statvfs.h>

#include "lib/os/proc.h"
#include "lib/os/units.h"

namespace cutriage::supervisor::memory {
namespace {

void tighten(MemoryLimit& limit, const MemoryLimit& other) {
  if (limit.kind == MemoryLimit::unknown || other.headroom < limit.headroom) limit = other;
}

}  // namespace

MemoryLimit killing_limit(const Cgroup& cgroup) {
  const std::string machine = os::read_text("/proc/meminfo");
  const auto amount = [&](std::string_view key) { return os::amount_of(machine, key).value_or(0); };
  const std::uint64_t available =
      os::amount_of(machine, "MemAvailable")
          .value_or(amount("MemFree") + amount("Active(file)") + amount("Inactive(file)"));
  MemoryLimit limit{};
  if (const std::uint64_t total = amount("MemTotal"); total != 0) {
    limit = {MemoryLimit::machine, total, os::excess(total, available),
             available + amount("SwapFree")};
  }
  if (const auto own = cgroup.limit(amount("SwapFree"))) tighten(limit, *own);
  return limit;
}

MemoryLimit binding_limit(MemoryLimit limit, const std::vector<Member>& members) {
  for (const Member& member : members) {
    const auto consider = [&](auto resource, MemoryLimit::Kind kind, std::uint64_t used) {
      rlimit set{};
      if (prlimit(member.pid, resource, nullptr, &set) != 0 || set.rlim_cur == RLIM_INFINITY)
        return;
      tighten(limit, {kind, set.rlim_cur, used, os::excess(set.rlim_cur, used)});
    };
    consider(RLIMIT_AS, MemoryLimit::address_space, member.address_space);
    consider(RLIMIT_DATA, MemoryLimit::data_size, member.data);
  }
  return limit;
}

MemoryLimit shared_memory_limit() {
  struct statvfs state{};
  if (statvfs("/dev/shm", &state) != 0) return {};
  return {.bytes = state.f_blocks * state.f_frsize,
          .used = (state.f_blocks - state.f_bfree) * state.f_frsize,
          .headroom = state.f_bavail * state.f_frsize};
}

}  // namespace cutriage::supervisor::memory
