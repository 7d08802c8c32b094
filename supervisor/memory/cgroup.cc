#include "supervisor/memory/cgroup.h"

#include <unistd.h>

#include <algorithm>

#include "lib/os/proc.h"
#include "lib/os/units.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor::memory {
namespace {

using recording::layout::MemoryLimit;

// v1 writes "no limit" as a huge number.
constexpr std::uint64_t no_limit = std::uint64_t{1} << 60U;

bool lists(std::string_view list, std::string_view word) {
  return std::ranges::count(split(list, ','), word) != 0;
}

// "4:memory:/job" for v1, and "0::/job" for v2.
std::optional<std::string_view> path_in(std::string_view memberships, bool v2) {
  for (std::string_view line : split(memberships, '\n')) {
    line.remove_prefix(line.find(':') + 1);
    const std::string_view controllers = line.substr(0, line.find(':'));
    if (controllers.size() < line.size() &&
        (v2 ? controllers.empty() : lists(controllers, "memory")))
      return line.substr(controllers.size() + 1);
  }
  return std::nullopt;
}

// Linux writes a blank as \040.
std::string unescape(std::string_view field) {
  std::string text;
  for (; !field.empty(); field.remove_prefix(1)) {
    const auto code = field.front() == '\\' && field.size() >= 4
                          ? leading_number(field.substr(1, 3), 8)
                          : std::nullopt;
    text += code ? static_cast<char>(*code) : field.front();
    if (code) field.remove_prefix(3);
  }
  return text;
}

// A container may see only a part of the hierarchy, whose root the mount names.
std::vector<std::string> folders_of(std::string_view path, std::string_view mounts, bool v2) {
  for (const std::string_view line : split(mounts, '\n')) {
    const auto fields = split(line, ' ');
    const auto dash = std::ranges::find(fields, "-");
    if (dash - fields.begin() < 5 || fields.end() - dash < 4) continue;
    if (v2 ? dash[1] != "cgroup2" : dash[1] != "cgroup" || !lists(dash[3], "memory")) continue;
    const std::string root = fields[3] == "/" ? "" : unescape(fields[3]);
    if (!(std::string(path) + "/").starts_with(root + "/") || path.starts_with("/..")) continue;
    std::vector<std::string> folders{unescape(fields[4]) + "/"};
    for (const std::string_view name : split(path.substr(root.size()), '/')) {
      if (!name.empty()) folders.insert(folders.begin(), folders.front() + std::string(name) + "/");
    }
    return folders;
  }
  return {};
}

std::uint64_t number_in(const std::string& path, std::uint64_t otherwise) {
  return leading_number(os::read_text(path)).value_or(otherwise);
}

struct Usage {
  std::uint64_t bytes;
  std::string statistics;
};

// The total and its parts are read at different moments. Cache that comes or goes in between must
// not pass for memory that cannot be reclaimed, so the lesser of two totals counts.
Usage usage_in(const std::string& folder, const char* total) {
  const std::uint64_t before = number_in(folder + total, 0);
  std::string statistics = os::read_text(folder + "memory.stat");
  return {std::min(before, number_in(folder + total, 0)), std::move(statistics)};
}

std::optional<MemoryLimit> limit_v2(const std::string& folder, std::uint64_t free_swap) {
  const std::uint64_t limit = number_in(folder + "memory.max", no_limit);
  if (limit >= no_limit) return std::nullopt;
  const Usage usage = usage_in(folder, "memory.current");
  std::uint64_t cache = 0;  // shared memory is on neither list of files
  for (const char* key : {"active_file", "inactive_file", "slab_reclaimable"}) {
    cache += os::amount_of(usage.statistics, key).value_or(0);
  }
  const std::uint64_t used = os::excess(usage.bytes, cache);
  return MemoryLimit{MemoryLimit::cgroup_v2, limit, used, os::excess(limit, used) + free_swap};
}

std::optional<MemoryLimit> limit_v1(const std::string& folder, std::uint64_t free_swap,
                                    bool is_outermost) {
  std::uint64_t limit = number_in(folder + "memory.limit_in_bytes", no_limit);
  if (limit >= no_limit && !is_outermost) return std::nullopt;
  const Usage usage = usage_in(folder, "memory.usage_in_bytes");
  const auto amount = [&](std::string_view key, std::uint64_t otherwise) {
    return os::amount_of(usage.statistics, key).value_or(otherwise);
  };
  limit = std::min(limit, amount("hierarchical_memory_limit", no_limit));
  if (limit >= no_limit) return std::nullopt;
  const std::uint64_t used =
      os::excess(usage.bytes, amount("total_active_file", 0) + amount("total_inactive_file", 0));
  const std::uint64_t room_with_swap =
      os::excess(amount("hierarchical_memsw_limit", no_limit), used + amount("total_swap", 0));
  return MemoryLimit{MemoryLimit::cgroup_v1, limit, used,
                     std::min(os::excess(limit, used) + free_swap, room_with_swap)};
}

}  // namespace

Cgroup::Cgroup(std::string_view memberships, std::string_view mounts)
    : is_v2_(!path_in(memberships, false)) {
  if (const auto path = path_in(memberships, is_v2_)) folders_ = folders_of(*path, mounts, is_v2_);
  // In v2 the controller may stop short of the process's own cgroup.
  std::erase_if(folders_, [&](const std::string& folder) {
    return access((folder + (is_v2_ ? "memory.events" : "memory.stat")).c_str(), R_OK) != 0;
  });
}

std::optional<MemoryLimit> Cgroup::limit(std::uint64_t free_swap) const {
  for (const std::string& folder : folders_) {
    if (!is_v2_ || free_swap == 0) break;
    free_swap = std::min(free_swap, os::excess(number_in(folder + "memory.swap.max", no_limit),
                                               number_in(folder + "memory.swap.current", 0)));
  }
  std::optional<MemoryLimit> tightest;
  for (const std::string& folder : folders_) {
    const auto limit = is_v2_ ? limit_v2(folder, free_swap)
                              : limit_v1(folder, free_swap, &folder == &folders_.back());
    if (limit && (!tightest || limit->headroom < tightest->headroom)) tightest = limit;
  }
  return tightest;
}

std::optional<std::uint64_t> Cgroup::oom_kills() const {
  if (folders_.empty()) return std::nullopt;
  return os::amount_of(
      os::read_text(folders_.front() + (is_v2_ ? "memory.events" : "memory.oom_control")),
      "oom_kill");
}

bool Cgroup::kills_group() const {
  return is_v2_ && std::ranges::any_of(folders_, [](const std::string& folder) {
           return number_in(folder + "memory.oom.group", 0) != 0;
         });
}

}  // namespace cutriage::supervisor::memory
