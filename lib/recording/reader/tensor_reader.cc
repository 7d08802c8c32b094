#include "lib/recording/reader/tensor_reader.h"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <utility>

#include "lib/os/units.h"
#include "lib/recording/format/tensor_format.h"

namespace cutriage::recording {
namespace {

using layout::Birth;
using layout::TensorHolder;
using TensorHolders = std::vector<const TensorHolder*>;

constexpr std::size_t most_tensor_groups = 64;
constexpr std::size_t most_growing_sites = 32;
constexpr std::uint64_t most_tensor_bytes = std::uint64_t{1} << 50U;  // caps a damaged file

Phase sound_phase(Phase phase) {
  return static_cast<std::size_t>(phase) < phase_names.size() ? phase : Phase::unknown;
}

void add_details(const TensorHolder& holder, const layout::TensorShare& share, bool grows,
                 TensorState& state) {
  const std::uint64_t bytes = share.sum.bytes;
  if (share.of == TensorClass::other && holder.phase == Phase::optimizer)
    state.optimizer_temporaries += bytes;
  if (share.of == TensorClass::kept && !grows && holder.birth != Birth::other)
    state.leftovers += bytes;
  if (share.of == TensorClass::activations && holder.birth == Birth::backward)
    state.in_flight += bytes;
}

using GroupsBySite = std::map<std::pair<TensorClass, std::uint32_t>, TensorGroup>;

void add_group(GroupsBySite& groups, const TensorGroup& more) {
  TensorGroup& group = groups[{more.of, more.site}];
  group = {more.of, more.site, group.bytes + more.bytes, group.count + more.count};
}

std::vector<TensorGroup> largest_first(const GroupsBySite& groups) {
  std::vector<TensorGroup> sorted;
  for (const auto& [key, group] : groups) sorted.push_back(group);
  std::ranges::stable_sort(sorted, std::greater(), &TensorGroup::bytes);
  return sorted;
}

template <typename AmountOf>
TensorState state_of(const TensorHolders& holders, const layout::TensorMoment& moment,
                     const layout::Pace& now, AmountOf amount_of) {
  const layout::Pace& pace = moment.pace;
  TensorState state{
      .reserved = std::min(moment.reserved, most_tensor_bytes),
      .step = pace.step,
      .backward_passes = pace.backward_passes,
      .steps_since_backward = pace.step - std::min(pace.step, pace.last_backward_step),
      .builds_graph = pace.builds_graph != 0};
  GroupsBySite groups;
  const auto add = [&](const TensorGroup& group) {
    if (group.bytes == 0) return;
    add_group(groups, group);
    state.bytes.at(static_cast<std::size_t>(group.of)) += group.bytes;
    state.allocated += group.bytes;
  };
  for (const TensorHolder* holder : holders) {
    const layout::TensorAmount& amount = amount_of(*holder);
    if (amount.all.bytes > most_tensor_bytes) continue;
    for (const layout::TensorShare& share : shares_of(*holder, amount, pace, now)) {
      add({share.of, holder->site, share.sum.bytes, std::max<std::uint64_t>(share.sum.count, 1)});
      add_details(*holder, share, is_growing(*holder, now.step), state);
    }
  }
  add({.bytes = os::excess(std::min(moment.allocated, most_tensor_bytes), state.allocated)});
  state.idle_in_graphs =
      std::min(moment.idle_in_graphs, os::excess(state.reserved, state.allocated));

  std::size_t rank = 0;
  for (TensorGroup group : largest_first(std::exchange(groups, {}))) {
    if (++rank > most_tensor_groups) group.site = 0;
    add_group(groups, group);
  }
  state.groups = largest_first(groups);
  return state;
}

std::optional<TensorGrowth> growth_of(TensorHolders holders, const layout::Pace& now) {
  const auto gain_of = [](const TensorHolder* holder) {
    return std::min(os::excess(holder->growth.top.bytes, holder->growth.first.bytes),
                    most_tensor_bytes);
  };
  std::erase_if(holders, [&](const TensorHolder* each) { return !is_growing(*each, now.step); });
  if (holders.empty()) return std::nullopt;
  std::ranges::stable_sort(holders, std::greater(), gain_of);
  const TensorHolder& largest = *holders.front();
  const layout::TensorGrowth& run = largest.growth;
  TensorGrowth growth{.steps = run.last_step - run.first_step + 1,
                      .rises = run.rises,
                      .phase = sound_phase(largest.phase),
                      .gains_tensors = gains_tensors(run),
                      .without_backward = os::excess(run.last_step, now.last_backward_step) > 1};
  for (const TensorHolder* holder : holders) {
    growth.bytes += gain_of(holder);
    if (gain_of(holder) < gain_of(&largest) / 256 || growth.sites.size() == most_growing_sites)
      continue;
    // A graph also holds its inputs, whose lines do not tell which call built it.
    if (largest.is_in_graph != 0 && holder->is_in_graph == 0) continue;
    growth.sites.push_back(holder->site);
    if (holder->is_in_graph == 0) continue;
    growth.graph_tensors += os::excess(holder->growth.top.count, holder->growth.first.count);
  }
  return growth;
}

std::vector<WeightedModule> modules_of(const layout::TensorTable& table, int device) {
  std::vector<WeightedModule> modules;
  if (table.module_count > table.modules.size()) return modules;
  const std::uint16_t called = table.devices.at(device).oom.moment.pace.modules_called;
  for (const layout::TensorModule& each : first(table.modules, table.module_count)) {
    if (std::cmp_not_equal(each.device, device)) continue;
    const bool was_called =
        table.pace.backward_passes != 0 || (each.clock == table.clock && each.turn <= called);
    modules.push_back({.name = {each.name.begin(), std::ranges::find(each.name, '\0')},
                       .largest_weight = std::min(each.largest_weight, most_tensor_bytes),
                       .smallest_weight = each.smallest_weight,
                       .turn = was_called ? each.turn : 0U,
                       .allocated_before = std::min(each.allocated_before, most_tensor_bytes),
                       .largest_block = std::min(each.largest_block, most_tensor_bytes)});
  }
  return modules;
}

// Holders are in the order of their first tensors, and a line that is trained through gets one for
// its gradients. So those that follow the last holder of gradients have seen no backward pass.
std::uint32_t trained_elsewhere(const TensorHolders& holders, const layout::TensorOom& oom) {
  const layout::Pace& pace = oom.moment.pace;
  if (pace.last_backward_step == pace.step) return 0;
  const auto untrained =
      std::ranges::find(std::views::reverse(holders), Birth::backward, &TensorHolder::birth).base();
  std::uint32_t trained = 0;
  std::uint64_t at_trained_lines = 0;
  std::uint64_t all = 0;
  for (auto each = holders.begin(); each != holders.end(); ++each) {
    const TensorHolder& holder = **each;
    if (holder.birth != Birth::in_module) continue;
    const std::uint64_t made = os::excess(holder.at_oom.all.bytes, holder.at_oom.old.bytes);
    all += made;
    if (each >= untrained) continue;
    at_trained_lines += made;
    if (holder.phase == Phase::forward) trained = holder.site;
  }
  return at_trained_lines <= all / 10 ? trained : 0;
}

std::optional<TensorOom> oom_of(const TensorHolders& holders, const layout::TensorTable& table,
                                int index, WallClock wall_time) {
  const layout::TensorDevice& device = table.devices.at(index);
  const layout::Pace& now = table.pace;
  const layout::TensorOom& oom = device.oom;
  if (oom.time_ns == 0 || oom.moment.pace.step != now.step) return std::nullopt;
  const layout::LikeSteps& like = device.like_steps[oom.moment.pace.builds_graph != 0 ? 1 : 0];
  return TensorOom{
      .state = state_of(holders, oom.moment, now,
                        [](const TensorHolder& each) -> const auto& { return each.at_oom; }),
      .time_ns = wall_time(oom.time_ns),
      .requested = std::min(oom.requested, most_tensor_bytes),
      .site = oom.site,
      .phase = sound_phase(oom.phase),
      .trained_elsewhere = trained_elsewhere(holders, oom),
      .modules = modules_of(table, index),
      .are_modules_earlier = table.pace.backward_passes != 0,
      .like_steps = like.count,
      .most_activations = std::min(like.most_activations, most_tensor_bytes),
      .most_gradients_at_backward = table.backward_starts.at(index).most_gradients};
}

DeviceTensors tensors_on(const layout::TensorTable& table, int index, WallClock wall_time) {
  const layout::TensorDevice& device = table.devices.at(index);
  TensorHolders holders;
  for (const TensorHolder& holder : first(table.holders, table.holder_count)) {
    if (std::cmp_equal(holder.device, index)) holders.push_back(&holder);
  }
  const bool peaks_now = device.step_peak.allocated > device.peak.allocated;
  DeviceTensors tensors{
      .device = index,
      .pool = table.pool == TensorPool::tensorflow ? table.pool : TensorPool::pytorch,
      .now = state_of(holders, moment_of(device, table.pace), table.pace,
                      [](const TensorHolder& each) -> const auto& { return each.now; }),
      .peak = state_of(holders, peaks_now ? device.step_peak : device.peak, table.pace,
                       [&](const TensorHolder& each) -> const auto& {
                         return peaks_now ? amount_at_step_peak(each, device) : each.at_peak;
                       }),
      .oom = oom_of(holders, table, index, wall_time),
      .growth = growth_of(holders, table.pace),
      .steps_in_a_point = std::uint64_t{1} << (device.history_shift % 32)};
  const std::uint64_t ended = os::excess(table.pace.step, 1);
  for (const auto& kib :
       first(device.history, (ended + tensors.steps_in_a_point - 1) / tensors.steps_in_a_point)) {
    std::ranges::transform(kib, tensors.history.emplace_back().begin(),
                           [](std::uint64_t each) { return each * 1024; });
  }
  return tensors;
}

}  // namespace

std::vector<DeviceTensors> parse_tensors(const layout::TensorTable& table, WallClock wall_time) {
  std::vector<DeviceTensors> all;
  for (std::size_t i = 0; i < table.devices.size(); ++i) {
    if (table.devices[i].peak_number != 0)
      all.push_back(tensors_on(table, static_cast<int>(i), wall_time));
  }
  return all;
}

std::vector<std::uint32_t> sites_of(const std::vector<DeviceTensors>& tensors) {
  std::vector<std::uint32_t> sites;
  const auto add = [&](const TensorState& state) {
    for (const TensorGroup& group : state.groups) sites.push_back(group.site);
  };
  for (const DeviceTensors& device : tensors) {
    add(device.now);
    add(device.peak);
    if (device.oom) {
      add(device.oom->state);
      sites.push_back(device.oom->site);
      if (device.oom->trained_elsewhere != 0) sites.push_back(device.oom->trained_elsewhere);
    }
    if (device.growth) std::ranges::copy(device.growth->sites, std::back_inserter(sites));
  }
  return sites;
}

}  // namespace cutriage::recording
