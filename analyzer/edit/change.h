// A change to how a job is started: to its command, its environment, or both.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzer/edit/patterns.h"
#include "analyzer/edit/shell_script.h"

namespace cutriage::analyzer {

struct Invocation {
  Words words;
  std::map<std::string, std::string> environment;
  bool with_injector = true;
  bool with_nan_probe = false;
  bool operator==(const Invocation&) const = default;
};

// Leading assignments become the environment. The command ends at the first shell operator.
Invocation parse_invocation(std::string_view line);

// A tool that runs the command which follows its options. All four are patterns of whole words.
struct Wrapper {
  std::string program;     // without its folder
  std::string subcommand;  // empty if it has none
  std::string flags;       // the options that take no value
  std::string variables;   // the options that give the command variables, as in A=1,B=2
};

struct Rewrite {
  std::string words;         // a pattern of up to three words, with a space between them
  std::string with;          // \1 is its first group
  bool of_launcher = false;  // only before the program
};

// The parts are applied in this order. Variables are also changed where the command assigns them,
// and all but `wrap` reach into the script of `sh -c`.
struct Change {
  std::vector<Wrapper> strip;
  std::vector<Rewrite> rewrite;
  Words old_words;  // each occurrence becomes `new_words`
  Words new_words;
  Words append;
  Words wrap;                      // goes before the job's program, behind its launchers
  std::vector<std::string> unset;  // patterns of whole names
  std::vector<std::pair<std::string, std::string>> set;
  std::string drop_preload;  // a pattern for entries of LD_PRELOAD
  bool without_injector = false;
  bool with_nan_probe = false;
  bool smaller_batch = false;  // halves it; confirm goes on from there
};

// Returns a phrase for each edit, such as "remove nsys"; none if `invocation` is unchanged.
std::vector<std::string> apply_change(const Change& change, Invocation& invocation);

// "NAME=VALUE", "unset NAME", or "OLD WORDS => NEW WORDS". Throws std::invalid_argument.
Change parse_change(const std::string& text);

}  // namespace cutriage::analyzer
