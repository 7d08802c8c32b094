// Starts the injector in a new process image, and again in a forked child.

#include <pthread.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "injector/crash/alternate_stacks.h"
#include "injector/crash/capture.h"
#include "injector/crash/dispositions.h"
#include "injector/crash/exit_hooks.h"
#include "injector/crash/supervisor_call.h"
#include "injector/cuda/state.h"
#include "injector/cuda/weak_probes.h"
#include "injector/heap/hooks.h"
#include "injector/hook.h"
#include "injector/modules.h"
#include "injector/open_files.h"
#include "injector/process_file.h"
#include "injector/settings.h"
#include "injector/stack_room.h"
#include "injector/tensors/tracking.h"
#include "injector/terminal/hooks.h"
#include "lib/secrets/secrets.h"

namespace cutriage::injector {
namespace {

void restart_in_child() {
  const ErrnoKeeper errno_keeper;
  start_process_file();
  forget_module_scan();
  release_shared_stack();
  heap::restart_sampling_in_child();
  cuda::restart_recording_in_child();
  tensors::restart_tracking_in_child();
  crash::forget_crash();
  crash::allow_supervisor_to_trace();
  crash::unlock_dispositions();
}

[[gnu::constructor]] void start() {
  static constinit bool started = false;
  if (environ == nullptr || std::exchange(started, true)) return;
  const ErrnoKeeper errno_keeper;
  resolve_system_calls();
  heap::resolve_allocator();
  heap::probe_spare_arena();
  crash::resolve_signal_functions();
  crash::resolve_thread_functions();
  crash::start_exit_hooks();
  resolve_error_texts();
  terminal::resolve_terminal_functions();
  if (pthread_atfork(nullptr, nullptr, restart_in_child) != 0) return;

  start_process_file();
  read_settings();
  heap::start_sampling();
  cuda::start_recording();
  cuda::undo_weak_probes();
  if (settings.crash) {
    crash::start_alternate_stacks();
    crash::take_fatal_signals();
    crash::allow_supervisor_to_trace();
  }
  dlerror();  // a look-up of ours that failed is not the job's to see
}

}  // namespace

// A preload's constructor runs after those of the job's libraries, where jobs crash too. Each
// library calls this gprof hook first, if anything defines it; a program built for gprof has its
// own, which wins.
CUTRIAGE_EXPORT void __gmon_start__() {
  start();
  cuda::undo_weak_probes(__builtin_return_address(0));
}

// For a Jupyter kernel, which stores the first line of each cell.
CUTRIAGE_EXPORT void cutriage_mask_secrets(char* text) {
  secrets::mask_secrets({text, std::strlen(text)});
}

// An ASan build refuses to run behind any preload unless it is told not to check.
CUTRIAGE_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }

}  // namespace cutriage::injector
