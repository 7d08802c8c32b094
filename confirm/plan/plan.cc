#include "confirm/plan/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "lib/os/environment.h"
#include "lib/recording/format/supervision.h"
#include "lib/secrets/secrets.h"
#include "lib/text/strings.h"

namespace cutriage::confirm {
namespace {

Arm arm_of_try(const std::string& text, const analyzer::Invocation& invocation) {
  const analyzer::Change change = analyzer::parse_change(text);
  analyzer::Invocation variant = invocation;
  const std::string name = join(analyzer::apply_change(change, variant), ", ");
  if (name.empty()) {
    const char* reason = !change.old_words.empty() && change.old_words != change.new_words
                             ? "the command has no such words"
                             : "the command and its environment would be as they are";
    if (!change.append.empty())
      reason =
          "the script has several commands; write 'WORD => WORD NEW WORDS' for a word of the right "
          "one";
    throw std::invalid_argument("--try '" + text + "' changes nothing: " + reason);
  }
  if (variant.words.empty()) throw std::invalid_argument("--try '" + text + "' leaves no command");
  std::string suspect = join(change.old_words.empty() ? change.append : change.old_words, " ");
  if (!change.set.empty()) suspect = change.set.front().first;
  if (!change.unset.empty()) suspect = change.unset.front();
  return {.name = name, .suspect = suspect, .changes = {change}};
}

Shows what_it_shows(const analyzer::Lead& lead) {
  if (!lead.rule->locates || lead.rule->suspect != "kernel") return Shows::nothing;
  for (const auto& [name, value] : lead.change.set) {
    if (name == gpu_core_variable) return Shows::source;
    if (name == recording::cupti_variable) return Shows::kernel;
  }
  return Shows::launch;
}

Arm arm_of_lead(const analyzer::Lead& lead) {
  const analyzer::ExperimentRule& rule = *lead.rule;
  return {.name = lead.text,
          .suspect = rule.suspect,
          .changes = {lead.change},
          .rule = &rule,
          .summary = lead.summary,
          .ignored_frames = {rule.ignore_frames},
          .without_injector = lead.change.without_injector,
          .with_nan_probe = lead.change.with_nan_probe,
          .is_fallback = rule.fallback,
          .locates = rule.locates,
          .shows = what_it_shows(lead)};
}

}  // namespace

Plan make_plan(const analyzer::Invocation& invocation, const std::vector<std::string>& tries,
               const analyzer::Leads& leads, const std::optional<BatchStart>& batch) {
  Plan plan{.untested = leads.untested};
  const auto add = [&](Arm arm) {
    const auto twin = std::ranges::find_if(plan.arms, [&](const Arm& other) {
      return variant_of(other, invocation) == variant_of(arm, invocation);
    });
    // The name is stored and shown. Two secrets are masked alike.
    const std::string name = secrets::masked(arm.name);
    arm.name = name;
    for (int number = 2; twin == plan.arms.end() &&
                         std::ranges::find(plan.arms, arm.name, &Arm::name) != plan.arms.end();
         ++number)
      arm.name = fmt::format("{} ({})", name, number);
    if (twin == plan.arms.end()) {
      plan.arms.push_back(std::move(arm));
    } else if (arm.rule != nullptr && !arm.locates) {
      *twin = std::move(arm);  // a rule knows what the change proves
    }
  };
  for (const std::string& text : tries) add(arm_of_try(text, invocation));
  for (const analyzer::Lead& lead : leads.runnable) {
    if (lead.change.smaller_batch) {
      if (!batch || plan.batch) continue;
      plan.batch = batch;
      const BatchSearch search(*batch, {});
      plan.arms.push_back(search.arm_for(search.best(), arm_of_lead(lead)));
    } else if (lead.change.wrap.empty() || !os::find_program(lead.change.wrap.front()).empty()) {
      add(arm_of_lead(lead));
    } else {
      plan.untested.push_back({lead.rule->suspect, "Put " + lead.change.wrap.front() +
                                                       " on the PATH, and run this again."});
    }
  }
  return plan;
}

}  // namespace cutriage::confirm
