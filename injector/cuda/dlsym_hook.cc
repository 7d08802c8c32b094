#include "injector/cuda/dlsym_hook.h"

#include <dlfcn.h>

#include <atomic>

#include "injector/cuda/stand_ins.h"
#include "injector/heap/spare_arena.h"
#include "injector/settings.h"
#include "injector/system_calls.h"

namespace cutriage::injector::cuda {
namespace {

constinit std::atomic<Dlsym> plain = nullptr;
constinit std::atomic<Dlsym> following = nullptr;

// A sanitizer gets here before any constructor has run.
[[gnu::noinline]] void resolve() {
  const ErrnoKeeper errno_keeper;
  const heap::SpareArenaScope spare_arena;
  const auto found = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", first_dlsym_version));
  plain = found;
  // Another preload's hook has no version.
  following = reinterpret_cast<Dlsym>(found(RTLD_NEXT, "dlsym"));
}

}  // namespace

Dlsym plain_dlsym() {
  if (following == nullptr) resolve();
  return plain;
}

DlsymRoute cutriage_route_dlsym(void* scope, const char* name) {
  if (following == nullptr) resolve();
  const Dlsym next = following;
  // A caller that passes RTLD_NEXT is a hook too, and the call that it wraps has been recorded.
  if (!settings.cuda || scope == RTLD_NEXT || name == nullptr) return {nullptr, next};
  const Function* function = function_named(name);
  // A symbol that we cannot find may still be in the caller's own scope.
  return {function != nullptr ? stand_in_for(*function, next(scope, name)) : nullptr, next};
}

}  // namespace cutriage::injector::cuda
