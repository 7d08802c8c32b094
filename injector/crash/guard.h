// After a crash, memory may be corrupt and any lock may be held for ever. Guarded code may fault or
// hang: it is abandoned, and the capture goes on. One thread at a time.
#pragma once

namespace cutriage::injector::crash {

// False if `function` was abandoned.
bool run_guarded(void (*function)(void*), void* argument);

template <typename Function>
bool run_guarded(Function function) {
  return run_guarded([](void* argument) { (*static_cast<Function*>(argument))(); }, &function);
}

// For the signal handler. Does not return if this thread is in guarded code.
void leave_guard_if_inside();

}  // namespace cutriage::injector::crash
