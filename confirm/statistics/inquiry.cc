#include "confirm/statistics/inquiry.h"

#include <algorithm>

#include "confirm/run/failure.h"
#include "confirm/statistics/sequential_test.h"

namespace cutriage::confirm {
namespace {

using State = Standing::State;

// Whatever the test says, a proof needs this many survivals, and as many failures of the baseline.
constexpr int fewest_of_each = 3;
// Failed runs that a variant gets, once it cannot be confirmed, to show the same failure after all.
constexpr int most_mishaps = 3;
constexpr int most_locating_runs = 3;
// Arms that seldom run get less of the chance of a false confirmation than the others.
constexpr double minor_share = 0.25;
// Runs of the baseline in a row that may pass before the failure counts as gone.
constexpr int least_patience = 12;
constexpr int doubtful_passes = 3;

double share_of(const Arm& arm) {
  if (arm.locates) return 0;
  return arm.is_fallback ? minor_share : 1;
}

Arm joint_arm(const std::vector<const Arm*>& members) {
  Arm joint;
  for (const Arm* member : members) {
    joint.name.append(joint.members.empty() ? "" : ", ") += member->name;
    joint.suspect.append(joint.members.empty() ? "" : "+") += member->suspect;
    joint.members.push_back(member->name);
    joint.batch_size = std::max(joint.batch_size, member->batch_size);
    std::ranges::copy(member->changes, std::back_inserter(joint.changes));
    std::ranges::copy(member->ignored_frames, std::back_inserter(joint.ignored_frames));
  }
  return joint;
}

// The fewest runs of each arm that can be drawn in enough orders to prove a deterministic failure.
int block_size(double orders_needed) {
  int size = fewest_of_each;
  for (double orders = 20; orders < orders_needed; ++size) orders *= (4.0 * size + 2) / (size + 1);
  return size;
}

}  // namespace

Inquiry::Inquiry(const std::vector<Arm>& arms, std::span<const Run> runs) : runs_(runs) {
  for (const Run& run : runs) {
    if (run.arm != baseline) continue;
    if (reference_ == nullptr && run.ending == Ending::failed) reference_ = &run;
    passes_in_a_row_ = reproduces(run) ? 0 : passes_in_a_row_ + 1;
    is_intermittent_ = is_intermittent_ || passes_in_a_row_ > 0;
  }
  if (reference_ == nullptr) return;

  double shares = minor_share;  // of the joint arms
  for (const Arm& arm : arms) shares += share_of(arm);
  for (const Arm& arm : arms)
    standings_.push_back(assess(arm, arm.part_of_share * share_of(arm) / shares));
  for (Standing& standing : standings_) {
    const auto makes_it_needless = [&](const Standing& other) {
      return other.arm.suspect == standing.arm.suspect && !other.arm.is_fallback &&
             other.state != State::inconclusive;
    };
    if (standing.arm.is_fallback && standing.runs == 0 &&
        std::ranges::any_of(standings_, makes_it_needless))
      standing.state = State::not_needed;
  }
  drop_needless_locating();
  add_joint_arms(minor_share / shares);
}

// The ways to locate a kernel's fault come cheapest first, and each runs only if it can add to
// what is known. A dump is cheap, so it is taken even for a kernel whose launch is known.
void Inquiry::drop_needless_locating() {
  kernel_fault_ = reference_->kernel_fault;
  for (Standing& each : standings_) {
    const Shows shows = each.arm.shows;
    if (shows == Shows::nothing) continue;
    const bool is_known = shows == Shows::kernel   ? !kernel_fault_.kernel.empty()
                          : shows == Shows::source ? !kernel_fault_.source.empty()
                                                   : is_located(kernel_fault_);
    if (is_known && each.runs == 0) each.state = State::not_needed;
    if (each.witness != nullptr)
      kernel_fault_ = combined(kernel_fault_, each.witness->kernel_fault);
  }
}

bool Inquiry::reproduces(const Run& run) const {
  return reference_ != nullptr && run.arm == baseline && run.ending == Ending::failed &&
         run.failure.error == reference_->failure.error;
}

// One fault may strike in several places, so any of the baseline's will do.
bool Inquiry::is_same(const Arm& arm, const Run& run) const {
  if (run.ending != Ending::failed || !run.undone.empty()) return false;
  const auto seen = arm.without_injector ? &Run::unrecorded : &Run::failure;
  return std::ranges::any_of(runs_, [&](const Run& other) {
    return reproduces(other) && is_same_failure(other.*seen, run.*seen, arm.ignored_frames);
  });
}

void Inquiry::weigh(Standing& standing) const {
  const std::string& name = standing.arm.name;
  std::optional<SequentialTest> test;
  int earlier_failures = 0;
  int earlier_survivals = 0;
  for (const Run& run : runs_) {
    const bool is_baseline = run.arm == baseline;
    if (!is_baseline && run.arm != name) continue;
    if (!has_survived(run) && !reproduces(run)) continue;
    if (!run.tickets.contains(name)) {
      if (is_baseline) ++(has_survived(run) ? earlier_survivals : earlier_failures);
      continue;
    }
    if (!test) test.emplace(earlier_failures, earlier_survivals);
    const double of_baseline = run.tickets.at(baseline);
    test->add(of_baseline / (of_baseline + run.tickets.at(name)), is_baseline, !has_survived(run));
    standing.baseline_runs += is_baseline ? 1 : 0;
    standing.baseline_failures += reproduces(run) ? 1 : 0;
    standing.evidence = test->evidence();
  }
}

State Inquiry::state_of(const Standing& standing) const {
  const Run* witness = standing.witness;
  if (standing.arm.locates)
    return witness != nullptr || standing.runs >= most_locating_runs ? State::inconclusive
                                                                     : State::open;
  if (witness == nullptr) {
    const bool suffices =
        standing.evidence >= standing.needed &&
        std::min(standing.survivals, standing.baseline_failures) >= fewest_of_each;
    return suffices ? State::confirmed : State::open;
  }
  if (is_same(standing.arm, *witness)) return State::ruled_out;
  const bool may_yet_be_same =
      witness->undone.empty() &&
      (is_intermittent_ ||
       (witness->ending == Ending::failed && witness->failure.error == reference_->failure.error));
  return may_yet_be_same && standing.runs - standing.survivals < most_mishaps ? State::open
                                                                              : State::inconclusive;
}

Standing Inquiry::assess(const Arm& arm, double share) const {
  Standing standing{.arm = arm, .needed = share > 0 ? 1 / (false_confirmations * share) : 1};
  for (const Run& run : runs_) {
    if (run.arm != arm.name) continue;
    ++standing.runs;
    standing.failures += run.ending == Ending::failed ? 1 : 0;
    if (has_survived(run)) {
      ++standing.survivals;
    } else if (standing.witness == nullptr ||
               (is_same(arm, run) && !is_same(arm, *standing.witness))) {
      standing.witness = &run;
    }
  }
  if (standing.witness == nullptr) weigh(standing);
  standing.state = state_of(standing);
  return standing;
}

// Where each of two suspects is enough for the failure, it only ends without both. The pairs are
// tested only once all together are confirmed, so they can use the same share again.
void Inquiry::add_joint_arms(double share) {
  std::vector<Arm> cleared;
  for (const Standing& each : standings_) {
    if (each.state == State::confirmed) return;
    if (each.arm.without_injector || each.arm.locates) continue;
    if (each.state == State::open) return;
    if (each.state == State::ruled_out &&
        std::ranges::find(cleared, each.arm.suspect, &Arm::suspect) == cleared.end())
      cleared.push_back(each.arm);
  }
  if (cleared.size() < 2) return;
  std::vector<const Arm*> all;
  all.reserve(cleared.size());
  for (const Arm& arm : cleared) all.push_back(&arm);
  standings_.push_back(assess(joint_arm(all), share));
  if (standings_.back().state != State::confirmed || all.size() == 2) return;

  const double pairs = static_cast<double>(all.size() * (all.size() - 1)) / 2;
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (std::size_t j = i + 1; j < all.size(); ++j)
      standings_.push_back(assess(joint_arm({all[i], all[j]}), share / pairs));
  }
}

