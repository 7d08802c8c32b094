// The merged stacks of a job's processes, as text.

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/model/frame_names.h"
#include "analyzer/model/rank_groups.h"
#include "analyzer/reports/content/content.h"
#include "lib/text/plain_text.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t deepest_indent = 6;

std::string members_of(const StackBranch& branch) {
  if (!branch.ranks.empty()) return name_ranks(branch.ranks);
  if (branch.others.empty()) return "";
  const Origin& first = branch.others.front();
  std::string text = fmt::format("pid {}", first.pid.value_or(0));
  if (first.rank) text += fmt::format(" of rank {}", *first.rank);
  const auto is_first = [&](const Origin& each) {
    return each.pid == first.pid && each.host == first.host;
  };
  if (std::ranges::all_of(branch.others, is_first)) return text;
  return text + fmt::format(" and {} more", branch.other_count - 1);
}

// As many of the innermost frames as fit.
std::string path_of(const Stack& frames, std::size_t width) {
  const std::string gap = "... > ";
  std::string text;
  for (std::size_t i = frames.size(); i-- > 0;) {
    const Frame& frame = frames[i];
    const std::string place = frame.kind.empty() ? frame_place(frame) : "";
    const std::string step =
        printable(frame_label(frame) + (place.empty() ? "" : " (" + place + ")"));
    if (text.empty()) {
      text = shorten(step, width - gap.size());
    } else if (width_of(step) + width_of(text) + 3 + gap.size() <= width) {
      text.insert(0, step + " > ");
    } else {
      return gap + text;
    }
  }
  return text;
}

}  // namespace

Lines tree_lines(const StackTree& tree, std::size_t width, std::size_t most_branches) {
  Lines lines;
  if (tree.size() == 1 && tree.front().ranks.size() + tree.front().other_count == 1) return lines;
  for (std::size_t i = 0; i < std::min(tree.size(), most_branches); ++i) {
    const StackBranch& branch = tree[i];
    const std::string indent(2 * std::min(branch.depth, deepest_indent), ' ');
    const std::string mark = branch.is_odd ? "  <- the odd one out" : "";
    const std::string members = indent + members_of(branch) + ": ";
    const std::size_t room = std::max(width, width_of(members) + 20) - width_of(members);
    if (branch.state.empty()) {
      lines.push_back(members + path_of(branch.frames, room));
      continue;
    }
    lines.push_back(shorten(members + printable(branch.state), width - mark.size()).append(mark));
    if (!branch.frames.empty())
      lines.push_back(indent + "  " + path_of(branch.frames, width - indent.size() - 2));
  }
  if (tree.size() > most_branches)
    lines.push_back(more_in_json(tree.size() - most_branches, "branches"));
  return lines;
}

}  // namespace cutriage::analyzer
