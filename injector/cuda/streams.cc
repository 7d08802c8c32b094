#include "injector/cuda/streams.h"

#include <utility>

#include "injector/cuda/address_map.h"
#include "injector/cuda/devices.h"
#include "injector/cuda/state.h"
#include "injector/cuda/table/rows.h"
#include "recording/device_writer.h"

namespace cutriage::injector::cuda {
namespace {

using recording::layout::CudaTable;
using recording::layout::Stream;

constexpr std::uint64_t legacy_stream = 1;
constexpr std::uint64_t per_thread_stream = 2;
constexpr std::uint64_t host_to_device = 1;
constexpr std::uint64_t device_to_host = 2;
constexpr std::size_t stream_count = std::tuple_size_v<decltype(CudaTable::streams)>;
constexpr std::size_t device_count = std::tuple_size_v<decltype(CudaTable::devices)>;

// The start of cudaLaunchConfig_t. CUlaunchConfig has its stream at the same offset.
struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  std::size_t shared;
  std::uint64_t stream;
};

struct Key {
  std::uint64_t handle;
  std::int32_t device;
  std::int32_t tid;
};

struct Mark {
  Key stream;
  std::uint64_t launches;
};

struct Work {
  std::uint32_t launches;
  bool uploaded;
};

struct Streams {
  std::size_t used = 0;
  bool frozen = false;
  bool has_captured = false;
  std::array<Key, 8> capturing{};  // launches on these only go into a graph
  std::array<Work, device_count> since_step{};
  AddressMap<Mark, 8192> events;
};

constinit Streams streams;

Key key_of(std::uint64_t handle, bool per_thread) {
  if (handle == 0) handle = per_thread ? per_thread_stream : legacy_stream;
  return {handle, thread.device, handle == per_thread_stream ? thread.tid : 0};
}

Key key_of(const Invocation& call) {
  std::uint64_t handle = call[Role::stream];
  if (call.function.effect == Effect::launch && !call.has(Role::stream)) {
    const auto* config = call.address<const LaunchConfig>(Role::config);
    handle = config != nullptr ? config->stream : thread.configured_stream;
  }
  return key_of(handle, call.function.per_thread);
}

// Only the default streams are one for each device.
template <typename Known>
bool is_same(const Known& known, const Key& key) {
  return known.handle == key.handle && known.tid == key.tid &&
         (key.handle > per_thread_stream || known.device == key.device);
}

std::span<Stream> used_streams() { return {table().streams.data(), streams.used}; }

Stream* find(const Key& key) {
  for (Stream& stream : used_streams()) {
    if (is_same(stream, key)) return &stream;
  }
  return nullptr;
}

std::uint64_t number_of(const Stream& stream, std::uint64_t launch) {
  return stream.launches[launch % stream.launches.size()].number;
}

// With no room left, takes the place of a stream that is clean, or else of the one idle longest.
Stream& claim(const Key& key) {
  Stream* stream = find(key);
  if (stream == nullptr) {
    const auto worth = [](const Stream& each) {
      return each.clean == each.launched ? 0 : number_of(each, each.launched - 1);
    };
    stream = streams.used < stream_count ? &table().streams[streams.used++]
                                         : &*std::ranges::min_element(table().streams, {}, worth);
    stream->launched = stream->clean = 0;
    stream->handle = key.handle;
    stream->tid = key.tid;
  }
  stream->device = key.device;  // a handle may be used again on another
  return *stream;
}

void launch(const Key& key, std::uint32_t kernel, std::uint32_t correlation) {
  const StateLock lock;
  const auto is_its = [&](const Key& each) { return is_same(each, key); };
  if (streams.has_captured && std::ranges::any_of(streams.capturing, is_its)) return;
  const std::uint64_t number = table().launches + 1;
  if (!streams.frozen) {
    Stream& stream = claim(key);
    stream.launches[stream.launched % stream.launches.size()] = {number, kernel, correlation};
    recording::publish(stream.launched, stream.launched + 1);
  }
  recording::publish(table().launches, number);
  streams.since_step[key.device % device_count].launches +=
      kernel == recording::graph_kernel ? 2 : 1;
}

// Another thread may have launched more while the wait lasted.
void clean_up_to(Stream& stream, std::uint64_t last_number) {
  if (streams.frozen) return;
  std::uint64_t clean = stream.launched;
  while (clean > stream.clean && number_of(stream, clean - 1) > last_number) {
    if (stream.launched - --clean == stream.launches.size()) return;
  }
  stream.clean = clean;
}

// Loading a model is also uploads and waits, each with at most one kernel to convert the type.
void count_step(std::size_t device) {
  if (device >= device_count) return;
  const Work work = std::exchange(streams.since_step[device], {});
  if (work.launches > (work.uploaded ? 1U : 0U)) recording::end_step(table().devices[device]);
}

void finish(const Invocation& call) {
  const StateLock lock;
  const Effect effect = call.function.effect;
  if (effect == Effect::wait_for_device || effect == Effect::reset_device) {
    for (Stream& stream : used_streams()) {
      if (stream.device == int{device_of(call)}) clean_up_to(stream, call.launches_before);
    }
  } else if (!call.has(Role::event)) {
    if (Stream* stream = find(key_of(call))) clean_up_to(*stream, call.launches_before);
  } else if (const Mark* mark = streams.events.find(call[Role::event])) {
    if (Stream* stream = find(mark->stream)) clean_up_to(*stream, mark->launches);
    streams.events.erase(call[Role::event]);
  }
  if (effect != Effect::poll_stream && effect != Effect::poll_event) count_step(device_of(call));
}

void mark_event(const Invocation& call) {
  const StateLock lock;
  if (Mark* mark = streams.events.add(call[Role::event])) {
    *mark = {key_of(call), call.launches_before};
    return;
  }
  // Events that nobody waits for pile up. Forgetting them only leaves more launches in doubt.
  for (auto& entry : streams.events.slots()) {
    while (entry.key != 0) streams.events.erase(entry.key);
  }
}

void set_capturing(const Key& key, bool capturing) {
  const StateLock lock;
  streams.has_captured = true;
  const auto place = std::ranges::find_if(streams.capturing, [&](const Key& each) {
    return capturing ? each.handle == 0 : is_same(each, key);
  });
  if (place != streams.capturing.end()) *place = capturing ? key : Key{};
}

void note_upload() {
  const StateLock lock;
  streams.since_step[thread.device % device_count].uploaded = true;
}

}  // namespace

void follow_streams(const Invocation& call) {
  const Effect effect = call.function.effect;
  // A capture ends even if it has gone wrong.
  if (effect == Effect::end_capture) set_capturing(key_of(call), false);
  if (call.result != 0) return;
  switch (effect) {
    case Effect::launch:
      launch(key_of(call), call.kernel_id != 0 ? call.kernel_id : thread.cupti_kernel,
             thread.correlation);
      break;
    case Effect::upload:
      note_upload();
      break;
    case Effect::copy:
    case Effect::blocking_copy:
      if (call[Role::kind] == host_to_device) note_upload();
      if (call[Role::kind] == device_to_host && effect == Effect::blocking_copy) finish(call);
      break;
    case Effect::begin_capture:
      set_capturing(key_of(call), true);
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

void add_launch(std::uint64_t stream, std::uint32_t kernel, std::uint32_t correlation) {
  launch(key_of(stream, false), kernel, correlation);
}

void freeze_streams() {
  const StateLock lock;
  streams.frozen = true;
}

void forget_streams() { streams = {}; }

}  // namespace cutriage::injector::cuda
