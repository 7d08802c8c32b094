// Notices a handler that exits or aborts instead of returning, and records how the process ended.

#include "injector/crash/exit_hooks.h"

#include <unistd.h>

#include <cstdlib>

#include "injector/crash/capture.h"
#include "injector/crash/dispositions.h"
#include "injector/crash/program_handler.h"
#include "injector/heap/hooks.h"
#include "injector/hook.h"
#include "injector/open_files.h"
#include "injector/process_file.h"
#include "lib/recording/writer/process_writer.h"

extern "C" int at_quick_exit_with_code(void (*function)(void*, int),
                                       void* module) asm("__cxa_at_quick_exit");

namespace cutriage::injector::crash {
namespace {

CUTRIAGE_NEXT(exit);
CUTRIAGE_NEXT(_exit);
// Not declared noreturn, so that the hook jumps to it and leaves no frame of its own.
constinit Next<void (*)()> next_abort(nullptr, "abort");

void capture_if_in_handler() {
  if (fault_being_handled() != nullptr) capture_crash(nullptr);
}

void record_exit(int code, void* /*unused*/ = nullptr) {
  give_way_to_crash();
  give_way_to_stop();
  if (auto* file = process_file_if_used()) {
    file->header.exit_code = code & 0xff;
    recording::publish(file->header.exit_ns, now());
  }
  if (code != 0) report_open_files();
  heap::note_exit();
}

void before_exit_at_once(void* /*unused*/, int code) {
  capture_if_in_handler();
  record_exit(code);
}

[[noreturn]] void exit_at_once(int code) {
  before_exit_at_once(nullptr, code);
  next__exit(code);
  __builtin_unreachable();
}

}  // namespace

void start_exit_hooks() {
  next_exit.resolve();
  next__exit.resolve();
  next_abort.resolve();
  // Registered first, so it runs last, and also when main returns.
  on_exit(record_exit, nullptr);
  // Not a hook, which could not tell which of glibc's two versions of quick_exit the caller means.
  at_quick_exit_with_code(before_exit_at_once, nullptr);
}

const void* real_abort() { return reinterpret_cast<const void*>(next_abort.resolve()); }

// Where a handler has SIGABRT blocked, glibc 2.41 and later abort without our handler being called.
CUTRIAGE_EXPORT void abort_hook() noexcept asm("abort");
void abort_hook() noexcept {
  capture_if_in_handler();
  next_abort();
}

CUTRIAGE_EXPORT void exit(int code) noexcept {
  capture_if_in_handler();
  give_way_to_crash();
  next_exit(code);
  __builtin_unreachable();
}

CUTRIAGE_EXPORT void _exit(int code) { exit_at_once(code); }
CUTRIAGE_EXPORT void _Exit(int code) noexcept { exit_at_once(code); }

}  // namespace cutriage::injector::crash
