// Stacks, with the user's source lines, and with the frames of libraries folded.

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analyzer/model/frame_names.h"
#include "analyzer/reports/content/package_names.h"
#include "analyzer/reports/content/report_parts.h"
#include "analyzer/reports/html/page.h"
#include "analyzer/reports/views/views.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "lib/text/escaping.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer::html {
namespace {

constexpr std::size_t most_frame_rows = 120;
constexpr std::size_t most_stacks = 12;
constexpr std::size_t most_drawn_branches = 60;

struct FrameRow {
  const Frame* frame;
  std::size_t count = 1;  // of a recursion
};

std::vector<FrameRow> frame_rows(const Stack& stack) {
  std::vector<FrameRow> rows;
  for (const Frame& frame : stack) {
    // Our own hooks matter only where the fault is in them.
    if (frame.kind == "cutriage" && !rows.empty()) continue;
    const Frame* last = rows.empty() ? nullptr : rows.back().frame;
    if (last != nullptr && !last->inlined && frame_label(*last) == frame_label(frame) &&
        last->file == frame.file && last->line == frame.line) {
      ++rows.back().count;
    } else {
      rows.push_back({&frame});
    }
  }
  return rows;
}

std::string remark_on(const FrameRow& row) {
  const Frame& frame = *row.frame;
  if (!frame.tool.empty()) return frame.tool;
  if (row.count > 1) return fmt::format("{} frames", row.count);
  if (frame.function.empty() && frame.module.empty())
    return frame.kind.empty() ? "unknown module" : "probably the " + frame.kind;
  if (frame.kind == "driver" || frame.kind == "runtime") return "CUDA " + frame.kind;
  return frame.inlined ? "inlined" : "";
}

class StackWriter {
 public:
  StackWriter(const Stack& stack, std::span<const Excerpt> sources)
      : rows_(frame_rows(stack)),
        sources_(sources),
        has_python_(std::ranges::any_of(stack, is_users_python)) {}

  // The innermost frame is never folded.
  std::string markup(bool innermost_is_last = false) {
    const std::size_t count = std::min(rows_.size(), most_frame_rows);
    const auto telling =
        std::ranges::find_if(rows_, [](const FrameRow& row) { return row.frame->kind != "abort"; });
    const std::size_t innermost = innermost_is_last ? count - 1 : telling - rows_.begin();
    const auto is_shown = [&](std::size_t i) {
      const Frame& frame = *rows_[i].frame;
      const bool is_cuda_call =
          (frame.kind == "driver" || frame.kind == "runtime") && frame.function.starts_with("cu");
      const bool enters_tool =
          !frame.tool.empty() && (i == 0 || rows_[i - 1].frame->tool != frame.tool);
      return i == innermost || is_cuda_call || enters_tool || is_users_frame(frame, has_python_);
    };
    std::string items;
    for (std::size_t first = 0, end = 0; first < count; first = end) {
      end = first + 1;
      while (!is_shown(first) && end < count && !is_shown(end)) ++end;
      items += end - first == 1 ? item(rows_[first])
                                : fold(std::span(rows_).subspan(first, end - first));
    }
    if (rows_.size() > count) items += element("li", hint(more_in_json(rows_.size() - count)));
    return items.empty() ? "" : element("ol", {{"class", "stack"}}, items);
  }

 private:
  std::string item(const FrameRow& row) {
    const Frame& frame = *row.frame;
    const std::string label = brief(frame_label(frame), 160);
    const std::string whole = brief(frame.function, 300);
    std::string text = element("code", {{"title", whole == label ? "" : whole}}, html_text(label));
    if (const std::string remark = remark_on(row); !remark.empty())
      text +=
          element("span", {{"class", frame.tool.empty() ? "tag" : "tag tool"}}, html_text(remark));
    text += element(
        "span",
        {{"class", "place"}, {"title", brief(frame.file.empty() ? frame.module : frame.file, 300)}},
        html_text(brief(place_in_package(frame), 80)));
    return element("li", {{"class", is_users_frame(frame, has_python_) ? "own" : ""}},
                   element("div", {{"class", "frame"}}, text) + source_of(frame)) +
           "\n";
  }

  std::string fold(std::span<const FrameRow> rows) {
    std::string items;
    std::vector<std::string> places;
    for (const FrameRow& row : rows) {
      items += item(row);
      const std::string place = base_name(
          row.frame->module.empty() || row.frame->python ? row.frame->file : row.frame->module);
      if (!place.empty() && std::ranges::find(places, place) == places.end())
        places.push_back(place);
    }
    const std::string summary =
        fmt::format("{} frames", rows.size()) + (places.empty() ? "" : " in " + name_hosts(places));
    return element("li", folded(html_text(brief(summary, 160)), element("ol", items)));
  }

