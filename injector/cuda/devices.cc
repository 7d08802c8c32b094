#include "injector/cuda/devices.h"

#include <cstring>

#include "injector/cuda/state.h"

namespace cutriage::injector::cuda {
namespace {

struct Context {
  std::atomic<std::uint64_t> handle;
  std::atomic<std::uint8_t> device;
};

// A context's number is its index here. Index 0 is never used.
constinit std::array<Context, 64> contexts{};

std::uint16_t add_context(std::uint64_t handle, std::uint8_t device) {
  std::uint16_t number = context_number(handle);
  for (std::uint16_t i = 1; number == 0 && i < contexts.size(); ++i) {
    std::uint64_t unused = 0;
    if (contexts[i].handle.compare_exchange_strong(unused, handle)) number = i;
  }
  contexts[number].device = device;
  return number;
}

void select(std::uint16_t context) {
  thread.context = context;
  if (context != 0) thread.device = contexts[context].device;
}

void push(std::uint16_t context) {
  thread.pushed[thread.depth++ % thread.pushed.size()] = thread.context;
  select(context);
}

void pop() { select(thread.depth == 0 ? 0 : thread.pushed[--thread.depth % thread.pushed.size()]); }

void observe(const Invocation& call) {
  if (thread.file == nullptr || device_of(call) >= table().devices.size()) return;
  recording::layout::Device& device = table().devices[device_of(call)];
  if (call[Role::total] != 0) device.capacity = call[Role::total];
  if (const auto* uuid = call.address<const void>(Role::uuid)) {
    std::memcpy(device.uuid.data(), uuid, device.uuid.size());
  }
}

}  // namespace

std::uint16_t context_number(std::uint64_t context) {
  for (std::uint16_t i = 1; context != 0 && i < contexts.size(); ++i) {
    if (contexts[i].handle.load(std::memory_order_relaxed) == context) return i;
  }
  return 0;
}

std::uint8_t device_of(const Invocation& call) {
  if (call.has(Role::device)) return std::min<std::uint64_t>(call[Role::device], 255);
  const std::uint16_t context = context_number(call[Role::context]);
  return context != 0 ? contexts[context].device.load() : thread.device;
}

void follow_devices(const Invocation& call) {
  switch (call.function.effect) {
    case Effect::select_device:
      thread.device = device_of(call);
      if (contexts[thread.context].device != thread.device) thread.context = 0;
      break;
    case Effect::retain_context:
      add_context(call[Role::context], device_of(call));
      break;
    case Effect::create_context:
      push(add_context(call[Role::context], device_of(call)));
      break;
    case Effect::destroy_context:
      if (const std::uint16_t context = context_number(call[Role::context])) {
        if (context == thread.context) pop();
        contexts[context].handle = 0;
      }
      break;
    case Effect::select_context:
      select(context_number(call[Role::context]));
      break;
    case Effect::push_context:
      push(context_number(call[Role::context]));
      break;
    case Effect::pop_context:
      pop();
      break;
    case Effect::tell_device:
    case Effect::tell_memory:
      observe(call);
      break;
    default:
      break;
  }
}

}  // namespace cutriage::injector::cuda
