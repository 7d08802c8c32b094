#include "analyzer/verdict/chain.h"

#include <algorithm>

#include "analyzer/model/event_fields.h"
#include "analyzer/verdict/timeline.h"

namespace cutriage::analyzer {
namespace {

// As opposed to a finding that only reports how a process ended, or that another one failed.
bool is_cause_by_itself(const Finding& finding) {
  return finding.role <= Role::symptom && !finding.of_event.reacts &&
         (finding.standing == Standing::own || finding.standing == Standing::told_to_stop);
}

bool reports_an_ending(const Finding& finding, const Event& event) {
  return finding.of_event.ending != Ending::none || finding.of_event.reacts ||
         finding.standing != Standing::own || event.kind == "job";
}

bool names_process_of(const Event& report, const Event& failure) {
  return (report.origin.pid && report.origin.pid == failure.origin.pid) ||
         (report.origin.rank && report.origin.rank == failure.origin.rank);
}

class Walk {
 public:
  explicit Walk(const Evidence& run) : run_(&run) {}

  // Takes the findings from the last to the first.
  Link step_back_to(const Finding& finding) {
    const Link link = link_of(finding);
    if (!is_on_chain(link)) return link;
    if (is_cause_by_itself(finding)) {
      cause_ = &finding;
    } else if (reports_an_ending(finding, event_of(finding))) {
      reports_.push_back(&finding);
    }
    return link;
  }

  [[nodiscard]] bool has_cause() const { return cause_ != nullptr; }

 private:
  [[nodiscard]] const Event& event_of(const Finding& finding) const {
    return run_->events[finding.event];
  }

  [[nodiscard]] double work_until(const Finding& later, const Finding& earlier) const {
    return work_between(event_of(earlier), earlier.traits.work_after, event_of(later),
                        later.traits.work_after);
  }

  [[nodiscard]] Link link_of(const Finding& finding) const {
    if (cause_ != nullptr) {
      // A sticky error or a leak shows only at a later call, after buffered output.
      const bool shows_late = finding.role == Role::primary && !cause_->traits.is_self_contained;
      return work_until(*cause_, finding) < (shows_late ? many_lines : few_lines) ? Link::adjoining
                                                                                  : Link::outlived;
    }
    if (finding.traits.work_after < finding.of_event.grace) return Link::last;
    const bool has_ended = finding.of_event.ending != Ending::none;
    for (const Finding* report : reports_) {
      const bool may_be_buffered = has_ended && report->of_event.reacts;
      if (work_until(*report, finding) < (may_be_buffered ? buffered_lines : many_lines))
        return Link::adjoining;
      if (has_ended && names_process_of(event_of(*report), event_of(finding)))
        return Link::same_process;
    }
    return Link::outlived;
  }

  const Evidence* run_;
  const Finding* cause_ = nullptr;  // the earliest so far
  std::vector<const Finding*> reports_;
};

bool is_restarted_between(const Event& earlier, const Event& later, const Evidence& run) {
  return std::ranges::any_of(run.events, [&](const Event& each) {
    return each.kind == "run_start" && is_before(earlier, each) && is_before(each, later);
  });
}

// Nearness alone does not link an error that the job lived through to an ending that needs no
// cause.
bool is_unconnected(const Finding& weak, const Finding& ending, const Evidence& run) {
  const Event& earlier = run.events[weak.event];
  const Event& later = run.events[ending.event];
  if ((!weak.traits.was_caught && !weak.traits.is_hearsay) || !is_cause_by_itself(ending) ||
      !is_before(earlier, later))
    return false;
  if (is_restarted_between(earlier, later, run)) return true;
  return ending.traits.is_self_contained &&
         (weak.traits.is_hearsay || weak.rule->fallback ||
          most_work_between(earlier, later) >= few_lines) &&
         !(weak.traits.was_caught && ending.traits.was_caught &&
           most_work_between(earlier, later) < few_lines);
}

// --fail-on ended the job, so its ending says nothing more.
bool link_what_was_asked_for(std::span<const Finding> findings, const Evidence& run,
                             std::vector<Link>& links) {
  const auto job = std::ranges::find(run.events, "job", &Event::kind);
  const std::string kind = job == run.events.end() ? "" : text_field(*job, "failed_on");
  const auto is_asked_for = [&](const Finding& each) { return each.traits.alarm == kind; };
  if (kind.empty() || std::ranges::none_of(findings, is_asked_for)) return false;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (is_asked_for(findings[i])) links[i] = Link::asked_for;
  }
  return true;
}

}  // namespace

std::vector<Link> link_findings(std::span<const Finding> findings, const Evidence& run) {
  std::vector<Link> links;
  std::vector<std::size_t> order;
  for (const Finding& finding : findings) {
    if (finding.role != Role::harmless && !finding.traits.got_past) order.push_back(links.size());
    links.push_back(finding.role == Role::harmless ? Link::harmless
                    : finding.traits.got_past      ? Link::got_past
                                                   : Link::outlived);
  }
  if (link_what_was_asked_for(findings, run, links)) return links;

  std::ranges::reverse(order);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return findings[i].traits.work_after; });
  Walk walk(run);
  for (const std::size_t i : order) links[i] = walk.step_back_to(findings[i]);
  for (const std::size_t i : order) {
    const auto needs_no_cause = [&](std::size_t ending) {
      return is_on_chain(links[ending]) && is_unconnected(findings[i], findings[ending], run);
    };
    if (is_on_chain(links[i]) && std::ranges::any_of(order, needs_no_cause))
      links[i] = Link::unconnected;
    if (!is_on_chain(links[i]) && findings[i].traits.lasts && !walk.has_cause())
      links[i] = Link::lasting;
  }
  return links;
}

}  // namespace cutriage::analyzer
