#include "analyzer/verdict/match.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analyzer/verdict/add_if_new.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_fixes = 3;

bool judges(const Rule& rule, const Event& event) {
  return std::ranges::find(rule.events, event.kind) != rule.events.end();
}

// The rest of an exception's text is guessed from the layout, so it can explain away only a
// symptom.
bool explains(const Finding& inner, const Finding& exception, const Evidence& evidence) {
  const Event& text = evidence.events[inner.event];
  const Event& raised = evidence.events[exception.event];
  if (raised.kind != "python_error" || inner.role == Role::harmless || text.quotes.empty() ||
      raised.quotes.empty() || text.quotes.front().source != raised.quotes.front().source ||
      number_of(text, "raised_at") != static_cast<double>(raised.quotes.front().line)) {
    return false;
  }
  return text.span.first == raised.span.first ||
         (exception.role == Role::symptom && inner.role <= Role::symptom);
}

void set_aside_explained(Matches& matches, const Evidence& evidence) {
  const std::vector<Finding> all = std::exchange(matches.findings, {});
  for (const Finding& finding : all) {
    const bool is_explained =
        finding.rule->fallback && std::ranges::any_of(all, [&](const Finding& other) {
          return explains(other, finding, evidence);
        });
    (is_explained ? matches.explained : matches.findings).push_back(finding);
  }
}

}  // namespace

Matcher::Matcher(const RuleBook& book) : book_(&book), frames_(book.frame_kinds), sandbox_(book) {
  for (const Rule& rule : book.rules) {
    if (!rule.place.built_in) sandbox_.compile(rule);
  }
}

std::vector<Event> Matcher::prepare(Evidence& evidence) const {
  std::vector<Event> quoted;
  for (Event& event : std::exchange(evidence.events, {})) {
    frames_.classify(event.stack, evidence.environment);
    // A quoted setting or command is still a fact. A user's own pattern means what it matches.
    const auto names_cause = [&](const Rule& rule) {
      return rule.place.built_in && rule.role != Role::harmless && judges(rule, event);
    };
    const bool is_quoted = has_flag(event, "quoted") && !event.fields.contains("samples") &&
                           std::ranges::any_of(book_->rules, names_cause);
    (is_quoted ? quoted : evidence.events).push_back(std::move(event));
  }
  return quoted;
}

// `words` are in the order of the enumeration.
template <typename Enum>
Enum Matcher::choice(const std::string& name, std::initializer_list<std::string_view> words,
                     const Place& place) {
  const std::string word = sandbox_.render({"{" + name + "}", place});
  const auto* found = std::ranges::find(words, word);
  if (found == words.end()) throw RuleError(place, fmt::format("unknown {} '{}'", name, word));
  return static_cast<Enum>(found - words.begin());
}

EventTraits Matcher::event_traits(const Place& place) {
  return {.ending = choice<Ending>("ends", {"", "process", "main", "shell", "launcher", "success"},
                                   place),
          .starts_run = sandbox_.holds(Snippet{"starts_run", place}),
          .reacts = sandbox_.holds(Snippet{"reacts", place}),
          .grace = sandbox_.number({"grace", place})};
}

FindingTraits Matcher::finding_traits(const Place& place) {
  const auto holds = [&](const char* name) { return sandbox_.holds(Snippet{name, place}); };
  const double work = sandbox_.number({"work_after", place});
  return {.work_after = std::isnan(work) ? 0 : work,
          .got_past = holds("got_past"),
          .was_caught = holds("was_caught"),
          .is_hearsay = holds("hearsay"),
          .is_self_contained = holds("self_contained"),
          .lasts = holds("lasts"),
          .is_independent = holds("is_independent_of_peers(rule_cause)"),
          .shows_stacks = holds("shows_live_stacks(rule_cause)"),
          .cap = choice<Confidence>("confidence_cap", {"certain", "likely", "possible"}, place),
          .alarm = sandbox_.render({"{alarm_of(event, rule_cause)}", place})};
}

std::vector<EventTraits> Matcher::traits_of(const Evidence& evidence) {
  sandbox_.load(evidence);
  std::vector<EventTraits> traits;
  for (std::size_t event = 0; event < evidence.events.size(); ++event) {
    traits.emplace_back();
    // Settings and software make up most of a recording's events, and have no quote.
    if (evidence.events[event].quotes.empty()) continue;
    try {
      sandbox_.enter(event, {});
      traits.back() = event_traits({"chain.yaml", 1, true});
    } catch (const RuleError&) {
      continue;  // match() meets the same error for an event that matters, and makes it a note
    }
  }
  return traits;
}

