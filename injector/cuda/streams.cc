// Threads that launch on different streams write to nothing in common, and so never wait for each
// other. Only what changes the set of streams takes the lock of the whole state.

#include "injector/cuda/streams.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <span>

#include "injector/bulk.h"
#include "injector/cuda/address_map.h"
#include "injector/cuda/captures.h"
#include "injector/cuda/devices.h"
#include "injector/cuda/launch_sites.h"
#include "injector/cuda/state.h"
#include "injector/cuda/stream_key.h"
#include "lib/recording/writer/device_writer.h"

namespace cutriage::injector::cuda {
namespace {

using recording::layout::CudaTable;
using recording::layout::Launch;
using recording::layout::Stream;

constexpr std::uint64_t host_to_device = 1;
constexpr std::uint64_t device_to_host = 2;
constexpr std::size_t stream_count = CudaTable::stream_count;
constexpr std::size_t ring_size = std::tuple_size_v<decltype(Stream::launches)>;
constexpr std::size_t cache_line = 128;
constexpr std::size_t device_count = std::tuple_size_v<decltype(CudaTable::devices)>;

struct Mark {
  StreamKey stream;
  std::uint64_t epoch;
  std::uint64_t capture;  // the capture that a stream joins by waiting for the event, or 0
};

struct SitedLaunch : Launch {
  std::uint32_t site = 0;
};

struct Work {
  std::uint32_t launches;  // counted only up to 2
  bool uploaded;
};

// The private state of a Stream in the recording. `locked` guards both the Lane and the Stream.
struct alignas(cache_line) Lane {
  bool locked;
  std::array<std::uint64_t, ring_size> epochs;
};

// Each wait writes `epoch` and `events`, so they are on other cache lines than what launches read.
struct Streams {  // NOLINT(clang-analyzer-optin.performance.Padding)
  std::size_t used = 0;
  bool frozen = false;
  Captures captures;
  std::array<Work, device_count> since_step{};
  std::array<std::uint64_t, stream_count> hints{};
  std::array<std::uint64_t, device_count> eviction_epochs{};  // the latest
  alignas(cache_line) std::uint64_t epoch = 0;
  AddressMap<Mark, 8192> events;
};

constinit Streams streams;
CUTRIAGE_BULK constinit std::array<Lane, stream_count> lanes{};

template <typename T>
T peek(T& shared) {
  return std::atomic_ref(shared).load(std::memory_order_relaxed);
}

std::span<Stream> used_streams() { return {table().streams.data(), streams.used}; }

Stream* find(const StreamKey& key) {
  for (Stream& stream : used_streams()) {
    if (is_same(stream, key)) return &stream;
  }
  return nullptr;
}

std::size_t index_of(const Stream& stream) { return &stream - table().streams.data(); }

// If the table is full, evicts a stream with no launches in doubt, or else the longest idle.
Stream& place_for(const StreamKey& key) {
  if (Stream* stream = find(key)) return *stream;
  if (streams.used < stream_count) {
    recording::publish(streams.used, streams.used + 1);
    return used_streams().back();
  }
  return *std::ranges::min_element(table().streams, {}, [](const Stream& each) {
    return each.clean == each.launched ? 0 : each.launches[(each.launched - 1) % ring_size].order;
  });
}

[[gnu::noinline]] void keep_dropped(const Stream& stream,
                                    recording::layout::DroppedKernels& dropped,
                                    recording::layout::LaunchSites& sites) {
  if (stream.launched - stream.clean == ring_size) {
    dropped.count = 0;
    ++dropped.round;
  }
  const Launch& oldest = stream.launches[stream.launched % ring_size];
  const std::uint32_t site = sites.recent[stream.launched % ring_size];
  std::size_t place = oldest.kernel * 0x9e3779b1U >> 24U;
  static_assert(std::tuple_size_v<decltype(dropped.kernels)> == 256);
  for (std::uint32_t tried = 0; tried <= dropped.count; ++tried, place = (place + 1) % 256) {
    auto& kernel = dropped.kernels[place];
    if (kernel.round == dropped.round && kernel.last.kernel == oldest.kernel) {
      kernel.last = oldest;
      ++kernel.launches;
      if (sites.dropped[place] != site)
        sites.dropped[place] = site | recording::layout::LaunchSites::among_others;
      return;
    }
    if (kernel.round == dropped.round) continue;
    if (dropped.count == recording::layout::DroppedKernels::most_kernels) return;
    kernel.last = oldest;
    kernel.launches = 1;
    sites.dropped[place] = site;
    recording::publish(kernel.round, dropped.round);
    ++dropped.count;
    return;
  }
}

[[gnu::always_inline]] inline void append(std::size_t index, StreamKey key, SitedLaunch launch) {
  recording::layout::ProcessFile& file = *thread.file;
  Stream& stream = file.cuda.streams[index];
  const std::uint64_t launched = stream.launched;
  stream.device = key.device;  // a handle may be reused on another device
  if (launched - stream.clean >= ring_size)
    keep_dropped(stream, file.dropped_kernels[index], file.launch_sites[index]);
  file.launch_sites[index].recent[launched % ring_size] = launch.site;
  lanes[index].epochs[launched % ring_size] = peek(streams.epoch);
  stream.launches[launched % ring_size] = launch;
  recording::publish(stream.launched, launched + 1);
}

bool append_to_known_stream(StreamKey key, SitedLaunch launch) {
  if (streams.captures.any() || peek(streams.frozen)) return false;
  const std::uint64_t hint = hint_of(key);
  for (std::size_t i = 0; i < peek(streams.used); ++i) {
    if (peek(streams.hints[i]) != hint) continue;
    const SpinLock lock(lanes[i].locked);
    if (!is_same(table().streams[i], key)) return false;
    append(i, key, launch);
    return true;
  }
  return false;
}

// False if the launch is only captured into a graph.
[[gnu::cold, gnu::noinline]] bool append_to_any_stream(StreamKey key, SitedLaunch launch) {
  const StateLock lock;
  if (streams.captures.on(key) != 0) return false;
  if (streams.frozen) return true;
  Stream& stream = place_for(key);
  const std::size_t index = index_of(stream);
  const SpinLock own(lanes[index].locked);
  if (!is_same(stream, key)) {
    if (stream.launched != stream.clean) {
      thread.file->evicted_launches[stream.device % device_count] += stream.launched - stream.clean;
      streams.eviction_epochs[stream.device % device_count] = peek(streams.epoch);
    }
    stream.launched = stream.clean = 0;
    stream.handle = key.handle;
    stream.tid = key.tid;
    recording::publish(streams.hints[index], hint_of(key));
  }
  append(index, key, launch);
  return true;
}

void launch(StreamKey key, SitedLaunch launch) {
  if (!append_to_known_stream(key, launch) && !append_to_any_stream(key, launch)) return;
  if (thread.ring != nullptr) {
    recording::publish(thread.ring->launches, thread.ring->launches + 1);
  } else {
    ++std::atomic_ref(table().launches);
  }
  std::uint32_t& in_step = streams.since_step[key.device % device_count].launches;
  if (peek(in_step) < 2) std::atomic_ref(in_step) += recording::is_graph(launch.kernel) ? 2 : 1;
}

void clean_up_to(Stream& stream, std::uint64_t epoch) {
  if (streams.frozen) return;
  Lane& lane = lanes[index_of(stream)];
  const SpinLock lock(lane.locked);
  std::uint64_t clean = stream.launched;
  while (clean > stream.clean && lane.epochs[(clean - 1) % ring_size] > epoch) {
    if (stream.launched - --clean == ring_size) return;
  }
  stream.clean = clean;
}

// Loading a model is no step, though it too uploads and waits, with at most one conversion kernel.
void count_step(std::size_t device) {
  if (device >= device_count) return;
  Work& work = streams.since_step[device];
  const bool uploaded = std::atomic_ref(work.uploaded).exchange(false);
  if (std::atomic_ref(work.launches).exchange(0) > (uploaded ? 1U : 0U))
    recording::end_step(table().devices[device]);
}

void finish(const Invocation& call) {
  const StateLock lock;
  const Effect effect = call.function.effect;
  if (effect == Effect::wait_for_device || effect == Effect::reset_device) {
    for (Stream& stream : used_streams()) {
      if (stream.device == int{device_of(call)}) clean_up_to(stream, call.epoch);
    }
    const std::size_t device = device_of(call) % device_count;
    if (!streams.frozen && streams.eviction_epochs[device] <= call.epoch)
      thread.file->evicted_launches[device] = 0;
  } else if (!call.has(Role::event)) {
    if (Stream* stream = find(key_of(call))) clean_up_to(*stream, call.epoch);
  } else if (const Mark* mark = streams.events.find(call[Role::event])) {
    if (Stream* stream = find(mark->stream)) clean_up_to(*stream, mark->epoch);
    streams.events.erase(call[Role::event]);
  }
  if (effect != Effect::poll_stream && effect != Effect::poll_event) count_step(device_of(call));
}

void mark_event(const Invocation& call) {
  const StateLock lock;
  if (Mark* mark = streams.events.add(call[Role::event])) {
    // With a flag the event becomes a node of the graph, and no stream can join the capture by it.
    *mark = {key_of(call), call.epoch,
             call[Role::flags] == 0 ? streams.captures.on(key_of(call)) : 0};
    return;
  }
  // Events that nobody waits for pile up. Forgetting them only leaves more launches in doubt.
  for (auto& entry : streams.events.slots()) {
    while (entry.key != 0) streams.events.erase(entry.key);
  }
}

void note_upload() {
  bool& uploaded = streams.since_step[thread.device % device_count].uploaded;
  if (!peek(uploaded)) recording::publish(uploaded, true);
}

}  // namespace

std::uint64_t end_epoch() { return std::atomic_ref(streams.epoch)++; }

void follow_queued(const Invocation& call) {
  if (call.function.effect == Effect::launch) {
    const std::uint32_t kernel = call.kernel_id != 0 ? call.kernel_id : thread.cupti_kernel;
    launch(key_of(call), {{call.start_ns, kernel, thread.correlation}, site_of_launch(call)});
  } else if (call[Role::kind] == host_to_device) {
    note_upload();
  }
}

void follow_streams(const Invocation& call) {
  const Effect effect = call.function.effect;
  // A capture ends even if it has gone wrong.
  if (effect == Effect::end_capture) streams.captures.end(key_of(call));
  if (call.result != 0) return;
  switch (effect) {
    case Effect::launch:
    case Effect::copy:
      follow_queued(call);
      break;
    case Effect::upload:
      note_upload();
      break;
    case Effect::blocking_copy:
      if (call[Role::kind] == host_to_device) note_upload();
      if (call[Role::kind] == device_to_host) finish(call);
      break;
    case Effect::begin_capture:
      streams.captures.begin(call);
      break;
    case Effect::mark_event:
      mark_event(call);
      break;
    case Effect::reset_device:
    case Effect::wait_for_device:
    case Effect::wait_for_stream:
    case Effect::wait_for_event:
    case Effect::poll_stream:
    case Effect::poll_event:
      finish(call);
      break;
    default:
      break;
  }
}

void join_capture(const Invocation& call) {
  if (!streams.captures.any() || call[Role::flags] != 0) return;
  const StateLock lock;
  const Mark* mark = streams.events.find(call[Role::event]);
  const StreamKey key = key_of(call);
  if (mark != nullptr && mark->capture != 0 && mark->capture == streams.captures.on(mark->stream) &&
      streams.captures.on(key) == 0)
    streams.captures.add(key, mark->capture);
}

void add_launch(std::uint64_t stream, std::uint32_t kernel, std::uint32_t correlation) {
  launch(key_of(stream, false), {{thread.clock.time(), kernel, correlation}});
}

bool is_capturing(bool by_any_thread) {
  return streams.captures.any() &&
         (by_any_thread || streams.captures.last_begun_by() == thread.tid);
}

void freeze_streams() {
  const StateLock lock;
  recording::publish(streams.frozen, true);
}

void forget_streams() {
  for (Lane& lane : std::span(lanes).first(streams.used)) lane.locked = false;
  streams = {};
}

}  // namespace cutriage::injector::cuda
