#include "analyzer/logs/learned_prefix.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// One line of each shape from both ends of `start`, without the known prefixes.
std::vector<std::string> kinds_of_line(std::string_view start, Prefixes& prefixes) {
  constexpr std::size_t end_size = 8192;
  constexpr std::size_t most_kinds = 64;
  std::vector<std::string> lines;
  std::set<std::uint64_t> shapes;
  LineSplitter splitter([&](const RawLine& line) {
    if (lines.size() < most_kinds && shapes.insert(shape_of(line.text)).second) {
      const std::string_view text = line.text.substr(prefixes.length(line.text));
      if (!trim(text).empty()) lines.emplace_back(text);
    }
  });
  const std::size_t head = std::min(start.find('\n', end_size), start.size() - 1) + 1;
  splitter.feed(start.substr(0, head));
  const std::size_t tail = start.find('\n', start.size() - std::min(start.size(), end_size));
  if (tail != std::string_view::npos) splitter.feed(start.substr(std::max(head, tail + 1)));
  return lines;
}

struct PrefixToken {
  std::string pattern;
  std::size_t size = 0;
};

// A group in brackets, a number, a word or one character.
PrefixToken first_token(std::string_view text) {
  if (text.empty()) return {};
  constexpr std::string_view opening = "[({<";
  constexpr std::string_view closing = "])}>";
  constexpr std::size_t longest_group = 120;
  if (const std::size_t kind = opening.find(text.front()); kind != std::string_view::npos) {
    if (const std::size_t end = text.find(closing[kind]); end < longest_group) {
      const std::string close{'\\', closing[kind]};
      return {std::string{'\\', opening[kind]} + "[^" + close + "]*" + close, end + 1};
    }
  }
  const auto run = [&](auto belongs) -> std::size_t {
    return std::ranges::find_if_not(text, belongs) - text.begin();
  };
  if (const std::size_t digits = run([](unsigned char each) { return std::isdigit(each) != 0; }))
    return {R"(\d+)", digits};
  const std::string_view word = text.substr(
      0, std::max<std::size_t>(1, run([](unsigned char each) { return std::isalpha(each) != 0; })));
  // A warning keeps its prefix, since rules look for that word.
  if (is_one_of(lower_case(word), {"debug", "info", "error", "stdout", "stderr"}))
    return {"(?i:debug|info|error|stdout|stderr)", word.size()};
  return {RE2::QuoteMeta(piece(word)), word.size()};
}

// The shared starts that end as a prefix does, shortest first.
std::vector<std::string> shared_starts(const std::vector<std::string>& lines) {
  constexpr std::size_t fewest_lines = 3;
  constexpr int most_tokens = 48;
  const std::size_t needed = std::max(fewest_lines, lines.size() - (lines.size() / 8));
  std::vector<std::string_view> rests(lines.begin(), lines.end());
  std::vector<std::string> starts;
  std::string pattern;
  bool is_after_mark = false;
  bool has_clock = false;
  for (int count = 0; count < most_tokens; ++count) {
    std::map<std::string, std::vector<std::string_view>> by_token;
    for (const std::string_view rest : rests) {
      if (const PrefixToken token = first_token(rest); token.size != 0)
        by_token[token.pattern].push_back(rest.substr(token.size));
    }
    const auto shared = std::ranges::find_if(
        by_token, [&](const auto& entry) { return entry.second.size() >= needed; });
    if (shared == by_token.end()) break;
    const std::string& token = shared->first;
    const bool is_space = token == "\\ " || token == "\\\t";
    const bool is_mark = is_in(token.back(), "])}>:|") || token == "\\-";
    if (is_space && (is_after_mark || has_clock || token == "\\\t")) {
      starts.push_back(fmt::format("{}(?:{}|$)", pattern, token));
    } else if (is_mark && token != "\\-" && !pattern.ends_with(R"(\d+\:\d+)")) {
      starts.push_back(pattern + token);
    }
    pattern += token;
    has_clock = !is_space && (has_clock || pattern.ends_with(R"(\d+\:\d+\:\d+)"));
    is_after_mark = is_mark;
    rests = shared->second;
  }
  return starts;
}

std::size_t prefix_size(const RE2& prefix, std::string_view text) {
  re2::StringPiece match;
  return prefix.Match(piece(text), 0, text.size(), RE2::ANCHOR_START, &match, 1) ? match.size() : 0;
}

