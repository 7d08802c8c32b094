// Stacks in a few lines of text.

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/model/frame_names.h"
#include "analyzer/reports/content/content.h"
#include "analyzer/reports/content/package_names.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_rows = 10;

struct Row {
  const Frame* frame;
  std::size_t count = 1;
  std::size_t folded = 0;  // library frames that this frame called, and that are not shown
};

bool is_library_code(const Frame& frame) { return frame.kind == "library" || frame.kind == "libc"; }

bool folds_into(const Frame& frame, const Frame& previous) {
  if (frame.function.empty() != previous.function.empty()) return false;
  if (frame.function.empty()) {
    return frame.module == previous.module && frame.likely_module == previous.likely_module;
  }
  return frame_label(frame) == frame_label(previous) && frame.file == previous.file;
}

void drop_outermost(std::vector<Row>& rows, bool (*may_go)(const Frame&)) {
  for (std::size_t i = rows.size(); i > 2 && rows.size() > most_rows; --i) {
    if (may_go(*rows[i - 1].frame)) rows.erase(rows.begin() + static_cast<std::ptrdiff_t>(i) - 1);
  }
}

// Of the Python libraries' frames between the user's, keeps the one that the user's code called,
// and at the top of the stack also the one that failed. The rest is dispatch: wrappers, hooks and
// loops.
void fold_plumbing(std::vector<Row>& rows) {
  const auto is_plumbing = [](const Row& row) {
    return row.frame->python && is_library_code(*row.frame);
  };
  if (std::ranges::none_of(rows, [](const Row& row) { return is_users_python(*row.frame); }))
    return;
  std::vector<Row> kept;
  for (auto row = rows.begin(); row != rows.end();) {
    const auto end = std::find_if_not(row, rows.end(), is_plumbing);
    if (end - row < 2) {
      kept.push_back(*row++);
      continue;
    }
    if (kept.empty() || !kept.back().frame->python) kept.push_back(*row++);
    kept.push_back(*std::prev(end));
    kept.back().folded = end - row - 1;
    row = end;
  }
  rows = std::move(kept);
}

std::vector<Row> choose_rows(const Stack& stack) {
  std::vector<Row> rows;
  const bool only_machinery = std::ranges::all_of(stack, is_machinery);
  for (const Frame& frame : stack) {
    // An interpreter's or our own frame matters only if the fault is in it.
    const bool faulted = rows.empty() && frame.kind != "abort" && frame.kind != "start";
    if (is_machinery(frame) && !faulted && !only_machinery) continue;
    if (!rows.empty() && folds_into(frame, *rows.back().frame)) {
      // A compiler may inline one part of a function into the rest, which is no recursion.
      if (!(&frame - 1)->inlined) ++rows.back().count;
    } else {
      rows.push_back({&frame});
    }
  }
  fold_plumbing(rows);
  // Where room is short, the user's frames get it, after the innermost two.
  drop_outermost(rows, is_library_code);
  if (std::ranges::any_of(stack, is_users_python)) {
    // Libraries outside site-packages pass for the user's native code.
    drop_outermost(rows, [](const Frame& frame) { return frame.file.empty(); });
    drop_outermost(rows, [](const Frame& frame) { return !frame.python; });
    while (rows.size() > 1 && is_library_code(*rows.back().frame)) rows.pop_back();
  }
  rows.resize(std::min(rows.size(), most_rows), {nullptr});
  return rows;
}

std::string remarks_on(const Row& row, const std::string& place) {
  const Frame& frame = *row.frame;
  Lines remarks;
  if (!place.empty()) remarks.push_back(place);
  if (frame.inlined) remarks.emplace_back("(inlined)");
  if (frame.function.empty() && frame.module.empty()) {
    remarks.push_back(frame.kind.empty() ? "unknown module" : "probably the " + frame.kind);
  }
  if (row.count > 1) {
    remarks.push_back(frame.function.empty() ? fmt::format("(and {} more there)", row.count - 1)
                                             : fmt::format("({} frames)", row.count));
  }
  if (row.folded != 0) remarks.push_back("(through " + counted(row.folded, "more frame") + ")");
  if (!frame.tool.empty()) remarks.push_back("<- " + frame.tool);
  return printable(join(remarks));
}

}  // namespace

Lines stack_lines(const Stack& stack, std::size_t width) {
  const std::vector<Row> rows = choose_rows(stack);
  Lines lines;
  std::size_t widest = 0;
  for (const Row& row : rows) {
    lines.push_back(brief(frame_label(*row.frame), width * 3 / 5));
    widest = std::max(widest, width_of(lines.back()));
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::string remarks = remarks_on(rows[i], place_in_package(*rows[i].frame));
    if (widest + 2 + width_of(remarks) > width)
      remarks = remarks_on(rows[i], frame_place(*rows[i].frame));
    if (remarks.empty()) continue;
    lines[i].append(widest + 2 - width_of(lines[i]), ' ');
    lines[i] = shorten(lines[i] + remarks, width);
  }
  return lines;
}

Lines thread_lines(const Report& report, std::size_t width) {
  constexpr std::size_t most_stacks = 4;
  std::vector<std::pair<Lines, std::vector<int>>> groups;
  for (const Process& process : report.processes) {
    for (const Thread& thread : process.threads) {
      const Lines stack = stack_lines(thread.frames, width - 2);
      auto group =
          std::ranges::find_if(groups, [&](const auto& each) { return each.first == stack; });
      if (group == groups.end()) group = groups.insert(group, {stack, {}});
      group->second.push_back(thread.tid.value_or(0));
    }
  }
  Lines lines;
  for (std::size_t i = 0; i < std::min(groups.size(), most_stacks); ++i) {
    const auto& [stack, tids] = groups[i];
    lines.push_back(fmt::format("thread {}", tids.front()));
    if (tids.size() > 1) lines.back() += fmt::format(" and {} more", tids.size() - 1);
    for (const std::string& line : stack) lines.push_back("  " + line);
  }
  if (groups.size() > most_stacks)
    lines.push_back(more_in_json(groups.size() - most_stacks, "stacks"));
  return lines;
}

}  // namespace cutriage::analyzer