std::vector<std::string> Matcher::render(const std::vector<Remark>& remarks) {
  std::vector<std::string> texts;
  for (const Remark& remark : remarks) {
    if (sandbox_.holds(remark.when)) add_if_new(texts, sandbox_.render(remark.text));
  }
  return texts;
}

Diagnosis Matcher::diagnose(const Rule& rule, const Evidence& evidence, std::size_t event) {
  const Event& subject = evidence.events[event];
  Diagnosis diagnosis{.cause = rule.cause,
                      .rule = rule.id,
                      .confidence = rule.certain_when && sandbox_.holds(rule.certain_when)
                                        ? Confidence::certain
                                        : rule.confidence,
                      .retry = rule.retry && sandbox_.holds(rule.retry_when),
                      .summary = rule.summary ? sandbox_.render(*rule.summary) : "",
                      .evidence = subject.quotes,
                      .fixes = render(rule.fixes),
                      .in_flight = sandbox_.render({"{in_flight}", rule.place}),
                      .stack = subject.stack,
                      .origin = subject.origin};
  diagnosis.fixes.resize(std::min(diagnosis.fixes.size(), most_fixes));
  diagnosis.is_sticky = sandbox_.holds(Snippet{"is_sticky(rule_cause)", rule.place});
  diagnosis.is_obvious = sandbox_.holds(Snippet{"obvious", rule.place});
  for (const Snippet& cite : rule.cites) {
    for (const std::size_t cited : sandbox_.events(cite)) {
      const Event& other = evidence.events[cited];
      if (!other.quotes.empty()) add_if_new(diagnosis.evidence, other.quotes.front());
      if (diagnosis.stack.empty()) diagnosis.stack = other.stack;
      // A line of output does not say which process printed it.
      if (other.recorded && other.origin.pid && !diagnosis.origin.pid)
        diagnosis.origin = other.origin;
    }
  }
  for (std::string& text : render(rule.evidence)) diagnosis.evidence.push_back({std::move(text)});
  for (const std::size_t caller : sandbox_.events({"caller", rule.place})) {
    std::ranges::copy_if(evidence.events[caller].stack, std::back_inserter(diagnosis.stack),
                         [](const Frame& frame) { return frame.python; });
    diagnosis.evidence.push_back(
        {"The failure was on an internal thread of the framework. The Python frames are from the "
         "thread that gave it the work."});
  }
  return diagnosis;
}

Finding Matcher::finding_of(const Rule& rule, const Evidence& evidence, std::size_t event) {
  Finding finding{
      .rule = &rule,
      .event = event,
      .diagnosis = diagnose(rule, evidence, event),
      .standing = choice<Standing>(
          "standing", {"", "waiting", "saw-peer-go", "told-to-stop", "silent"}, rule.place),
      .story = sandbox_.render({"{story}", rule.place})};
  if (rule.role == Role::harmless) return finding;
  finding.of_event = event_traits(rule.place);
  finding.traits = finding_traits(rule.place);
  // A user knows what their own message means.
  if (!rule.place.built_in) finding.traits.cap = Confidence::certain;
  return finding;
}

Matches Matcher::match(const Evidence& evidence, MatchOptions options) {
  sandbox_.load(evidence);
  Matches matches;
  for (std::size_t event = 0; event < evidence.events.size(); ++event) {
    for (const Rule& rule : book_->rules) {
      if ((options.only_built_in && !rule.place.built_in) || !judges(rule, evidence.events[event]))
        continue;
      try {
        sandbox_.enter(event, rule.lets, {{"rule_cause", rule.cause}});
        if (sandbox_.holds(rule.when)) {
          matches.findings.push_back(finding_of(rule, evidence, event));
          break;
        }
        matches.unmet[event].push_back(&rule);
      } catch (const RuleError& error) {
        if (options.is_strict || !error.in_built_in_rule()) throw;
        add_if_new(matches.notes, std::string("A rule failed and was left out: ") + error.what());
      }
    }
  }
  set_aside_explained(matches, evidence);
  return matches;
}

std::vector<Suspect> Matcher::suspects(const Finding& finding) {
  std::vector<Suspect> result;
  sandbox_.enter(finding.event, {}, {{"cause", finding.diagnosis.cause}});
  for (const SuspectRule& suspect : book_->suspects) {
    if (std::ranges::find(result, suspect.name, &Suspect::name) != result.end()) continue;
    for (std::string& why : render({suspect.why})) result.push_back({suspect.name, std::move(why)});
  }
  return result;
}

}  // namespace cutriage::analyzer
