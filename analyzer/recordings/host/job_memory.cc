#include "analyzer/recordings/host/job_memory.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/recordings/host/growth.h"
#include "lib/os/units.h"
#include "lib/recording/reader/field_reader.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {
namespace {

using recording::JobMemory;
using recording::layout::KillCount;
using recording::layout::MemoryHeader;
using recording::layout::MemoryLimit;
using recording::layout::MemorySample;
using recording::layout::Victim;

// Processes free their memory on their way out, and the last samples may show that.
constexpr std::uint64_t last_stretch = 5 * os::second;
constexpr std::uint64_t longest_teardown = 120 * os::second;

std::uint64_t last_sample_time(const JobMemory& memory) {
  return std::max(memory.header.ended_ns,
                  memory.samples.empty() ? 0 : memory.samples.back().time_ns);
}

// The sample of the last stretch at which the job held the most.
const MemorySample* fullest_late_sample(const JobMemory& memory) {
  const std::uint64_t time = time_of_trouble(memory);
  const MemorySample* best = nullptr;
  for (const MemorySample& sample : memory.samples) {
    if (sample.time_ns > time) break;
    if (best == nullptr || best->time_ns + last_stretch < time || sample.job >= best->job)
      best = &sample;
  }
  return best;
}

// Another limit may have been the tightest for a time, as the machine's is until `ulimit` is set.
History headroom_under(const MemoryLimit& limit, const JobMemory& memory) {
  History history;
  for (const MemorySample& sample : memory.samples) {
    if (sample.limit.bytes != 0 && sample.limit.kind == limit.kind)
      history.push_back({sample.time_ns, sample.limit.headroom});
  }
  return history;
}

void add_limit(const MemoryLimit& limit, Fields& fields) {
  if (limit.bytes == 0) return;
  fields["limit"] = static_cast<double>(limit.bytes);
  fields["limit_kind"] = std::string(recording::name_of(limit));
  fields["used"] = static_cast<double>(limit.used);
  fields["headroom"] = static_cast<double>(limit.headroom);
}

// Extrapolates the fastest fall in headroom from any sample of the last stretch to the last one.
void add_time_to_limit(const std::vector<MemorySample>& samples, Fields& fields) {
  const MemorySample& last = samples.back();
  fields["last_headroom"] = static_cast<double>(last.limit.headroom);
  fields["was_closer_before"] = std::ranges::any_of(samples, [&](const MemorySample& sample) {
    return sample.time_ns + last_stretch < last.time_ns &&
           sample.limit.headroom < last.limit.headroom;
  });
  double fastest = 0;
  for (const MemorySample& sample : samples) {
    if (sample.time_ns + last_stretch < last.time_ns || sample.time_ns == last.time_ns) continue;
    const double lost =
        static_cast<double>(sample.limit.headroom) - static_cast<double>(last.limit.headroom);
    fastest =
        std::max(fastest, lost / std::max(seconds_between(sample.time_ns, last.time_ns), 0.2));
  }
  if (fastest > 0) fields["seconds_to_limit"] = static_cast<double>(last.limit.headroom) / fastest;
}

// The untouched bytes of large blocks that were allocated just before the recording stopped.
std::uint64_t bytes_to_fill(const std::vector<MemorySample>& samples,
                            const std::vector<ProcessEvents>& processes) {
  const std::uint64_t since = samples[samples.size() - 2].time_ns;
  std::uint64_t bytes = 0;
  for (const ProcessEvents& each : processes) {
    if (!is_cut_short(each.process())) continue;
    for (const recording::LargeAllocation& block : each.process().heap.large) {
      if (block.time_ns < since || !(block.live || block.in_flight)) continue;
      bytes += block.bytes - (block.time_ns > samples.back().time_ns
                                  ? 0
                                  : std::min(block.touched.value_or(0), block.bytes));
    }
  }
  return bytes;
}

// A spike can take all the headroom between two samples, so that no sample shows the limit reached.
void add_spike(const std::vector<MemorySample>& samples,
               const std::vector<ProcessEvents>& processes, Fields& fields) {
  if (samples.size() < 2) return;
  const std::uint64_t headroom = samples.back().limit.headroom;
  const std::uint64_t before =
      samples[samples.size() - std::min<std::size_t>(samples.size(), 3)].limit.headroom;
  fields["was_due_at_limit"] = before > headroom && before - headroom >= headroom;
  fields["bytes_to_fill"] = static_cast<double>(bytes_to_fill(samples, processes));
}

void add_count(const std::string& name, const KillCount& count, std::uint64_t end, Fields& fields) {
  fields[name + "_counts_kills"] = count.is_readable != 0;
  if (count.rose_ns != 0) fields[name + "_kill_ago"] = seconds_between(count.rose_ns, end);
}

void describe_sample(const MemorySample& sample, const JobMemory& memory, Event& event) {
  Fields& fields = event.fields;
  fields["held"] = static_cast<double>(sample.job);
  fields["process_count"] = static_cast<double>(sample.processes);
  add_limit(sample.limit, fields);
  History history;
  std::uint64_t shared = 0;
  for (const MemorySample& each : memory.samples) {
    if (each.time_ns <= sample.time_ns) history.push_back({each.time_ns, each.job});
    if (each.time_ns + last_stretch >= sample.time_ns) shared = std::max(shared, each.shared);
  }
  const std::uint64_t start = history.front().time_ns;
  const History headroom = headroom_before_thrashing(memory);
  const std::uint64_t worked = end_of_work(headroom, sample.time_ns) - start;
  describe_growth(history, start + (worked / 3), headroom, fields);
  add_time_to_limit(memory.samples, fields);
  fields["shared"] = static_cast<double>(shared);
  fields["shared_growth"] =
      static_cast<double>(shared) - static_cast<double>(memory.samples.front().shared);

  std::string& text = event.quotes.front().text;
  text = "at the last sample the job held " + size_text(sample.job);
  if (sample.processes > 1) text += fmt::format(" in {} processes", sample.processes);
  if (sample.limit.bytes == 0) return;
  text += fmt::format(", with {} left of {} ({})", size_text(sample.limit.headroom),
                      size_text(sample.limit.bytes), recording::name_of(sample.limit));
}

Event use_event(const JobMemory& memory, const std::string& source,
                const std::vector<ProcessEvents>& processes) {
  const MemoryHeader& header = memory.header;
  Event event{.kind = "host_use", .recorded = true};
  Fields& fields = event.fields;
  fields["finished"] = header.state == MemoryHeader::finished;
  fields["running"] = memory.is_being_written;
  fields["cut_off"] = header.state == MemoryHeader::watching && !memory.is_being_written;
  fields["kills_group"] = header.kills_group != 0;
  fields["peak"] = static_cast<double>(header.peak.job);
  if (header.shared_capacity != 0)
    fields["shared_capacity"] = static_cast<double>(header.shared_capacity);
  add_count("cgroup", header.cgroup_kills, last_sample_time(memory), fields);
  add_count("machine", header.machine_kills, last_sample_time(memory), fields);
  if (const MemorySample* sample = fullest_late_sample(memory)) {
    event.quotes.push_back({"", source});
    describe_sample(*sample, memory, event);
    if (sample->limit.bytes != 0) add_spike(memory.samples, processes, fields);
  }
  return event;
}

std::string oom_counter_of(const Victim& victim) {
  if (victim.counted_by_cgroup != Victim::yes) return "/proc/vmstat";
  if (victim.limit.kind == MemoryLimit::cgroup_v1) return "its cgroup's memory.oom_control";
  return victim.limit.kind == MemoryLimit::cgroup_v2 ? "its cgroup's memory.events"
                                                     : "its cgroup's counters";
}

Event victim_event(const Victim& victim, const JobMemory& memory, const std::string& source,
                   const std::vector<ProcessEvents>& processes) {
  const std::string sign =
      victim.named_by_log == Victim::yes
          ? "the Linux kernel log names it as the OOM killer's victim"
          : fmt::format("oom_kill in {} went up at the same time", oom_counter_of(victim));
  Event event{.kind = "oom_victim",
              .quotes = {{fmt::format("process {} ended, and {}", victim.pid, sign), source}},
              .origin = {.pid = victim.pid},
              .recorded = true};
  Fields& fields = event.fields;
  fields["program"] = recording::text_of(victim.program);
  fields["held"] = static_cast<double>(victim.held);
  fields["by_sigkill"] = victim.by_sigkill == Victim::yes;
  fields["counted_by_cgroup"] = victim.counted_by_cgroup == Victim::yes;
  fields["named_by_log"] = victim.named_by_log == Victim::yes;
  fields["log_names_another"] = victim.named_by_log == Victim::no;
  fields["seconds_before_end"] = seconds_between(victim.time_ns, last_sample_time(memory));
  add_limit(victim.limit, fields);
  for (const ProcessEvents& each : processes) {
    if (each.process().pid != victim.pid || each.process().created_ns > victim.time_ns) continue;
    event.origin = origin_of(each.process());
    fields["cut_short"] = is_cut_short(each.process());
    fields["ended_by_itself"] = !is_cut_short(each.process());
  }
  return event;
}

}  // namespace

