#include "analyzer/diagnosis/first_failure.h"

#include <algorithm>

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

// Whether `later` tells the story of `earlier`, only better.
bool refines(const Finding& later, const Finding& earlier) {
  if (later.rule->role > std::max(earlier.rule->role, Role::root)) return false;
  if (later.diagnosis.cause == earlier.diagnosis.cause) {
    return later.diagnosis.confidence < earlier.diagnosis.confidence;
  }
  return is_bare_family(earlier);
}

bool tells_same_story(const Finding& a, const Finding& b) {
  return a.diagnosis.cause == b.diagnosis.cause ||
         (family_of(a) == family_of(b) && (is_bare_family(a) || is_bare_family(b)));
}

void absorb(Finding& main, const Finding& other, const Evidence& evidence) {
  Diagnosis& diagnosis = main.diagnosis;
  if (diagnosis.stack.empty()) diagnosis.stack = other.diagnosis.stack;
  const auto& quotes = evidence.events[other.event].quotes;
  if (other.rule->role == Role::follow_on || quotes.empty() ||
      diagnosis.evidence.size() >= most_quotes)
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

}  // namespace

std::vector<Finding> rank_failures(std::vector<Finding> findings, const Evidence& evidence) {
  std::erase_if(findings, [](const Finding& each) { return each.rule->role == Role::harmless; });
  std::ranges::stable_sort(findings, {}, [](const Finding& each) { return each.rule->role; });

  std::vector<Finding> ranked;
  std::vector<const Rule*> heard;
  for (Finding& finding : findings) {
    // Hundreds of ranks may say the same, so each rule is heard once.
    if (std::ranges::find(heard, finding.rule) != heard.end()) continue;
    heard.push_back(finding.rule);
    const auto story = std::ranges::find_if(
        ranked, [&](const Finding& each) { return tells_same_story(each, finding); });
    if (story != ranked.end()) {
      if (refines(finding, *story)) std::swap(finding, *story);
      absorb(*story, finding, evidence);
    } else if (ranked.empty() ||
               (finding.rule->role == ranked.front().rule->role &&
                finding.rule->role <= Role::root && ranked.size() < most_diagnoses)) {
      ranked.push_back(std::move(finding));
    }
  }
  return ranked;
}

}  // namespace cutriage::analyzer
