#include "analyzer/edit/change.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analyzer/edit/batch_option.h"
#include "analyzer/edit/command_layout.h"
#include "analyzer/edit/wrappers.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t longest_rewrite = 3;

// Appends inside the script of sh -c, since words after the script go to the shell. False if it is
// not clear which command is the job.
bool append_to(Words& words, const Words& more) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!is_script(words, at)) continue;
    if (contains(words[at], "$@") && at + 1 < words.size()) break;
    std::vector<SimpleCommand> commands = commands_of(words[at]);
    if (commands.size() != 1) return false;
    for (std::size_t inner = 0; inner < commands[0].words.size(); ++inner) {
      if (is_script(commands[0].words, inner)) return false;
    }
    std::string text;
    for (const std::string& word : more) text.append(" ").append(quote_for_shell(word));
    words[at].insert(commands[0].end, text);
    return true;
  }
  words.insert(words.end(), more.begin(), more.end());
  return true;
}

class Editor {
 public:
  explicit Editor(const Change& change) : change_(&change) {}

  std::vector<std::string> edit(Invocation& invocation) {
    edit_words(invocation.words);
    edit_environment(invocation.environment);
    if (!change_->append.empty() && append_to(invocation.words, change_->append))
      describe("add " + join(change_->append));
    wrap(invocation.words);
    if (change_->without_injector && std::exchange(invocation.with_injector, false))
      describe("remove libcutriage.so");
    if (change_->with_nan_probe && !std::exchange(invocation.with_nan_probe, true))
      describe("check every operation");
    return phrases_;
  }

 private:
  void describe(const std::string& phrase) {
    if (std::ranges::find(phrases_, phrase) == phrases_.end()) phrases_.push_back(phrase);
  }

  void describe_replacement(const std::string& before, const std::string& after) {
    if (before == after) return;
    // "--batch=8 => 4" rather than "--batch=8 => --batch=4".
    const std::size_t name = before.find_first_of("= ") + 1;
    const std::size_t shared = after.starts_with(before.substr(0, name)) ? name : 0;
    describe(after.empty() ? "remove " + before : before + " => " + after.substr(shared));
  }

