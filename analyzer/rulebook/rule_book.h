// The content of the rule files. docs/reference/rules.md describes their format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "analyzer/model/confidence.h"
#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

struct Place {
  std::string file;
  int line = 0;
  bool built_in = false;
};

class RuleError : public std::runtime_error {
 public:
  RuleError(const Place& place, const std::string& problem);
  [[nodiscard]] bool in_built_in_rule() const { return built_in_; }

 private:
  bool built_in_;
};

// A Lua expression, a template or a pattern, and where it was written.
struct Snippet {
  std::string text;
  Place place;
};

enum class FieldType : std::uint8_t { text, flag, number, bytes, count, shape, value };

struct FieldDeclaration {
  FieldType type = FieldType::text;
  std::optional<Snippet> fallback;  // computes the field where no reader set it
};
using EventDeclaration = std::map<std::string, FieldDeclaration>;

// The fields that every event has.
inline constexpr const char* any_event = "any";

struct Example {
  Place place;
  std::string log;
  std::vector<std::string> facts;
  std::vector<Event> events;  // what a recording would give
  // What the whole report must be, where these are not empty:
  std::string verdict;            // a cause, or "none"
  std::vector<std::string> says;  // parts of its summary, evidence or fixes
};

struct Examples {
  std::vector<Example> match;
  std::vector<Example> no_match;
};

struct Message {
  std::string id;
  std::string event;
  std::vector<Snippet> patterns;  // any of them
  std::optional<Snippet> unless;
  std::vector<Snippet> details;  // each may add fields, from the same line or the next few
  int within = 0;
  bool every = false;   // an event for each match on the line
  bool series = false;  // one event for all the lines
  bool latest = false;  // an event only for the last line before each other message, and the end
  Fields constants;
  Examples examples;
  Place place;
};

// In the order in which a diagnosis considers them.
enum class Role : std::uint8_t { primary, root, symptom, follow_on, harmless };

struct Remark {
  std::optional<Snippet> when;
  Snippet text;
};

struct Rule {
  std::string id;
  std::string cause;  // empty for a harmless event
  std::vector<std::string> events;
  std::map<std::string, Snippet> lets;
  std::optional<Snippet> when;
  Role role = Role::root;
  Confidence confidence = Confidence::likely;
  std::optional<Snippet> certain_when;
  bool retry = false;
  std::optional<Snippet> retry_when;
  bool fallback = false;  // yields to any other rule for the event, or for its exception's text
  std::optional<Snippet> summary;
  std::vector<Snippet> cites;  // expressions for other events to quote
  std::vector<Remark> evidence;
  std::vector<Remark> fixes;
  Examples examples;
  Place place;
};

struct SuspectRule {
  std::string name;
  Remark why;
};

struct FrameKind {
  std::string kind;
  std::string tool;
  std::optional<Snippet> module;
  std::optional<Snippet> function;
  std::optional<Snippet> file;
  std::string variable;  // an environment variable of the job that holds the module's path
};

struct Cause {
  std::string id;
  std::string meaning;
};

// See rules/lines.yaml.
enum class LineKind : std::uint8_t { progress, aftermath, quoted, alarming, code };

struct LinePattern {
  LineKind kind;
  Snippet pattern;
};

struct ExperimentRule;

struct RuleBook {
  std::map<std::string, EventDeclaration> events;
  std::map<std::string, Snippet> definitions;
  std::vector<Cause> causes;
  std::vector<FrameKind> frame_kinds;
  std::vector<Snippet> launcher_prefixes;
  std::vector<Snippet> logger_prefixes;
  std::vector<LinePattern> line_patterns;
  std::vector<Message> messages;
  std::vector<Rule> rules;  // in the order in which they are tried
  std::vector<SuspectRule> suspects;
  std::vector<std::shared_ptr<const ExperimentRule>> experiments;
};

struct RuleFile {
  std::string name;
  std::string content;  // empty for a built-in file that the build has parsed
  bool built_in = false;
};

// The YAML files in `folders`, and then the built-in ones.
std::vector<RuleFile> find_rule_files(const std::vector<std::filesystem::path>& folders);

// An analysis needs no example of a built-in rule.
enum class BuiltInExamples : std::uint8_t { read, skip };

// Where two files have the same id or name, the earlier wins. Throws RuleError.
RuleBook parse_rule_book(const std::vector<RuleFile>& files,
                         BuiltInExamples examples = BuiltInExamples::read);

const FieldDeclaration* find_field(const RuleBook& book, const std::string& event,
                                   const std::string& field);
// None if `text` is not a value of that type.
std::optional<Value> parse_value(FieldType type, std::string_view text);

std::string_view name_of(Role role);

}  // namespace cutriage::analyzer
