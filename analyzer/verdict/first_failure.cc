#include "analyzer/verdict/first_failure.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_diagnoses = 3;
constexpr std::size_t most_quotes = 6;
// Counts of the progress lines after an event.
constexpr double few_lines = 3;
constexpr double many_lines = 50;

std::string_view family_of(const Finding& finding) {
  const std::string_view cause = finding.diagnosis.cause;
  return cause.substr(0, cause.find('.'));
}

bool is_bare_family(const Finding& finding) {
  return family_of(finding) == finding.diagnosis.cause;
}

// Whether `later` is the same failure as `earlier`, with more confidence or a more specific cause.
bool refines(const Finding& later, const Finding& earlier) {
  if (later.role > std::max(earlier.role, Role::root)) return false;
  if (later.precedence > earlier.precedence) return false;
  if (later.diagnosis.cause == earlier.diagnosis.cause) {
    return later.diagnosis.confidence < earlier.diagnosis.confidence;
  }
  return is_bare_family(earlier);
}

bool tells_same_story(const Finding& a, const Finding& b) {
  return a.diagnosis.cause == b.diagnosis.cause ||
         (family_of(a) == family_of(b) && (is_bare_family(a) || is_bare_family(b)));
}

void borrow_stack(Finding& main, const Finding& other, const Evidence& evidence) {
  if (main.standing == Standing::silent) return;
  const auto rank = evidence.events[main.event].origin.rank;
  const auto other_rank = evidence.events[other.event].origin.rank;
  if (main.diagnosis.stack.empty() && (!rank || !other_rank || rank == other_rank))
    main.diagnosis.stack = other.diagnosis.stack;
}

void absorb(Finding& main, const Finding& other, const Evidence& evidence) {
  Diagnosis& diagnosis = main.diagnosis;
  borrow_stack(main, other, evidence);
  const auto& quotes = evidence.events[other.event].quotes;
  if (other.role == Role::follow_on || quotes.empty() || diagnosis.evidence.size() >= most_quotes)
    return;
  const auto same_line = [&](const Quote& quote) {
    return quote.text == quotes.front().text ||
           (quote.line != 0 && quote.line == quotes.front().line &&
            quote.source == quotes.front().source);
  };
  if (std::ranges::any_of(diagnosis.evidence, same_line)) return;
  const auto reasoning = std::ranges::find(diagnosis.evidence, "", &Quote::source);
  diagnosis.evidence.insert(reasoning, quotes.front());
}

// A series is placed at its first line, so progress after it means nothing.
bool is_series(const Event& event) { return event.fields.contains("samples"); }

std::string source_of(const Event& event) {
  return event.quotes.empty() ? "" : event.quotes.front().source;
}

// Whether the job made progress between `earlier` and `later`, and so did not die of `earlier`. A
// few lines may be only the last output of other ranks, so a weaker finding needs many.
bool outlives(const Finding& later, const Finding& earlier, const Evidence& evidence) {
  const Event& first = evidence.events[earlier.event];
  const Event& second = evidence.events[later.event];
  const auto after_first = number_of(first, "progress_after");
  if (!after_first || is_series(first) || later.role > Role::symptom) return false;
  // What was recorded has no place in the log, and counts as coming at its end.
  if (!second.recorded && source_of(first) != source_of(second)) return false;
  const double between = *after_first - number_of(second, "progress_after").value_or(0);
  const bool as_strong = earlier.role != Role::primary && later.role <= earlier.role;
  return between >= (as_strong ? few_lines : many_lines);
}

void drop_outlived(std::vector<Finding>& findings, const Evidence& evidence) {
  const std::vector<Finding> all = findings;
  std::erase_if(findings, [&](const Finding& earlier) {
    return std::ranges::any_of(all, [&](const Finding& later) {
      return family_of(later) != family_of(earlier) && outlives(later, earlier, evidence);
    });
  });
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

void doubt_if_the_log_goes_on(Finding& finding, const Evidence& evidence) {
  const Event& event = evidence.events[finding.event];
  const double lines = number_of(event, "progress_after").value_or(0);
  if (lines < many_lines || is_series(event)) return;
  Diagnosis& diagnosis = finding.diagnosis;
  diagnosis.confidence =
      diagnosis.confidence == Confidence::certain ? Confidence::likely : Confidence::possible;
  diagnosis.evidence.push_back({fmt::format(
      "{:.0f} lines of progress follow, so the job was restarted or got past this.", lines)});
}

}  // namespace

std::vector<Finding> without_explained_exceptions(const std::vector<Finding>& findings,
                                                  const Evidence& evidence) {
  std::vector<Finding> result;
  for (const Finding& finding : findings) {
    const auto explains_it = [&](const Finding& other) {
      return explains(other, finding, evidence);
    };
    if (!finding.rule->fallback || std::ranges::none_of(findings, explains_it))
      result.push_back(finding);
  }
  return result;
}

std::vector<Finding> rank_failures(std::vector<Finding> findings, const Evidence& evidence) {
  std::erase_if(findings, [](const Finding& each) { return each.role == Role::harmless; });
  drop_outlived(findings, evidence);
  std::ranges::stable_sort(findings, {}, [](const Finding& each) {
    return std::tuple(each.role, each.precedence,
                      each.role == Role::follow_on && each.rule->fallback);
  });

  std::vector<Finding> ranked;
  std::set<const Rule*> heard;
  for (Finding& finding : findings) {
    const auto story = std::ranges::find_if(
        ranked, [&](const Finding& each) { return tells_same_story(each, finding); });
    // Hundreds of ranks may say the same, so each rule counts once. But a framework often logs
    // an error first, and raises it with a traceback only afterwards.
    if (!heard.insert(finding.rule).second) {
      if (story != ranked.end()) borrow_stack(*story, finding, evidence);
    } else if (story != ranked.end()) {
      if (refines(finding, *story)) std::swap(finding, *story);
      absorb(*story, finding, evidence);
    } else if (ranked.empty() || (finding.role == ranked.front().role &&
                                  finding.role <= Role::root && ranked.size() < most_diagnoses)) {
      ranked.push_back(std::move(finding));
    }
  }
  for (Finding& each : ranked) doubt_if_the_log_goes_on(each, evidence);
  // Each may be certain to have happened, but not to be what ended the job.
  if (ranked.size() > 1 && !evidence.events[ranked.front().event].recorded) {
    for (Finding& each : ranked)
      each.diagnosis.confidence = std::max(each.diagnosis.confidence, Confidence::likely);
  }
  return ranked;
}

}  // namespace cutriage::analyzer