// While the baseline has always failed, tickets are not put back, which bounds the runs that a
// proof takes. Otherwise every draw is even, which gives the most evidence on average.
std::map<std::string, int> Inquiry::tickets(const std::vector<const Standing*>& open) const {
  std::map<std::string, int> result{{baseline, 0}};
  for (const Standing* each : open) result[each->arm.name] = 0;

  const auto last = std::ranges::find_if(runs_.rbegin(), runs_.rend(),
                                         [](const Run& run) { return !run.tickets.empty(); });
  const auto was_in_draw = [&](const auto& entry) { return last->tickets.contains(entry.first); };
  if (!is_intermittent_ && last != runs_.rend() && std::ranges::all_of(result, was_in_draw)) {
    for (auto& [name, count] : result) count = last->tickets.at(name) - (name == last->arm ? 1 : 0);
    if (std::ranges::any_of(result, [](const auto& entry) { return entry.second > 0; }))
      return result;
  }
  double needed = 0;
  for (const Standing* each : open) needed = std::max(needed, each->needed / each->evidence);
  const int size =
      is_intermittent_ ? 1 : block_size(needed / SequentialTest(1, 0).stake_on_sure_failure());
  for (auto& [name, count] : result) count = size;
  // No variant shows anything while the failure stays away, so it is looked for first.
  if (passes_in_a_row_ >= doubtful_passes) result[baseline] = 2 * static_cast<int>(open.size()) - 1;
  return result;
}

