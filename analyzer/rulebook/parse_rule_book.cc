// Builds the RuleBook from rule files, and checks the names that they refer to.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <tuple>

#include "analyzer/rulebook/experiment_rule.h"
#include "analyzer/rulebook/rule_book.h"
#include "analyzer/rulebook/yaml_node.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {
namespace {

// "bytes", or "bytes = reserved - allocated".
FieldDeclaration parse_field(const YamlNode& node) {
  const std::vector<std::string_view> types{"text",  "flag",  "number", "bytes",
                                            "count", "shape", "value"};
  const std::string text = node.text();
  const auto type = std::ranges::find(types, text.substr(0, text.find_first_of(" =")));
  if (type == types.end())
    node.fail(fmt::format("a field's type is one of {}", fmt::join(types, ", ")));
  FieldDeclaration field{.type = static_cast<FieldType>(type - types.begin())};
  if (const std::size_t equals = text.find('='); equals != std::string::npos) {
    field.fallback = Snippet{text.substr(equals + 1), node.place()};
  }
  return field;
}

std::vector<Snippet> parse_snippets(const YamlNode& node, const char* key) {
  std::vector<Snippet> snippets;
  for (const YamlNode& item : node.items(key)) snippets.push_back(item.snippet());
  return snippets;
}

std::vector<Remark> parse_remarks(const YamlNode& node, const char* key) {
  std::vector<Remark> remarks;
  for (const YamlNode& item : node.items(key)) {
    if (!item.is_map()) {
      remarks.push_back({.text = item.snippet()});
      continue;
    }
    item.allow_keys({"when", "text"});
    remarks.push_back({item.optional_snippet("when"), item.at("text").snippet()});
  }
  return remarks;
}

template <typename Enum>
Enum parse_enum(const YamlNode& node, Enum last) {
  std::vector<std::string_view> names;
  for (int i = 0; i <= static_cast<int>(last); ++i) names.push_back(name_of(static_cast<Enum>(i)));
  return static_cast<Enum>(node.choice(names));
}

// False for a built-in entry that a user's entry with the same id replaces. Throws for any other
// repeated id. `entries` holds entries, or pointers to them.
template <typename Entry>
bool has_new_id(const Entry& entry, const auto& entries) {
  const auto earlier = std::ranges::find(entries, entry.id, &Entry::id);
  if (earlier == entries.end()) return true;
  const Place& place = std::invoke(&Entry::place, *earlier);
  if (place.built_in != entry.place.built_in) return false;
  throw RuleError(entry.place, fmt::format("the id '{}' is already used at {}:{}", entry.id,
                                           place.file, place.line));
}

class Parser {
 public:
  explicit Parser(BuiltInExamples examples) : examples_(examples) {}

  // Events and causes come first, since any file may use those of any other.
  void declare(const YamlNode& file) {
    if (file.is_list()) return;
    file.allow_keys({"causes", "events", "define", "frames", "launcher_prefixes", "logger_prefixes",
                     "progress", "aftermath", "quoted", "alarming", "code", "messages", "shared",
                     "rules", "suspects", "experiments"});
    for (const auto& [kind, fields] : file.entries("events")) {
      EventDeclaration& event = book_.events[kind];
      for (const YamlNode& group : fields.items()) {
        for (const auto& [name, field] : group.entries())
          event.try_emplace(name, parse_field(field));
      }
    }
    for (const auto& [name, value] : file.entries("define")) {
      book_.definitions.try_emplace(name, value.snippet());
    }
    for (const auto& [id, meaning] : file.entries("causes")) {
      if (!has_cause(id)) book_.causes.push_back({id, meaning.text()});
    }
  }

