#include "analyzer/verdict/first_cause.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "analyzer/verdict/timeline.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_diagnoses = 3;
constexpr std::size_t most_quotes = 6;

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

bool are_of_one_process_and_gpu(const Finding& a, const Finding& b, const Evidence& evidence) {
  const Event& first = evidence.events[a.event];
  const Event& second = evidence.events[b.event];
  const auto device = number_of(first, "device");
  const auto other_device = number_of(second, "device");
  return may_be_one_process(first.origin, second.origin) &&
         (!device || !other_device || device == other_device);
}

void borrow_stack(Finding& main, const Finding& other) {
  if (main.standing != Standing::silent && main.diagnosis.stack.empty())
    main.diagnosis.stack = other.diagnosis.stack;
}

void absorb(Finding& main, const Finding& other, const Evidence& evidence) {
  if (!are_of_one_process_and_gpu(main, other, evidence)) return;
  Diagnosis& diagnosis = main.diagnosis;
  borrow_stack(main, other);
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

// A cause is only as sure as its best witness on the chain: a line that mentions it is not enough.
void cap_confidence(std::vector<Finding>& chain) {
  for (Finding& finding : chain) {
    Confidence cap = Confidence::possible;
    for (const Finding& other : chain) {
      if (tells_same_story(finding, other)) cap = std::min(cap, other.traits.cap);
    }
    finding.diagnosis.confidence = std::max(finding.diagnosis.confidence, cap);
  }
}

// A job that is stopped after one of its processes has died was most likely hanging or cleaning up.
void demote_late_stop(std::vector<Finding>& chain, const Evidence& evidence) {
  const auto is_stop = [](const Finding& each) { return each.standing == Standing::told_to_stop; };
  const auto precedes_all_stops = [&](const Finding& error) {
    return error.standing == Standing::own && error.role <= Role::symptom &&
           error.of_event.ending != Ending::none &&
           std::ranges::all_of(chain, [&](const Finding& each) {
             return !is_stop(each) ||
                    is_before(evidence.events[error.event], evidence.events[each.event]);
           });
  };
  if (std::ranges::none_of(chain, precedes_all_stops)) return;
  for (Finding& each : chain) {
    if (is_stop(each)) each.role = Role::follow_on;
  }
}

}  // namespace

std::vector<Finding> first_causes(std::vector<Finding> chain, const Evidence& evidence) {
  cap_confidence(chain);
  demote_late_stop(chain, evidence);
  std::ranges::stable_sort(chain, {}, [](const Finding& each) {
    return std::tuple(each.role, each.precedence,
                      each.role == Role::follow_on && each.rule->fallback);
  });

  std::vector<Finding> ranked;
  std::set<const Rule*> heard;
  for (Finding& finding : chain) {
    const auto story = std::ranges::find_if(
        ranked, [&](const Finding& each) { return tells_same_story(each, finding); });
    // Hundreds of ranks may say the same, so each rule counts once. But a framework often logs
    // an error first, and raises it with a traceback only afterwards.
    if (!heard.insert(finding.rule).second) {
      if (story != ranked.end() && are_of_one_process_and_gpu(*story, finding, evidence))
        borrow_stack(*story, finding);
    } else if (story != ranked.end()) {
      if (refines(finding, *story)) std::swap(finding, *story);
      absorb(*story, finding, evidence);
    } else if (ranked.empty() || (finding.role == ranked.front().role &&
                                  finding.role <= Role::root && ranked.size() < most_diagnoses)) {
      ranked.push_back(std::move(finding));
    }
  }
  // Each may be certain to have happened, but not to be what ended the job.
  if (ranked.size() > 1 && !evidence.events[ranked.front().event].recorded) {
    for (Finding& each : ranked)
      each.diagnosis.confidence = std::max(each.diagnosis.confidence, Confidence::likely);
  }
  return ranked;
}

}  // namespace cutriage::analyzer
