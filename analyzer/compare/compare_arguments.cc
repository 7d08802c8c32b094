// Compares the command lines of two runs, and words each difference as a change for confirm --try.

#include <algorithm>
#include <cctype>
#include <span>

#include "analyzer/compare/comparison.h"
#include "analyzer/edit/shell_script.h"
#include "lib/text/escaping.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// With a larger table than this, all between the common start and end counts as one difference.
constexpr std::size_t most_cells = std::size_t{1} << 22U;

// A word, or an option with what may be its value.
struct Unit {
  Words words;
  std::size_t start = 0;  // in its command
  bool operator==(const Unit& other) const { return words == other.words; }
};
using Units = std::vector<Unit>;

// What one command has in place of what the other has.
struct Edit {
  Units from;
  Units to;
  std::size_t start = 0;  // in the first command
};

bool is_option(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && word != "--" && word[1] != '.' &&
         std::isdigit(static_cast<unsigned char>(word[1])) == 0;
}

// Of an option, or of NAME=VALUE as Hydra and env take it. Empty for any other word.
std::string key_of(const Unit& unit) {
  const std::string& word = unit.words.front();
  const std::size_t sign = word.find('=');
  return is_option(word) || sign != std::string::npos ? word.substr(0, sign) : "";
}

Units units_of(const Words& command) {
  Units units;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const Words* last = units.empty() ? nullptr : &units.back().words;
    const bool is_value = last != nullptr && last->size() == 1 && is_option(last->front()) &&
                          !contains(last->front(), "=") && !is_option(command[i]) &&
                          command[i] != "--";
    if (!is_value) units.push_back({{}, i});
    units.back().words.push_back(command[i]);
  }
  return units;
}

Words words_of(const Units& units) {
  Words words;
  for (const Unit& unit : units) words.insert(words.end(), unit.words.begin(), unit.words.end());
  return words;
}

// By the longest common subsequence. `end` is the number of words in `from`'s command.
std::vector<Edit> edits_between(std::span<const Unit> from, std::span<const Unit> to,
                                std::size_t end) {
  while (!from.empty() && !to.empty() && from.front() == to.front()) {
    from = from.subspan(1);
    to = to.subspan(1);
  }
  while (!from.empty() && !to.empty() && from.back() == to.back()) {
    end = from.back().start;
    from = from.first(from.size() - 1);
    to = to.first(to.size() - 1);
  }
  const auto start_at = [&](std::size_t i) { return i < from.size() ? from[i].start : end; };
  const std::size_t width = to.size() + 1;
  if ((from.size() + 1) * width > most_cells)
    return {{{from.begin(), from.end()}, {to.begin(), to.end()}, start_at(0)}};
  std::vector<unsigned> common((from.size() + 1) * width);
  const auto at = [&](std::size_t i, std::size_t j) -> unsigned& {
    return common[(i * width) + j];
  };
  for (std::size_t i = from.size(); i-- > 0;) {
    for (std::size_t j = to.size(); j-- > 0;)
      at(i, j) = from[i] == to[j] ? at(i + 1, j + 1) + 1 : std::max(at(i + 1, j), at(i, j + 1));
  }
  std::vector<Edit> edits{{.start = start_at(0)}};
  for (std::size_t i = 0, j = 0; i < from.size() || j < to.size();) {
    if (i < from.size() && j < to.size() && from[i] == to[j]) {
      edits.push_back({.start = start_at(++i)});
      ++j;
    } else if (j == to.size() || (i < from.size() && at(i + 1, j) >= at(i, j + 1))) {
      edits.back().from.push_back(from[i++]);
    } else {
      edits.back().to.push_back(to[j++]);
    }
  }
  return edits;
}

