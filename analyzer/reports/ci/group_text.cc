#include "analyzer/reports/ci/group_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/model/frame_names.h"
#include "analyzer/reports/content/report_parts.h"
#include "lib/os/files.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_tests = 5;
constexpr std::size_t most_frames = 12;
constexpr std::size_t longest_line = 500;

bool is_users_line(const Frame& frame) {
  return frame.kind.empty() && frame.line > 0 && !frame.file.empty() &&
         !frame.file.starts_with('<') && !frame.file.starts_with("/usr/include/") &&
         !frame.file.starts_with("/usr/lib/");
}

const Quote* first_line(const Diagnosis& diagnosis) {
  const auto quote =
      std::ranges::find_if(diagnosis.evidence, [](const Quote& each) { return each.line != 0; });
  return quote == diagnosis.evidence.end() ? nullptr : &*quote;
}

std::string example_of(const Group& group) {
  const Quote* quote = first_line(group.example);
  const bool is_in_job = quote != nullptr && quote->source == group.example_job;
  return group.example_job + (is_in_job ? fmt::format(":{}", quote->line) : "");
}

// The job may have run from another copy of the checkout, so this finds the longest tail of the
// path that exists here.
std::optional<fs::path> in_checkout(const std::string& file, const fs::path& checkout) {
  std::error_code missing;
  const fs::path path = fs::path(file).lexically_normal();
  fs::path nearby = fs::absolute(path, missing).lexically_normal().lexically_relative(checkout);
  if (!nearby.empty() && *nearby.begin() != ".." && fs::is_regular_file(checkout / nearby, missing))
    return nearby;
  for (std::string rest = path.relative_path(); !rest.empty();) {
    if (!rest.starts_with("../") && fs::is_regular_file(checkout / rest, missing)) return rest;
    const std::size_t slash = rest.find('/');
    rest.erase(0, slash == std::string::npos ? slash : slash + 1);
  }
  return std::nullopt;
}

}  // namespace

std::string remark_of(const KnownFailure& known) {
  return known.note + (known.note.empty() || known.link.empty() ? "" : " ") + known.link;
}

std::vector<std::pair<std::string, std::string>> facts_of(const Group& group) {
  const Diagnosis& example = group.example;
  return {{group.tests.size() == 1 ? "test" : "tests", first_few(group.tests, most_tests)},
          {"example", example_of(group)},
          {"try", example.fixes.empty() ? "" : example.fixes.front()},
          {"retry", group.retry ? "can help" : "will not help"},
          {"signature", group.signature},
          {"note", group.known ? remark_of(*group.known) : ""}};
}

std::vector<std::string> lines_of(const Group& group) {
  const Diagnosis& example = group.example;
  Lines lines{example.summary,
              fmt::format("cause: {}, {}", example.cause, name_of(example.confidence))};
  if (group.count > 1) {
    lines.push_back(
        fmt::format("seen: {} times, in {}", group.count, counted(group.jobs.size(), "job")));
  }
  for (const auto& [name, value] : facts_of(group)) {
    if (!value.empty()) lines.push_back(fmt::format("{}: {}", name, value));
  }
  for (const Quote& quote : example.evidence) lines.push_back("evidence: " + quote.text);
  std::size_t frames = 0;
  for (const Frame& frame : example.stack) {
    if ((frame.kind.empty() || &frame == example.stack.data()) && frames++ < most_frames)
      lines.push_back("at " + frame_label(frame) + " " + frame_place(frame));
  }
  for (std::string& line : lines) line = brief(line, longest_line);
  return lines;
}

std::optional<SourceLine> source_line_of(const Group& group, const fs::path& checkout) {
  std::optional<SourceLine> elsewhere;
  for (const Frame& frame : group.example.stack) {
    if (!is_users_line(frame)) continue;
    if (const auto file = in_checkout(frame.file, checkout))
      return SourceLine{*file, frame.line, frame_label(frame), true};
    if (!elsewhere) elsewhere = SourceLine{frame.file, frame.line, frame_label(frame)};
  }
  if (elsewhere) return elsewhere;
  const Quote* quote = first_line(group.example);
  const std::string& file = quote != nullptr ? quote->source : group.example_job;
  if (file.empty()) return std::nullopt;
  const fs::path relative = fs::path(file).lexically_relative(checkout);
  const bool is_inside = !relative.empty() && *relative.begin() != "..";
  const auto line = std::min<std::uint64_t>(quote != nullptr ? quote->line : 0, INT32_MAX);
  return SourceLine{is_inside ? relative.native() : file, static_cast<int>(line)};
}

}  // namespace cutriage::analyzer