  void read(const YamlNode& file) {
    if (file.is_list()) {
      for (const YamlNode& node : file.items()) read_rule(node);
      return;
    }
    for (const YamlNode& node : file.items("frames")) read_frame_kind(node);
    for (const auto& [key, patterns] : {std::pair("launcher_prefixes", &book_.launcher_prefixes),
                                        std::pair("logger_prefixes", &book_.logger_prefixes)}) {
      std::ranges::move(parse_snippets(file, key), std::back_inserter(*patterns));
    }
    for (const auto& [key, kind] : {std::pair("progress", LineKind::progress),
                                    {"aftermath", LineKind::aftermath},
                                    {"quoted", LineKind::quoted},
                                    {"alarming", LineKind::alarming},
                                    {"code", LineKind::code}}) {
      for (Snippet& pattern : parse_snippets(file, key))
        book_.line_patterns.push_back({kind, std::move(pattern)});
    }
    for (const YamlNode& node : file.items("messages")) {
      node.allow_keys({"id", "event", "pattern", "unless", "details", "within", "every", "series",
                       "latest", "set", "examples"});
      Message message = parse_message(node, event_named(node.at("event")));
      message.examples = parse_examples(node);
      if (has_new_id(message, book_.messages)) book_.messages.push_back(std::move(message));
    }
    for (const YamlNode& node : file.items("rules")) read_rule(node);
    for (const YamlNode& node : file.items("experiments")) {
      auto rule =
          std::make_shared<const ExperimentRule>(parse_experiment(node, needs_examples(node)));
      if (!rule->cause.empty()) require_cause(node.at("cause"));
      if (has_new_id(*rule, book_.experiments)) book_.experiments.push_back(std::move(rule));
    }
    for (const YamlNode& node : file.items("suspects")) {
      node.allow_keys({"name", "when", "why"});
      book_.suspects.push_back(
          {node.at("name").text(), {node.at("when").snippet(), node.at("why").snippet()}});
    }
  }

  RuleBook take() {
    std::ranges::sort(book_.causes, {}, &Cause::id);
    std::ranges::stable_sort(book_.rules, {}, [](const Rule& rule) {
      return std::tuple(rule.fallback, rule.place.built_in, rule.role != Role::harmless);
    });
    return std::move(book_);
  }

 private:
  [[nodiscard]] bool has_cause(const std::string& id) const {
    return std::ranges::find(book_.causes, id, &Cause::id) != book_.causes.end();
  }

  [[nodiscard]] bool needs_examples(const YamlNode& node) const {
    return examples_ == BuiltInExamples::read || !node.place().built_in;
  }

  void require_cause(const YamlNode& node) const {
    if (!has_cause(node.text()))
      node.fail(fmt::format("no cause '{}' is declared under 'causes'", node.text()));
  }

  [[nodiscard]] std::string event_named(const YamlNode& node) const {
    if (!book_.events.contains(node.text())) {
      node.fail(fmt::format("no event '{}' is declared under 'events'", node.text()));
    }
    return node.text();
  }

  [[nodiscard]] Value parse_constant(const std::string& event, const std::string& name,
                                     const YamlNode& node) const {
    const FieldDeclaration* field = find_field(book_, event, name);
    if (field == nullptr) node.fail(fmt::format("event '{}' has no field '{}'", event, name));
    const auto value = parse_value(field->type, node.text());
    if (!value) node.fail(fmt::format("'{}' does not fit the type of '{}'", node.text(), name));
    return *value;
  }

  [[nodiscard]] Event parse_example_event(const YamlNode& node) const {
    Event event{.kind = event_named(node.at("kind")), .recorded = true};
    for (const auto& [name, value] : node.entries()) {
      if (name != "kind" && name != "stack")
        event.fields[name] = parse_constant(event.kind, name, value);
    }
    for (const YamlNode& item : node.items("stack")) {
      const std::string text = item.text();  // function@module
      Frame& frame = event.stack.emplace_back();
      frame.function = text.substr(0, text.find('@'));
      frame.module = text.substr(std::min(frame.function.size() + 1, text.size()));
    }
    return event;
  }

  [[nodiscard]] Example parse_example(const YamlNode& node) const {
    if (!node.is_map()) return {.place = node.place(), .log = node.text()};
    node.allow_keys({"log", "facts", "events", "verdict", "says"});
    Example example{.place = node.place(),
                    .log = node.text_or_empty("log"),
                    .verdict = node.text_or_empty("verdict")};
    if (!example.verdict.empty() && example.verdict != "none") require_cause(node.at("verdict"));
    for (const YamlNode& text : node.items("says")) example.says.push_back(text.text());
    for (const YamlNode& fact : node.items("facts")) example.facts.push_back(fact.text());
    for (const YamlNode& event : node.items("events"))
      example.events.push_back(parse_example_event(event));
    return example;
  }

  [[nodiscard]] Examples parse_examples(const YamlNode& owner) const {
    Examples examples;
    if (!needs_examples(owner)) return examples;
    if (const auto node = owner.find("examples")) {
      node->allow_keys({"match", "no_match"});
      for (const YamlNode& item : node->items("match"))
        examples.match.push_back(parse_example(item));
      for (const YamlNode& item : node->items("no_match"))
        examples.no_match.push_back(parse_example(item));
    }
    return examples;
  }

