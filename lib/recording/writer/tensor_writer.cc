#include "lib/recording/writer/tensor_writer.h"

#include <numeric>
#include <span>
#include <utility>

#include "lib/recording/format/fields.h"

namespace cutriage::recording {
namespace {

using layout::TensorDevice;
using layout::TensorHolder;
using layout::TensorSum;
using layout::TensorTable;
using ClassKib = decltype(TensorDevice::history)::value_type;

std::span<TensorHolder> holders_of(TensorTable& table) {
  return {table.holders.data(), std::min<std::size_t>(table.holder_count, table.holders.size())};
}

TensorDevice& device_at(TensorTable& table, std::size_t device) {
  return table.devices[device % table.devices.size()];
}

void add_to(TensorSum& sum, const TensorSum& more) {
  sum = {sum.bytes + more.bytes, sum.count + more.count};
}

void take_from(TensorSum& sum, std::uint64_t bytes) {
  sum = {sum.bytes - std::min(sum.bytes, bytes), sum.count - (sum.count != 0 ? 1 : 0)};
}

// A batch is made just before the step that uses it, so outside modules a tensor gets two steps.
std::uint32_t steps_of_youth(const TensorHolder& holder) {
  return holder.birth == layout::Birth::in_module ? 1 : 2;
}

void save_step_peak(TensorTable& table, TensorHolder& holder) {
  const std::uint32_t number = device_at(table, holder.device).peak_number;
  if (holder.peak_number == number) return;
  holder.at_step_peak = holder.now;
  publish(holder.peak_number, number);
}

void mark_step_peak(const TensorTable& table, TensorDevice& device) {
  device.step_peak = moment_of(device, table.pace);
  publish(device.peak_number, std::max(device.peak_number + 1, 1U));
}

ClassKib higher_of(const ClassKib& one, const ClassKib& other) {
  const auto total = [](const ClassKib& kib) {
    return std::accumulate(kib.begin(), kib.end(), std::uint64_t{0});
  };
  return total(other) > total(one) ? other : one;
}

void add_to_history(TensorDevice& device, std::uint32_t step, const BytesByClass& bytes) {
  auto& history = device.history;
  const auto slot = [&] { return (step - 1) >> (device.history_shift % 32); };
  while (slot() >= history.size()) {
    for (std::size_t i = 0; i < history.size(); ++i) {
      history[i] =
          2 * i < history.size() ? higher_of(history[2 * i], history[(2 * i) + 1]) : ClassKib{};
    }
    ++device.history_shift;
  }
  ClassKib kib{};
  for (std::size_t i = 0; i < kib.size(); ++i) kib[i] = (bytes[i] + 1023) / 1024;
  history[slot()] = higher_of(history[slot()], kib);
}

void close_step_of(TensorTable& table, std::size_t index) {
  TensorDevice& device = table.devices[index];
  const bool is_highest = device.step_peak.allocated > device.peak.allocated;
  BytesByClass bytes{};
  for (TensorHolder& holder : holders_of(table)) {
    if (holder.device != index) continue;
    const layout::TensorAmount& amount = amount_at_step_peak(holder, device);
    if (is_highest) holder.at_peak = amount;
    for (const auto& share : shares_of(holder, amount, device.step_peak.pace, table.pace))
      bytes[static_cast<std::size_t>(share.of)] += share.sum.bytes;
  }
  if (is_highest) device.peak = device.step_peak;
  const std::uint64_t at_backward = std::exchange(table.backward_starts[index].activations, 0);
  if (table.pace.step == 0) return;
  add_to_history(device, table.pace.step, bytes);
  layout::LikeSteps& like = device.like_steps[table.pace.builds_graph != 0 ? 1 : 0];
  like = {like.count + 1, std::max({like.most_activations, at_backward,
                                    bytes[static_cast<std::size_t>(TensorClass::activations)]})};
}

void note_backward_start(TensorTable& table, std::size_t index) {
  BytesByClass bytes{};
  for (const TensorHolder& holder : holders_of(table)) {
    if (holder.device != index) continue;
    for (const auto& share : shares_of(holder, holder.now, table.pace, table.pace))
      bytes[static_cast<std::size_t>(share.of)] += share.sum.bytes;
  }
  layout::BackwardStart& start = table.backward_starts[index];
  start = {std::max(start.activations, bytes[static_cast<std::size_t>(TensorClass::activations)]),
           std::max(start.most_gradients, bytes[static_cast<std::size_t>(TensorClass::gradients)])};
}

void follow_growth(TensorHolder& holder, std::uint32_t step) {
  layout::TensorGrowth& growth = holder.growth;
  const TensorSum& now = holder.now.all;
  if (step != 0 && now.bytes > growth.top.bytes) {
    if (growth.rises++ == 0) growth.first_step = step;
    growth.last_step = step;
    growth.top = now;
  } else if (step == 0 || 2 * now.bytes <= growth.first.bytes + growth.top.bytes) {
    growth = {now, now};
  }
}

}  // namespace

std::uint32_t add_tensor(TensorTable& table, TensorHolder& holder, std::uint64_t bytes) {
  save_step_peak(table, holder);
  add_to(holder.now.all, {bytes, 1});
  if (table.clock != table.first_clock) add_to(holder.young[0], {bytes, 1});
  return table.clock;
}

void remove_tensor(TensorTable& table, TensorHolder& holder, std::uint64_t bytes,
                   std::uint32_t born) {
  save_step_peak(table, holder);
  take_from(holder.now.all, bytes);
  if (born <= table.first_clock) return;
  const std::uint32_t steps = table.clock - born;
  take_from(steps < steps_of_youth(holder) ? holder.young[steps] : holder.now.old, bytes);
}

void set_pool_totals(TensorTable& table, std::uint8_t device, std::uint64_t allocated,
                     std::uint64_t reserved) {
  TensorDevice& own = device_at(table, device);
  own.allocated = allocated;
  own.reserved = reserved;
  if (allocated > own.step_peak.allocated || own.peak_number == 0) mark_step_peak(table, own);
}

void keep_tensor_oom(TensorTable& table, std::uint8_t device, layout::TensorOom oom) {
  set_pool_totals(table, device, oom.moment.allocated, oom.moment.reserved);
  for (TensorHolder& holder : holders_of(table)) {
    if (holder.device == device) holder.at_oom = holder.now;
  }
  oom.moment = moment_of(device_at(table, device), table.pace);
  device_at(table, device).oom = oom;
}

void begin_backward(TensorTable& table) {
  for (std::size_t i = 0; i < table.devices.size(); ++i) {
    if (table.devices[i].peak_number != 0 && table.pace.is_in_backward == 0)
      note_backward_start(table, i);
  }
  table.pace.is_in_backward = 1;
  table.pace.builds_graph = 1;
  table.pace.last_backward_step = table.pace.step;
}

void end_backward(TensorTable& table) {
  for (TensorHolder& holder : holders_of(table)) holder.after_backward = holder.now.all.bytes;
  table.pace.is_in_backward = 0;
  ++table.pace.backward_passes;
}

void begin_step(TensorTable& table) {
  for (std::size_t i = 0; i < table.devices.size(); ++i) {
    if (table.devices[i].peak_number != 0) close_step_of(table, i);
  }
  for (TensorHolder& holder : holders_of(table)) {
    follow_growth(holder, table.pace.step);
    add_to(holder.now.old, std::exchange(holder.young[steps_of_youth(holder) - 1], {}));
    holder.young[1] = std::exchange(holder.young[0], {});
  }
  ++table.clock;
  ++table.pace.step;
  table.pace.builds_graph = 0;
  table.pace.modules_called = 0;
  for (TensorDevice& device : table.devices) {
    if (device.peak_number != 0) mark_step_peak(table, device);
  }
}

void forget_tensors(TensorTable& table) {
  publish(table.holder_count, 0U);
  for (TensorDevice& device : table.devices) {
    if (device.peak_number != 0) device = {};
  }
  table.first_clock = table.clock;
  table.pace = {};
  table.backward_starts = {};
  table.overflowed = 0;
}

void forget_steps(TensorTable& table) {
  for (TensorHolder& holder : holders_of(table)) {
    if (holder.birth == layout::Birth::after_module) holder.birth = layout::Birth::other;
    holder.young = {};
    holder.now.old = holder.at_step_peak.old = holder.at_peak.old = {};
  }
  for (TensorDevice& device : table.devices) {
    if (device.peak_number == 0) continue;
    device.history_shift = 0;
    device.history = {};
    device.like_steps = {};
  }
  table.backward_starts = {};
  table.first_clock = table.clock;
  table.pace.step = 0;
}

}  // namespace cutriage::recording
