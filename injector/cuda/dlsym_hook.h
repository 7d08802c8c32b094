// Hooks dlsym. Its result depends on its caller, so the hook must leave no frame of its own: a few
// instructions in arch/ call cutriage_route_dlsym, and then either return or jump.
#pragma once

namespace cutriage::injector::cuda {

using Dlsym = void* (*)(void* scope, const char* name);

struct DlsymRoute {
  void* answer;  // if it is null, the hook jumps to `next`
  Dlsym next;
};

extern "C" DlsymRoute cutriage_route_dlsym(void* scope, const char* name);

// libc's dlsym, bypassing every hook.
Dlsym plain_dlsym();

// The symbol version that dlsym has had on this architecture from the start.
extern const char* const first_dlsym_version;

}  // namespace cutriage::injector::cuda