  // The first frame with a source line also gets the lines around it.
  std::string source_of(const Frame& frame) {
    const auto file = std::ranges::find(sources_, frame.file, &Excerpt::source);
    if (file == sources_.end() || frame.line <= 0) return "";
    const auto wanted = static_cast<std::uint64_t>(frame.line);
    const std::uint64_t around = has_source_ ? 0 : 2;
    std::string lines;
    for (const LogLine& line : file->lines) {
      if (line.number + around >= wanted && line.number <= wanted + around)
        lines += numbered_line(line.number, line.text, !has_source_ && line.number == wanted);
    }
    has_source_ = has_source_ || !lines.empty();
    return lines.empty() ? "" : element("div", {{"class", "lines"}}, lines);
  }

  std::vector<FrameRow> rows_;
  std::span<const Excerpt> sources_;
  bool has_python_;
  bool has_source_ = false;
};

struct SameStack {
  const Process* process;
  const Thread* thread;
  std::size_t count = 0;
};

bool is_same(const Stack& one, const Stack& other) {
  return std::ranges::equal(one, other, [](const Frame& a, const Frame& b) {
    return a.function == b.function && a.line == b.line && a.offset == b.offset;
  });
}

std::string stack_title(const SameStack& group) {
  const Thread& thread = *group.thread;
  std::string title = thread.tid ? fmt::format("Thread {}", *thread.tid) : "A thread";
  if (!thread.name.empty()) title += " (" + thread.name + ")";
  if (const std::optional<int> rank = group.process->origin.rank)
    title += fmt::format(" of rank {}", *rank);
  if (group.count > 1) title += fmt::format(" and {} more", group.count - 1);
  return html_text(title + ", in ") +
         element("code", html_text(brief(frame_label(thread.frames.front()), 80)));
}

std::string other_threads(const Report& report, const Stack& shown) {
  std::vector<SameStack> groups;
  bool is_cut = false;
  for (const Process& process : report.processes) {
    for (const Thread& thread : process.threads) {
      if (thread.frames.empty() || is_same(thread.frames, shown)) continue;
      const auto group = std::ranges::find_if(groups, [&](const SameStack& each) {
        return is_same(each.thread->frames, thread.frames);
      });
      if (group != groups.end())
        ++group->count;
      else if (groups.size() < most_stacks)
        groups.push_back({&process, &thread, 1});
      else
        is_cut = true;
    }
  }
  std::string text;
  for (const SameStack& group : groups) {
    const bool is_open = shown.empty() && text.empty() && report.stack_tree.empty();
    text += folded(stack_title(group),
                   StackWriter(group.thread->frames, report.metadata.sources).markup(), is_open);
  }
  if (is_cut) text += hint("Further stacks are left out; --format json has them.");
  return text.empty() || shown.empty() ? text : element("h3", "Other threads") + text;
}

std::string branch_members(const StackBranch& branch) {
  std::string text = branch.ranks.empty() ? "" : name_ranks(branch.ranks);
  for (const Origin& other : branch.others)
    add_to_list(text, fmt::format("pid {}", other.pid.value_or(0)));
  if (branch.other_count > branch.others.size())
    text += fmt::format(" and {} more", branch.other_count - branch.others.size());
  return text;
}

}  // namespace

bool is_users_frame(const Frame& frame, bool has_python) {
  // Beside Python, a library outside site-packages would pass for the user's native code.
  return frame.kind.empty() && !frame.function.empty() && (!has_python || !frame.file.empty());
}

std::string stack_view(const Report& report) {
  const Stack& shown = best_diagnosis(report).stack;
  const std::string own = StackWriter(shown, report.metadata.sources).markup();
  return own + (own.empty() ? "" : hint("The innermost frame is first.")) +
         other_threads(report, shown);
}

std::string stack_tree_view(const Report& report) {
  std::string text;
  for (const StackBranch& branch :
       std::span(report.stack_tree)
           .first(std::min(report.stack_tree.size(), most_drawn_branches))) {
    const std::string head =
        element("b", html_text(branch_members(branch))) + " " +
        html_text(brief(branch.state, 200)) +
        (branch.is_odd ? element("span", {{"class", "tag tool"}}, "the odd one out") : "");
    text += element(
        "div",
        {{"class", branch.is_odd ? "branch odd" : "branch"},
         {"style", fmt::format("--depth:{}", std::min<std::size_t>(branch.depth, 8))}},
        element("p", head) + StackWriter(branch.frames, report.metadata.sources).markup(true));
  }
  if (report.stack_tree.size() > most_drawn_branches)
    text += hint(more_in_json(report.stack_tree.size() - most_drawn_branches, "branches"));
  return text.empty() ? ""
                      : text + hint("The outermost frame is first. Shared frames are shown once.");
}

}  // namespace cutriage::analyzer::html
