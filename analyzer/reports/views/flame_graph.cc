// Live memory by call site. Boxes nest in the markup, and the style sheet widens the one in focus.

#include <algorithm>
#include <functional>
#include <ranges>

#include "analyzer/model/frame_names.h"
#include "analyzer/reports/content/content.h"
#include "analyzer/reports/content/report_parts.h"
#include "analyzer/reports/html/page.h"
#include "analyzer/reports/views/views.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "lib/text/escaping.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer::html {
namespace {

constexpr std::size_t most_flame_graphs = 2;
constexpr std::size_t deepest = 16;
constexpr std::uint64_t least_box_share =
    100;  // of the whole; so a row has at most that many boxes

struct Box {
  std::string label;
  std::string place;
  std::string style;
  std::uint64_t bytes = 0;
  std::vector<Box> inner;
};

// Outermost first. A run of library frames is cut to its first frame.
std::vector<Box> boxes_of(const Stack& stack) {
  const bool has_python = std::ranges::any_of(stack, is_users_python);
  std::vector<Box> path;
  for (const Frame& frame : std::views::reverse(stack)) {
    if (is_machinery(frame)) continue;
    const bool is_own = is_users_frame(frame, has_python);
    if (!is_own && !path.empty() && path.back().style == "library") continue;
    if (is_own && path.size() == 1 && path.back().style == "library") path.clear();
    const bool has_only_module = frame.function.empty() && !frame.module.empty();
    path.push_back({has_only_module ? base_name(frame.module) : frame_label(frame),
                    frame_place(frame), is_own ? "own" : "library"});
  }
  if (path.empty())
    return {{stack.empty() ? "(small or unrecorded call sites)" : frame_label(stack.front()), "",
             "library"}};
  if (path.size() > deepest) {
    constexpr std::ptrdiff_t kept_outermost = 3;
    path.erase(path.begin() + kept_outermost + 1, path.end() - (deepest - kept_outermost - 1));
    path[kept_outermost] = {"(more frames)", "", "library"};
  }
  return path;
}

// The class, the user's frames, and the innermost frame outside the framework.
std::vector<Box> tensor_boxes(const MemorySite& site) {
  std::vector<Box> path = boxes_of(site.stack);
  const auto inner = std::ranges::find_if_not(site.stack, is_in_framework);
  if (inner != site.stack.end() && !is_users_python(*inner) &&
      path.back().place != frame_place(*inner)) {
    path.push_back({frame_label(*inner), frame_place(*inner), "library"});
  }
  path.insert(path.begin(), {class_title(site.kind), "", "class " + site.kind});
  return path;
}

void add_site(Box& root, const MemorySite& site, bool is_tensors = false) {
  Box* outer = &root;
  root.bytes += site.bytes;
  for (Box& step : is_tensors ? tensor_boxes(site) : boxes_of(site.stack)) {
    auto box = std::ranges::find_if(outer->inner, [&](const Box& each) {
      return each.label == step.label && each.place == step.place;
    });
    if (box == outer->inner.end()) box = outer->inner.insert(box, std::move(step));
    box->bytes += site.bytes;
    outer = &*box;
  }
}

std::string row_below(Box& outer, std::uint64_t least) {
  std::ranges::stable_sort(outer.inner, std::greater(), &Box::bytes);
  std::string row;
  for (Box& box : outer.inner) {
    if (box.bytes <= least) break;
    const std::string size = size_text(box.bytes);
    const std::string label = brief(box.label, 80);
    const std::string place = brief(box.place, 60);
    const bool can_widen = box.bytes < outer.bytes - (outer.bytes / 20);
    const std::string face =
        element("div",
                {{"class", box.style},
                 {"tabindex", can_widen ? "0" : ""},
                 {"title", std::string(size).append(" ").append(label).append(" ").append(place)}},
                element("b", size) + " " + html_text(label) + " " + element("i", html_text(place)));
    row += element("li", {{"style", "--share:" + percent(share_of(box.bytes, outer.bytes))}},
                   face + row_below(box, least));
  }
  return row.empty() ? "" : element("ul", row) + "\n";
}

std::string graph(const std::string& title, const std::string& remark, Box root) {
  const std::string rows = row_below(root, root.bytes / least_box_share);
  if (rows.empty()) return "";
  return element("figure", caption(title, size_text(root.bytes) + remark) +
                               element("div", {{"class", "flame"}}, rows));
}

std::string host_graph(const Report& report) {
  Box root;
  std::uint64_t unmeasured = 0;
  for (const Process& process : report.processes) {
    if (process.ended_early) continue;
    for (const MemorySite& site : process.host_sites) {
      add_site(root, site);
      unmeasured += site.unmeasured;
    }
  }
  const std::string remark = unmeasured > root.bytes / 10 ? ", perhaps not all resident" : "";
  return graph("Host memory", " in all processes, with small blocks sampled" + remark,
               std::move(root));
}

std::string tensor_graphs(const std::string& name, const Tensors& tensors) {
  const auto graph_of = [&](const std::vector<MemorySite>& sites, const char* moment) {
    Box root;
    for (const MemorySite& site : sites) add_site(root, site, true);
    return graph("Tensors on " + name, moment, std::move(root));
  };
  const bool has_other_peak = tensors.peak > tensors.allocated + (tensors.allocated / 10);
  return graph_of(tensors.sites, tensors.ran_out ? " when it ran out" : " at the end") +
         (has_other_peak ? graph_of(tensors.peak_sites, " at the peak") : "");
}

}  // namespace

std::string flame_graphs(const Report& report) {
  std::string gpus;
  bool gpu_matters = false;
  bool has_cuda_sites = false;
  for (const ProcessDevice& each : telling_devices(report, most_flame_graphs)) {
    gpu_matters = gpu_matters || each.device->ran_out;
    if (const auto& tensors = each.device->tensors)
      gpus += tensor_graphs(name_of(each, report), *tensors);
    if (is_mostly_tensors(*each.device)) continue;
    has_cuda_sites = true;
    Box root;
    for (const MemorySite& site : each.device->sites) {
      if (site.kind != "pinned") add_site(root, site);
    }
    gpus += graph(name_of(each, report), each.device->ran_out ? " when it ran out" : " at the end",
                  std::move(root));
  }
  const std::string host = host_graph(report);
  if (gpus.empty() && host.empty()) return "";
  std::string help =
      "Callers are above, and width is live memory. Click or tab to a narrow box to widen it.";
  if (has_cuda_sites && !gpus.empty())
    help +=
        " Under a pool, GPU call sites show which code reserved the "
        "memory, not which holds the tensors now.";
  return (gpu_matters ? gpus + host : host + gpus) + hint(help);
}

}  // namespace cutriage::analyzer::html