std::optional<Choice> Inquiry::next(std::mt19937_64& random) const {
  if (reference_ == nullptr) return Choice();
  std::vector<const Standing*> open;
  for (const Standing& each : standings_) {
    if (each.state != State::open) continue;
    // One run of each comes first, since most suspects need no more.
    if (each.runs == 0 || each.arm.locates) return Choice{&each.arm};
    open.push_back(&each);
  }
  if (open.empty()) return std::nullopt;

  Choice choice{.tickets = tickets(open)};
  int total = 0;
  for (const auto& [name, count] : choice.tickets) total += count;
  int drawn = std::uniform_int_distribution(0, total - 1)(random);
  for (const Standing* each : open) {
    drawn -= choice.tickets.at(each->arm.name);
    if (drawn < 0 && choice.arm == nullptr) choice.arm = &each->arm;
  }
  return choice;
}

Stop pursue(const Pursuit& pursuit, std::vector<Arm>& arms, std::vector<Run>& runs,
            std::mt19937_64& random) {
  const int patience = std::max(least_patience, pursuit.max_runs / 8);
  int own_baseline_runs = 0;  // a later call has its patience anew
  for (int made = 0;; ++made) {
    if (const Run* reference = Inquiry({}, runs).reference(); reference != nullptr && arms.empty())
      arms = pursuit.find_arms(*reference);
    if (pursuit.adapt_arms) pursuit.adapt_arms(arms);
    const Inquiry inquiry(arms, runs);
    const std::optional<Choice> choice = inquiry.next(random);
    if (!choice) return Stop::decided;
    if (std::min(inquiry.passes_in_a_row(), own_baseline_runs) >= patience)
      return Stop::not_reproduced;
    if (made >= pursuit.max_runs)
      return inquiry.reference() == nullptr ? Stop::not_reproduced : Stop::max_runs;
    std::optional<Run> run = pursuit.make_run(choice->arm);
    if (!run) return Stop::interrupted;
    run->arm = choice->arm != nullptr ? choice->arm->name : baseline;
    own_baseline_runs += run->arm == baseline ? 1 : 0;
    run->tickets = choice->tickets;
    runs.push_back(std::move(*run));
    if (pursuit.on_run) pursuit.on_run();
  }
}

}  // namespace cutriage::confirm
