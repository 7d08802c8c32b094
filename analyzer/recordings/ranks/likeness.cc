#include "analyzer/recordings/ranks/likeness.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/logs/lines/line.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_compared_frames = 4;

// The fields that tell failures apart. Sizes, times and addresses vary within one failure.
std::string outcome_of(const Event& event) {
  std::string text;
  for (const char* name :
       {"signal", "signal_number", "exit_code", "exception", "code", "sequence", "operation",
        "enqueued", "completed", "group", "ran_out", "recovered", "cut_off", "running"}) {
    if (const auto field = event.fields.find(name); field != event.fields.end())
      text += std::visit([&](const auto& value) { return fmt::format(" {}={}", name, value); },
                         field->second);
  }
  const double limit = number_of(event, "limit").value_or(0);
  if (event.fields.contains("cgroup_kill_ago") ||
      number_of(event, "headroom").value_or(limit) < limit / 10)
    text += " short of memory";
  return text;
}

std::string wording_of(const Event& event) {
  if (event.recorded || event.quotes.empty()) return "";
  std::string text = fmt::to_string(shape_of(event.quotes.front().text));
  for (std::size_t i = 0; i < std::min(event.stack.size(), most_compared_frames); ++i)
    text += " " + event.stack[i].function;
  return text;
}

}  // namespace

std::string likeness_of(const Evidence& part, Likeness likeness) {
  const std::vector<Origin>& ranks = part.roster.present;
  std::set<std::string> marks;
  for (const Event& event : part.events) {
    const auto place = std::ranges::find(ranks, event.origin.rank, &Origin::rank) - ranks.begin();
    marks.insert(fmt::to_string(place) + event.kind + outcome_of(event) +
                 (likeness == Likeness::close ? wording_of(event) : ""));
  }
  std::string text = fmt::to_string(ranks.size()) + (likeness == Likeness::close ? "=" : "~");
  for (const std::string& mark : marks) text += mark + "\n";
  return text;
}

std::string crash_sites_of(const RecordedFolder& folder) {
  std::string text;
  for (const RecordedProcess& recorded : folder.processes) {
    if (recorded.process.crashes.empty()) continue;
    const recording::Crash& crash = recorded.process.crashes.front();
    for (const recording::Module& module : recorded.process.modules) {
      if (module.start <= crash.pc && crash.pc < module.end)
        text += fmt::format("{}{}", module.build_id, crash.pc - module.start);
    }
    const auto& python = crash.stack.python.frames;
    if (!python.empty()) text += fmt::format("{}{}", python.front().function, python.front().line);
    text += fmt::format(" {}\n", shape_of(crash.exception_text));
  }
  return text;
}

}  // namespace cutriage::analyzer