bool loses_meaning(const RE2& prefix, std::string_view line, LogFormats& formats) {
  const std::string_view rest = line.substr(prefix_size(prefix, line));
  const LineMatches with = formats.match(line, {});
  const LineMatches& without = formats.match(rest, formats.prefixes().starts_of(rest));
  return without.messages.size() < with.messages.size() ||
         without.series.size() < with.series.size() || without.latest.size() < with.latest.size() ||
         without.blocks.size() < with.blocks.size() ||
         (with.shows_progress && !without.shows_progress) ||
         (with.is_quoted && !without.is_quoted) || (with.is_filler && !without.is_filler) ||
         (with.is_alarming && !without.is_alarming && !without.is_filler);
}

// A table's frame, a stack's numbering or GoogleTest's marks, which their readers need.
bool is_part_of_a_block(std::string_view line) {
  static const RE2 start(R"(^(?:[\s|+#=@*"{-]|\[bt\]|\[ ?\d+\] |\(\d+\)|frame |\xe2|)"
                         R"(\[(?:={10}|-{10}| +(?:RUN|OK|FAILED|PASSED|SKIPPED) +)\]))",
                         pattern_options());
  return RE2::PartialMatch(piece(line), start);
}

constexpr const char* grep_number = R"((\d{1,12})[:-])";

// As grep -n prints them. Before an indented line, such a number would pass for srun's rank.
bool has_line_numbers(std::string_view start) {
  constexpr std::size_t sample_size = 4096;
  constexpr int fewest_lines = 3;
  static const RE2 numbered(std::string("^") + grep_number + "(.?)", pattern_options());
  if (start.size() > sample_size) start = start.substr(0, start.rfind('\n', sample_size));
  std::uint64_t last = 0;
  int count = 0;
  bool is_srun = true;  // which puts a space after every label
  for (const std::string_view line : split(start, '\n')) {
    if (line.starts_with("--")) continue;
    std::uint64_t number = 0;
    std::string next;
    if (!RE2::PartialMatch(piece(line), numbered, &number, &next) || number <= last) return false;
    last = number;
    is_srun = is_srun && (next.empty() || next == " " || next == "\r");
    ++count;
  }
  return count >= fewest_lines && !is_srun;
}

std::unique_ptr<RE2> shared_prefix(std::string_view start, LogFormats& formats) {
  const std::vector<std::string> lines = kinds_of_line(start, formats.prefixes());
  if (2 * std::ranges::count_if(lines, is_part_of_a_block) > std::ssize(lines)) return nullptr;
  const std::vector<std::string> starts = shared_starts(lines);
  for (std::size_t index = starts.size(); index-- > 0;) {
    auto prefix = std::make_unique<RE2>(starts[index], pattern_options());
    const auto loses = [&](const std::string& line) {
      return loses_meaning(*prefix, line, formats);
    };
    if (prefix->ok() && std::ranges::none_of(lines, loses)) return prefix;
  }
  return nullptr;
}

}  // namespace

PrefixRemover::PrefixRemover(std::string_view start, LogFormats& formats, LogReader& reader)
    : formats_(&formats),
      reader_(&reader),
      splitter_([this](const RawLine& line) { add_line(line); }) {
  start = start.substr(0, sample_size);
  if (start.empty()) return;
  is_outermost_ = has_line_numbers(start);
  prefix_ = is_outermost_ ? std::make_unique<RE2>(grep_number, pattern_options())
                          : shared_prefix(start, formats);
}

void PrefixRemover::feed(std::string_view bytes) {
  if (!has_learned()) {
    reader_->feed(bytes);
    return;
  }
  splitter_.feed(bytes);
  end_lines_before(splitter_.next_number());
  reader_->feed(lines_);
  lines_.clear();
}

void PrefixRemover::finish() {
  if (!has_learned()) return;
  splitter_.finish();
  reader_->feed(lines_);
  lines_.clear();
}

void PrefixRemover::end_lines_before(std::uint64_t number) {
  lines_.append(number - number_, '\n');
  number_ = number;
}

void PrefixRemover::add_line(const RawLine& line) {
  // The parts of a line that carriage returns separate have one number.
  end_lines_before(line.number);
  const std::size_t known = is_outermost_ ? 0 : formats_->prefixes().length(line.text);
  const std::string_view rest = line.text.substr(known);
  lines_.append(line.text.substr(0, known)).append(rest.substr(prefix_size(*prefix_, rest)));
  if (!lines_.empty() && !lines_.ends_with('\n')) lines_ += '\r';
}

}  // namespace cutriage::analyzer
