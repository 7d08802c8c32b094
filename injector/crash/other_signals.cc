#include "injector/crash/other_signals.h"

#include <array>
#include <atomic>

#include "injector/crash/alternate_stacks.h"
#include "injector/process_file.h"

namespace cutriage::injector::crash {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

// An entry stays when another kind of action is installed, for a signal that is on its way.
struct Fronted {
  std::atomic<Handler> handler = nullptr;
  std::atomic<bool> wants_info = false;
};
constinit std::array<Fronted, NSIG> fronted{};

// A handler of one argument ignores the others, on each architecture.
void front(int signal, siginfo_t* info, void* context) {
  const Handler handler = fronted[signal].handler;
  on_programs_stack(*static_cast<ucontext_t*>(context), true,
                    [&] { handler(signal, info, context); });
}

}  // namespace

int install_behind_front(decltype(&sigaction) install, int signal, const struct sigaction* action,
                         struct sigaction* previous) {
  if (signal <= 0 || signal >= NSIG) return install(signal, action, previous);
  Fronted& entry = fronted[signal];
  const Handler earlier = entry.handler;
  const bool earlier_wants_info = entry.wants_info;
  struct sigaction ours{};
  if (action != nullptr && (action->sa_flags & SA_ONSTACK) != 0 && action->sa_handler != SIG_DFL &&
      action->sa_handler != SIG_IGN && action->sa_sigaction != front && owns_process_state()) {
    entry.handler = action->sa_sigaction;
    entry.wants_info = (action->sa_flags & SA_SIGINFO) != 0;
    ours = *action;
    ours.sa_sigaction = front;
    ours.sa_flags |= SA_SIGINFO;
    action = &ours;
  }
  const int result = install(signal, action, previous);
  if (result == 0 && previous != nullptr && previous->sa_sigaction == front) {
    previous->sa_sigaction = earlier;
    if (!earlier_wants_info) previous->sa_flags &= ~SA_SIGINFO;
  }
  return result;
}

sighandler_t behind_front(int signal, sighandler_t installed) {
  struct sigaction action{};
  action.sa_handler = installed;
  if (action.sa_sigaction == front) action.sa_sigaction = fronted[signal].handler;
  return action.sa_handler;
}

}  // namespace cutriage::injector::crash
