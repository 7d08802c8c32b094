#include "injector/crash/other_signals.h"

#include <array>
#include <atomic>

#include "injector/crash/alternate_stacks.h"
#include "injector/process_file.h"

namespace cutriage::injector::crash {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

// An entry is kept when another kind of action is installed, in case a signal is already pending.
struct Wrapped {
  std::atomic<Handler> handler = nullptr;
  std::atomic<bool> wants_info = false;
};
constinit std::array<Wrapped, NSIG> wrapped{};

// On every supported architecture, a handler that takes one argument ignores the other two.
void wrapper(int signal, siginfo_t* info, void* context) {
  const Handler handler = wrapped[signal].handler;
  on_programs_stack(*static_cast<ucontext_t*>(context), true,
                    [&] { handler(signal, info, context); });
}

}  // namespace

int install_wrapped(decltype(&sigaction) install, int signal, const struct sigaction* action,
                    struct sigaction* previous) {
  if (signal <= 0 || signal >= NSIG) return install(signal, action, previous);
  Wrapped& entry = wrapped[signal];
  const Handler earlier = entry.handler;
  const bool earlier_wants_info = entry.wants_info;
  struct sigaction ours{};
  if (action != nullptr && (action->sa_flags & SA_ONSTACK) != 0 && action->sa_handler != SIG_DFL &&
      action->sa_handler != SIG_IGN && action->sa_sigaction != wrapper && owns_process_state()) {
    entry.handler = action->sa_sigaction;
    entry.wants_info = (action->sa_flags & SA_SIGINFO) != 0;
    ours = *action;
    ours.sa_sigaction = wrapper;
    ours.sa_flags |= SA_SIGINFO;
    action = &ours;
  }
  const int result = install(signal, action, previous);
  if (result == 0 && previous != nullptr && previous->sa_sigaction == wrapper) {
    previous->sa_sigaction = earlier;
    if (!earlier_wants_info) previous->sa_flags &= ~SA_SIGINFO;
  }
  return result;
}

sighandler_t unwrapped(int signal, sighandler_t installed) {
  struct sigaction action{};
  action.sa_handler = installed;
  if (action.sa_sigaction == wrapper) action.sa_sigaction = wrapped[signal].handler;
  return action.sa_handler;
}

}  // namespace cutriage::injector::crash