  [[nodiscard]] Message parse_message(const YamlNode& node, const std::string& event) const {
    Message message{.id = node.at("id").text(),
                    .event = event,
                    .patterns = parse_snippets(node, "pattern"),
                    .unless = node.optional_snippet("unless"),
                    .details = parse_snippets(node, "details"),
                    .every = node.flag("every"),
                    .series = node.flag("series"),
                    .latest = node.flag("latest"),
                    .place = node.place()};
    if (message.patterns.empty()) node.fail("'pattern' is missing");
    if (const auto within = node.find("within")) {
      const double lines = parse_number(within->text()).value_or(-1);
      if (!(lines >= 0 && lines <= 1000)) within->fail("'within' is a number of lines, up to 1000");
      message.within = static_cast<int>(lines);
    }
    for (const auto& [name, value] : node.entries("set")) {
      message.constants[name] = parse_constant(event, name, value);
    }
    return message;
  }

  // A rule with a pattern of its own gets an event and a message, both named by the rule's id.
  std::string declare_own_event(const YamlNode& node) {
    const std::string kind = node.at("id").text();
    EventDeclaration& event = book_.events[kind];
    for (const auto& [name, field] : node.entries("fields"))
      event.try_emplace(name, parse_field(field));
    Message message = parse_message(node, kind);
    if (has_new_id(message, book_.messages)) book_.messages.push_back(std::move(message));
    return kind;
  }

  void read_rule(const YamlNode& node) {
    node.allow_keys({"id",           "cause",  "event",      "pattern",  "unless",  "details",
                     "within",       "fields", "let",        "when",     "role",    "confidence",
                     "certain_when", "retry",  "retry_when", "fallback", "summary", "cite",
                     "evidence",     "fixes",  "examples"});
    Rule rule{.id = node.at("id").text(),
              .when = node.optional_snippet("when"),
              .summary = node.optional_snippet("summary"),
              .cites = parse_snippets(node, "cite"),
              .evidence = parse_remarks(node, "evidence"),
              .fixes = parse_remarks(node, "fixes"),
              .place = node.place()};
    for (const YamlNode& event : node.items("event")) rule.events.push_back(event_named(event));
    if (node.find("pattern")) rule.events.push_back(declare_own_event(node));
    if (rule.events.empty()) node.fail("a rule needs an 'event' or a 'pattern'");
    for (const auto& [name, value] : node.entries("let")) rule.lets.emplace(name, value.snippet());
    if (const auto role = node.find("role")) rule.role = parse_enum(*role, Role::harmless);
    if (rule.role != Role::harmless) read_verdict(node, rule);
    rule.examples = parse_examples(node);
    if (has_new_id(rule, book_.rules)) book_.rules.push_back(std::move(rule));
  }

  void read_verdict(const YamlNode& node, Rule& rule) const {
    rule.cause = node.at("cause").text();
    require_cause(node.at("cause"));
    rule.confidence = parse_enum(node.at("confidence"), Confidence::possible);
    rule.summary = node.at("summary").snippet();
    rule.certain_when = node.optional_snippet("certain_when");
    rule.retry_when = node.optional_snippet("retry_when");
    rule.retry = node.flag("retry") || rule.retry_when;
    rule.fallback = node.flag("fallback");
  }

  void read_frame_kind(const YamlNode& node) {
    node.allow_keys({"kind", "tool", "module", "function", "file", "variable"});
    book_.frame_kinds.push_back({node.at("kind").text(), node.text_or_empty("tool"),
                                 node.optional_snippet("module"), node.optional_snippet("function"),
                                 node.optional_snippet("file"), node.text_or_empty("variable")});
  }

  BuiltInExamples examples_;
  RuleBook book_;
};

}  // namespace

RuleBook parse_rule_book(const std::vector<RuleFile>& files, BuiltInExamples examples) {
  std::vector<YamlNode> documents;
  documents.reserve(files.size());
  for (const RuleFile& file : files) documents.push_back(YamlNode::parse(file));
  Parser parser(examples);
  for (const YamlNode& document : documents) parser.declare(document);
  for (const YamlNode& document : documents) parser.read(document);
  return parser.take();
}

}  // namespace cutriage::analyzer
