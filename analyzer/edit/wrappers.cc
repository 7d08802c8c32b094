#include "analyzer/edit/wrappers.h"

#include <algorithm>
#include <optional>

#include "analyzer/edit/command_layout.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

struct WrapperCall {
  std::size_t command = 0;  // the index of what the tool runs
  Words assignments;
};

// "A=1,B=2". A part that is no assignment belongs to the value before it.
void add_assignments(const std::string& list, Words& assignments) {
  for (const std::string& part : split_copy(list, ",")) {
    if (is_assignment(part)) {
      assignments.push_back(part);
    } else if (!assignments.empty()) {
      assignments.back() += "," + part;
    }
  }
}

// None unless words[at] is `tool`, and a command follows its options.
std::optional<WrapperCall> call_of(const Wrapper& tool, const Words& words, std::size_t at) {
  if (!is_whole_match(tool.program, base_name(words[at]))) return std::nullopt;
  std::size_t next = at + 1;
  if (!tool.subcommand.empty()) {
    if (next == words.size() || !is_whole_match(tool.subcommand, words[next])) return std::nullopt;
    ++next;
  }
  Words assignments;
  while (next < words.size() && words[next].starts_with('-')) {
    const std::string& option = words[next++];
    if (option == "--") break;
    const std::string name = option.substr(0, option.starts_with("--") ? option.find('=') : 2);
    std::string value = option.substr(name.size());
    if (value.starts_with('=')) value.erase(0, 1);
    if (name == option && next + 1 < words.size()) {
      const bool has_value = is_whole_match(tool.flags, option)
                                 ? is_whole_match("yes|no|on|off|true|false", words[next])
                                 : !is_whole_match("-\\D.*", words[next]);
      if (has_value) value = words[next++];
    }
    if (is_whole_match(tool.variables, name)) add_assignments(value, assignments);
  }
  return next < words.size() ? std::optional(WrapperCall{next, assignments}) : std::nullopt;
}

}  // namespace

std::vector<std::string> strip_wrappers(const std::vector<Wrapper>& tools, Words& words) {
  std::vector<std::string> removed;
  Words kept;
  CommandPosition position;
  for (std::size_t at = 0; at < words.size();) {
    std::optional<WrapperCall> call;
    for (const Wrapper& tool : tools) {
      if (!call && position.may_be_program()) call = call_of(tool, words, at);
    }
    if (!call) {
      position.pass(words[at]);
      kept.push_back(words[at++]);
      continue;
    }
    removed.push_back(base_name(words[at]));
    if (!call->assignments.empty()) kept.emplace_back("env");
    std::ranges::copy(call->assignments, std::back_inserter(kept));
    at = call->command;
  }
  words = kept;
  return removed;
}

}  // namespace cutriage::analyzer