  void edit_words(Words& words) {
    for (const std::string& tool : strip_wrappers(change_->strip, words))
      describe("remove " + tool);
    for (const Rewrite& each : change_->rewrite) rewrite(each, words);
    replace(words);
    edit_assignments(words);
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (is_script(words, at)) edit_script(words[at]);
    }
  }

  // A word keeps the quotes that it had, so that what the shell expands in it stays the same.
  std::string spelling_of(const std::string& word, const SimpleCommand& command) {
    const auto kept = std::ranges::find(command.words, word);
    if (kept != command.words.end()) return command.spellings[kept - command.words.begin()];
    const std::string name = "LD_PRELOAD=";
    for (const std::string& spelling : command.spellings) {
      if (!word.starts_with(name) || !spelling.starts_with(name)) continue;
      const std::string value = spelling.substr(name.size());
      const std::string quote =
          is_whole_match(R"("[^"]*"|'[^']*')", value) ? value.substr(0, 1) : "";
      const std::string rest =
          without_dropped(value.substr(quote.size(), value.size() - (2 * quote.size())));
      const std::string respelled = fmt::format("{0}{1}{2}{1}", name, quote, rest);
      const std::vector<SimpleCommand> read = commands_of(respelled);
      if (read.size() == 1 && read[0].words == Words{word}) return respelled;
    }
    // A variable out of a tool's list, as in -e A=$X,B=2.
    const auto expands_it = [&](const std::string& spelling) {
      return contains(spelling, word) && spelling.find_first_of("'\\") == std::string::npos;
    };
    if (is_assignment(word) && contains(word, "$") &&
        std::ranges::any_of(command.spellings, expands_it))
      return std::string(word).insert(word.find('=') + 1, "\"") + "\"";
    return quote_for_shell(word);
  }

  void edit_script(std::string& script) {
    const std::vector<SimpleCommand> commands = commands_of(script);
    std::string edited;
    std::size_t copied = 0;
    for (const SimpleCommand& command : commands) {
      Words words = command.words;
      edit_words(words);
      if (words == command.words) continue;
      for (std::string& word : words) word = spelling_of(word, command);
      if (words.empty() || words == Words{"export"}) words = {":"};
      edited += script.substr(copied, command.begin - copied) + join(words);
      copied = command.end;
    }
    script = edited + script.substr(copied);
  }

  // Returns how many words at the start of `words` were rewritten into `result`.
  std::size_t rewrite_start(const RE2& pattern, const std::string& with,
                            std::span<const std::string> words, Words& result) {
    const auto has_space = [](const std::string& word) {
      return word.empty() || word.find_first_of(" \t\n") != std::string::npos;
    };
    for (std::size_t count = std::min(longest_rewrite, words.size()); count > 0; --count) {
      const std::string before = join(words.first(count));
      std::string after = before;
      if (std::ranges::any_of(words.first(count), has_space) ||
          !RE2::Replace(&after, pattern, with))
        continue;
      std::ranges::move(split_at_spaces(after), std::back_inserter(result));
      describe_replacement(before, after);
      return count;
    }
    return 0;
  }

  void rewrite(const Rewrite& rule, Words& words) {
    // A shortcut, as most rules match nothing. It is wrong for a pattern with anchors of its own.
    if (rule.words.find_first_of("^$") == std::string::npos && !is_found(rule.words, join(words)))
      return;
    const RE2& pattern = compiled_pattern("^(?:" + rule.words + ")$");
    Words result;
    CommandPosition position;
    for (std::size_t at = 0; at < words.size();) {
      const bool applies =
          !rule.of_launcher || (position.may_be_program() && !position.sets_priority());
      const std::size_t count =
          applies ? rewrite_start(pattern, rule.with, std::span(words).subspan(at), result) : 0;
      if (count == 0) result.push_back(words[at]);
      for (const std::size_t end = at + std::max<std::size_t>(count, 1); at < end; ++at)
        position.pass(words[at]);
    }
    words = result;
  }

  void replace(Words& words) {
    if (change_->old_words.empty()) return;
    Words result;
    for (std::span<const std::string> rest = words; !rest.empty();) {
      const auto found = std::ranges::search(rest, change_->old_words);
      result.insert(result.end(), rest.begin(), found.begin());
      if (found.empty()) break;
      std::ranges::copy(change_->new_words, std::back_inserter(result));
      describe_replacement(join(change_->old_words), join(change_->new_words));
      rest = {found.end(), rest.end()};
    }
    words = result;
  }

  std::string without_dropped(const std::string& preload) {
    Words kept = split_at_spaces(replace_all(preload, ":", " "));
    const auto dropped = std::erase_if(kept, [&](const std::string& entry) {
      // An entry with a bracket is part of a shell expansion, such as ${LD_PRELOAD:-x}.
      if (!is_found(change_->drop_preload, entry) || entry.find_first_of("{(") != std::string::npos)
        return false;
      describe("remove " + base_name(entry) + " from LD_PRELOAD");
      return true;
    });
    return dropped == 0 ? preload : join(kept, ":");
  }

  // Returns whether the variable stays.
  bool edit_variable(const std::string& name, std::string& value) {
    for (const auto& [set_name, wanted] : change_->set) {
      if (set_name != name) continue;
      if (std::exchange(value, wanted) != wanted) describe(fmt::format("{}={}", name, value));
      return true;
    }
    if (std::ranges::any_of(change_->unset,
                            [&](const auto& each) { return is_whole_match(each, name); })) {
      describe("unset " + name);
      return false;
    }
    if (name != "LD_PRELOAD" || value.empty()) return true;
    value = without_dropped(value);
    return !value.empty();
  }

  void edit_assignments(Words& words) {
    Words kept;
    CommandPosition position;
    for (std::size_t at = 0; at < words.size(); ++at) {
      const std::string& word = words[at];
      // After the program, "A=1 train" is more likely a command for a local or remote shell.
      const bool is_command =
          is_script(words, at) || (!position.may_be_program() && words[0] != "export" &&
                                   word.find_first_of(" \t\n;") != std::string::npos);
      position.pass(word);
      if (!is_assignment(word) || is_command) {
        kept.push_back(word);
        continue;
      }
      const std::string name = word.substr(0, word.find('='));
      std::string value = word.substr(name.size() + 1);
      if (edit_variable(name, value)) {
        kept.push_back(fmt::format("{}={}", name, value));
      } else if (!kept.empty() && is_whole_match("-x|-e|--env|--export", kept.back())) {
        kept.pop_back();
      }
    }
    words = kept;
  }

  void edit_environment(std::map<std::string, std::string>& environment) {
    for (auto entry = environment.begin(); entry != environment.end();) {
      entry =
          edit_variable(entry->first, entry->second) ? std::next(entry) : environment.erase(entry);
    }
    for (const auto& [name, value] : change_->set) {
      if (environment.try_emplace(name, value).second) describe(fmt::format("{}={}", name, value));
    }
  }

  void wrap(Words& words) {
    if (change_->wrap.empty()) return;
    CommandPosition position;
    const auto program =
        std::ranges::find_if(words, [&](const std::string& word) { return position.pass(word); });
    words.insert(program == words.end() ? words.begin() : program, change_->wrap.begin(),
                 change_->wrap.end());
    describe("run under " + change_->wrap.front());
  }

  const Change* change_;
  std::vector<std::string> phrases_;
};

Change with_half_batch(Change change, const Words& command) {
  for (const bool for_evaluation : {false, true}) {
    const std::optional<BatchOption> option = batch_option_of(command, for_evaluation);
    if (!option || option->size == 1) continue;
    change.old_words = option->words;
    change.new_words = with_batch_size(*option, option->size / 2);
    break;
  }
  return change;
}

}  // namespace

std::vector<std::string> apply_change(const Change& change, Invocation& invocation) {
  const Invocation before = invocation;
  std::vector<std::string> phrases =
      Editor(change.smaller_batch ? with_half_batch(change, before.words) : change)
          .edit(invocation);
  if (invocation == before) phrases.clear();
  return phrases;
}

}  // namespace cutriage::analyzer