// Options are compared by name, wherever they stand. A stretch with other words in it, such as a
// profiler with its options, is only of use whole.
std::vector<Edit> by_option(std::vector<Edit> edits) {
  std::vector<Edit> result;
  std::vector<Edit> added;
  for (Edit& edit : edits) {
    const auto has_key = [](const Unit& unit) { return !key_of(unit).empty(); };
    if (!std::ranges::all_of(edit.from, has_key) || !std::ranges::all_of(edit.to, has_key)) {
      result.push_back(std::move(edit));
      continue;
    }
    for (const Unit& unit : edit.from) result.push_back({{unit}, {}, unit.start});
    for (const Unit& unit : edit.to) added.push_back({{}, {unit}, edit.start});
  }
  for (Edit& addition : added) {
    const auto twin = std::ranges::find_if(result, [&](const Edit& edit) {
      return edit.from.size() == 1 && edit.to.empty() &&
             key_of(edit.from.front()) == key_of(addition.to.front());
    });
    if (twin == result.end()) {
      result.push_back(std::move(addition));
    } else {
      twin->to = addition.to;
    }
  }
  std::erase_if(result, [](const Edit& edit) { return edit.from == edit.to; });
  std::ranges::stable_sort(result, {}, &Edit::start);
  return result;
}

bool occurs_once(const Words& words, const Words& command) {
  if (words.empty()) return false;
  const auto first = std::ranges::search(command, words).begin();
  return std::search(first + 1, command.end(), words.begin(), words.end()) == command.end();
}

// Adds neighbouring words until the words to replace occur only once in the command.
std::string change_for(const Edit& edit, const Words& command) {
  Words from = words_of(edit.from);
  Words to = words_of(edit.to);
  if (from.empty() && edit.start == command.size()) return "=> " + shell_command(to);
  for (std::size_t start = edit.start; !occurs_once(from, command);) {
    const bool goes_left = start > 0;
    const std::string& word = goes_left ? command[--start] : command[from.size()];
    from.insert(goes_left ? from.begin() : from.end(), word);
    to.insert(goes_left ? to.begin() : to.end(), word);
  }
  return shell_command(from) + " =>" + (to.empty() ? "" : " " + shell_command(to));
}

// Options such as an output folder or a port differ in every run.
bool names_the_run(const Edit& edit) {
  if (edit.from.size() != 1 || edit.to.size() != 1) return false;
  const std::string key = key_of(edit.from.front());
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"output", "run_name", "run-name", "log_dir",
                                              "log-dir", "logdir", "save_dir", "save-dir", "port",
                                              "rdzv"},
      [&](std::string_view word) { return contains(key, word); });
}

std::string text_for(const std::string& a, const std::string& b) {
  if (a.empty()) return "Only B's command has " + b;
  return b.empty() ? "Only A's command has " + a : "B's command has " + b + " where A's has " + a;
}

}  // namespace

void compare_arguments(Comparison& comparison) {
  if (!both_show(comparison, !comparison.a.command.empty(), !comparison.b.command.empty(),
                 "its command")) {
    return;
  }
  const Outline& first = comparison.bad() != nullptr ? *comparison.bad() : comparison.b;
  const Words& command = first.command;
  const Units own = units_of(command);
  const Units other = units_of(comparison.other_than(first).command);
  for (const Edit& edit : by_option(edits_between(own, other, command.size()))) {
    const bool first_is_b = &first == &comparison.b;
    const std::string a = shell_command(words_of(first_is_b ? edit.to : edit.from));
    const std::string b = shell_command(words_of(first_is_b ? edit.from : edit.to));
    const Unit& leading = edit.from.empty() ? edit.to.front() : edit.from.front();
    Difference difference{.kind = "argument",
                          .subject = key_of(leading).empty() ? leading.words[0] : key_of(leading),
                          .weight = names_the_run(edit) ? 0.08 : 0.9,
                          .may_cause = true,
                          .change = change_for(edit, command)};
    if (!a.empty()) difference.a = a;
    if (!b.empty()) difference.b = b;
    difference.text = text_for(a, b);
    comparison.differences.push_back(std::move(difference));
  }
}

}  // namespace cutriage::analyzer
