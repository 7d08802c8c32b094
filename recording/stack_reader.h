// The stacks of a process file, as addresses.
#pragma once

#include <cstdint>
#include <vector>

namespace cutriage::recording {

namespace layout {
struct SiteTable;
struct Stack;
}  // namespace layout

struct RawStack {
  std::vector<std::uint64_t> addresses;
  std::uint32_t module_generation = 0;
};

RawStack parse_stack(const layout::Stack& stored);

// Empty if there is no such site.
RawStack parse_site(const layout::SiteTable& table, std::uint32_t site);

}  // namespace cutriage::recording