std::uint64_t time_of_trouble(const JobMemory& memory) {
  const std::uint64_t end = last_sample_time(memory);
  for (const Victim& victim : memory.victims) {
    if (victim.time_ns + longest_teardown >= end) return victim.time_ns;
  }
  return end;
}

History headroom_before_thrashing(const JobMemory& memory) {
  const MemorySample* sample = fullest_late_sample(memory);
  if (sample == nullptr || sample->limit.kind == MemoryLimit::address_space ||
      sample->limit.kind == MemoryLimit::data_size) {
    return {};
  }
  return headroom_under(sample->limit, memory);
}

void add_job_memory_events(const JobMemory& memory, const std::string& source,
                           const std::vector<ProcessEvents>& processes, TimedEvents& events) {
  for (const Victim& victim : memory.victims) {
    events.push_back({victim.time_ns, victim_event(victim, memory, source, processes)});
  }
  events.push_back({last_sample_time(memory), use_event(memory, source, processes)});
}

HostMemory host_memory_of(const JobMemory& memory) {
  HostMemory result{.peak = memory.header.peak.job,
                    .has_ended = memory.header.state == MemoryHeader::finished};
  if (const MemorySample* sample = fullest_late_sample(memory)) {
    result.limit = sample->limit.bytes;
    result.limit_kind = recording::name_of(sample->limit);
    result.headroom_timeline = headroom_under(sample->limit, memory);
  }
  for (const MemorySample& sample : memory.samples) {
    result.timeline.push_back({sample.time_ns, sample.job});
    result.shared_timeline.push_back({sample.time_ns, sample.shared});
  }
  return result;
}

}  // namespace cutriage::analyzer
