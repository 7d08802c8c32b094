// One exported hook for each function of each release. A hook carries its release's symbol version
// as a non-default version: a caller reaches the library that it was linked to, and dlsym does not
// find the hook.

#include "injector/cuda/invocation.h"
#include "injector/cuda/table/all.h"
#include "injector/cuda/table/libraries.h"
#include "injector/hook.h"

namespace cutriage::injector::cuda {

#define AFTER_ROUTE(...) __VA_OPT__(, ) __VA_ARGS__

#define DEFINE_HOOK(number, node, symbol_version, symbol, since, effect, parameters, arguments) \
  CUTRIAGE_EXPORT int cutriage_##symbol##_##number parameters {                                 \
    static constinit std::atomic<const Binding*> bindings = nullptr;                            \
    return pass_on<is_queued(Effect::effect)>({nullptr, &bindings, __builtin_return_address(0), \
                                               symbol_version, row_##symbol,                    \
                                               number} AFTER_ROUTE arguments);                  \
  }                                                                                             \
  asm(".symver cutriage_" #symbol "_" #number ", " #symbol "@" node);

#define UNVERSIONED(...) DEFINE_HOOK(0, "CUTRIAGE_UNVERSIONED", nullptr, __VA_ARGS__)
#define VERSIONED(number, version, ...) DEFINE_HOOK(number, #version, #version, __VA_ARGS__)
#define OF_EACH_RUNTIME(...) CUTRIAGE_RUNTIME_RELEASES(VERSIONED, __VA_ARGS__)
#define OF_EACH_CUPTI(...) CUTRIAGE_CUPTI_RELEASES(VERSIONED, __VA_ARGS__)

CUTRIAGE_ALL_CALLS(UNVERSIONED)
CUTRIAGE_RUNTIME_CALLS(OF_EACH_RUNTIME)
CUTRIAGE_CUPTI_CALLS(OF_EACH_CUPTI)

}  // namespace cutriage::injector::cuda
