// Counts what a process has open, if that is near its limit. The injector and the monitor both do
// so. It needs no free descriptor and no allocation, and is signal-safe. It changes errno.
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace cutriage::recording {

// Descriptors of one kind, or files of one folder and extension.
struct DescriptorGroup {
  using Name = std::array<char, 160>;  // ends in a NUL

  Name pattern;  // "socket", "/data/shard-*/*.tar"
  Name path;     // empty unless all have this path
  std::uint64_t count;
};

struct DescriptorCensus {
  std::uint64_t limit;
  std::uint64_t open;
  std::uint64_t stride;                    // above 1, the counts are estimates from a sample
  std::array<DescriptorGroup, 24> groups;  // largest first
};

namespace census {

inline constexpr std::uint64_t most_read = 4096;

// Empty if the descriptor is closed. `folder` is a short "/proc/PID/fd/".
inline std::string_view target_of(std::string_view folder, std::uint64_t descriptor,
                                  std::array<char, 512>& buffer) {
  std::array<char, 64> link{};
  std::size_t end = std::ranges::copy(folder, link.begin()).out - link.begin();
  for (std::uint64_t rest = descriptor; rest >= 10; rest /= 10) ++end;
  for (; end >= folder.size(); descriptor /= 10)
    link[end--] = static_cast<char>('0' + (descriptor % 10));
  const long size = syscall(SYS_readlinkat, AT_FDCWD, link.data(), buffer.data(), buffer.size());
  return {buffer.data(), size < 0 ? 0 : static_cast<std::size_t>(size)};
}

// The targets are those of proc(5): a path, "socket:[inode]", "pipe:[inode]" or "anon_inode:type".
inline DescriptorGroup::Name pattern_of(std::string_view target) {
  DescriptorGroup::Name pattern{};
  std::size_t size = 0;
  const auto append = [&](std::string_view text, bool without_numbers) {
    for (char each : text) {
      if (without_numbers && each >= '0' && each <= '9') each = '*';
      if (each == '*' && size > 0 && pattern[size - 1] == '*') continue;
      if (size + 1 < pattern.size()) pattern[size++] = each;
    }
  };
  const auto before = [&](std::size_t end) {
    return std::string_view(target.data(), std::min(end, target.size()));
  };
  if (!target.starts_with('/')) {
    append(target.starts_with("anon_inode:") ? target : before(target.find(':')), false);
    return pattern;
  }
  const std::size_t name = target.rfind('/') + 1;
  if (target.starts_with("/dev/") || name == 1) {
    append(target, true);
    return pattern;
  }
  append(before(name), true);
  append("*", false);
  if (const std::size_t dot = target.rfind('.'); dot != std::string_view::npos && dot > name) {
    target.remove_prefix(dot);
    append(target, target.size() > 5);
  }
  return pattern;
}

inline void count(std::string_view target, DescriptorCensus& result) {
  result.open += result.stride;
  const DescriptorGroup::Name pattern = pattern_of(target);
  auto* group = std::ranges::find(result.groups, pattern, &DescriptorGroup::pattern);
  if (group == result.groups.end()) {
    // The rarest group makes room, so a leak is counted whatever was opened before it.
    group = std::ranges::min_element(result.groups, {}, &DescriptorGroup::count);
    *group = {.pattern = pattern};
    if (target.starts_with('/') && target.size() < group->path.size())
      std::ranges::copy(target, group->path.begin());
  }
  if (target != group->path.data()) group->path = {};
  group->count += result.stride;
}

}  // namespace census

// False unless three quarters of `limit` are in use. Linux gives out the lowest free number, so a
// process far from its limit costs three system calls.
inline bool take_census(std::string_view folder, std::uint64_t limit, DescriptorCensus& result) {
  if (limit < 16 || limit > INT32_MAX) return false;
  std::array<char, 512> buffer{};
  const std::uint64_t near = limit - (limit / 4);
  if (std::ranges::all_of(std::array{near - 1, near, limit - (limit / 8)}, [&](std::uint64_t fd) {
        return census::target_of(folder, fd, buffer).empty();
      })) {
    return false;
  }
  result.limit = limit;
  result.open = 0;
  // Odd, since a leak is often of pairs.
  result.stride = ((limit + census::most_read - 1) / census::most_read) | 1U;
  result.groups.fill({});
  for (std::uint64_t fd = 0; fd < limit; fd += result.stride) {
    const std::string_view target = census::target_of(folder, fd, buffer);
    if (!target.empty()) census::count(target, result);
  }
  result.open = std::min(result.open, limit);
  std::ranges::sort(result.groups, std::ranges::greater(), &DescriptorGroup::count);
  return result.open >= near;
}

inline constexpr std::size_t most_groups_kept = 5;

// A process at its limit cannot open a file, so it reports its census as the target of a symbolic
// link: a line "PID LIMIT OPEN STRIDE", and then lines of "COUNT NAME". XFS takes no longer target.
inline constexpr std::size_t longest_census_text = 1023;

inline std::string_view name_of(const DescriptorGroup& group) {
  return group.path[0] != '\0' ? group.path.data() : group.pattern.data();
}

}  // namespace cutriage::recording
