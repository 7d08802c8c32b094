#include "injector/crash/capture.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "injector/bulk.h"
#include "injector/crash/alternate_stacks.h"
#include "injector/crash/bare_report.h"
#include "injector/crash/current_exception.h"
#include "injector/crash/guard.h"
#include "injector/crash/program_handler.h"
#include "injector/crash/supervisor_call.h"
#include "injector/crash/unwind.h"
#include "injector/fixed_text.h"
#include "injector/modules.h"
#include "injector/process_file.h"
#include "injector/python/python_stack.h"
#include "injector/settings.h"
#include "injector/system_calls.h"
#include "lib/recording/writer/process_writer.h"
#include "lib/stacks/architecture.h"

namespace cutriage::injector::crash {
namespace {

using recording::layout::Crash;
using recording::layout::ProcessFile;

constexpr std::uint64_t longest_capture = 10 * second;
constexpr std::uint64_t longest_report = 40 * second;

constinit std::atomic<pid_t> reporter = 0;
constinit std::atomic<bool> reported = false;
constinit std::atomic<int> threads_capturing = 0;

// The program may have installed a small alternate stack, and unwinders need a lot.
constinit std::atomic<bool> work_stack_in_use = false;
CUTRIAGE_BULK alignas(16) constinit std::array<std::byte, std::size_t{256} * 1024> work_stack{};

template <typename Function>
void on_work_stack(Function function) {
  if (!wait_until(longest_capture, [] { return !work_stack_in_use.exchange(true); })) return;
  stacks::cutriage_call_on_stack(
      static_cast<void*>(&function),
      [](void* argument) {
        // Linux now considers the alternate stack unused, and would put a nested fault's frame on
        // top of the first fault's.
        const stack_t none{.ss_flags = SS_DISABLE};
        stack_t alternate{};
        set_alternate_stack(&none, &alternate);
        (*static_cast<Function*>(argument))();
        set_alternate_stack(&alternate, nullptr);
      },
      work_stack.data() + work_stack.size());
  work_stack_in_use = false;
}

// A process that has leaked all its descriptors would get neither a file nor a report.
void make_room_for_descriptors() {
  const auto has_room = [] { return File("/", O_PATH) || errno != EMFILE; };
  rlimit limit{};
  if (has_room() || getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  if (!has_room()) syscall(SYS_close, STDIN_FILENO);
}

bool is_recorded(const ProcessFile& file, pid_t tid) {
  return std::ranges::any_of(file.crashes.crashes,
                             [&](const Crash& crash) { return crash.tid == tid; });
}

void store_fault(const Fault& fault, Crash& crash) {
  const stacks::Registers registers = stacks::registers_of(*fault.context);
  crash.tid = fault.tid;
  crash.signal = fault.info->si_signo;
  crash.code = fault.info->si_code;
  if (was_sent(*fault.info)) {
    crash.sender = fault.info->si_pid;
  } else {
    crash.address = reinterpret_cast<std::uint64_t>(fault.info->si_addr);
  }
  crash.stack_has_room = stack_has_room(*fault.context) ? 1 : 0;
  crash.time_ns = now();
  crash.pc = registers.pc;
  crash.sp = registers.sp;
  crash.link = registers.link;
  crash.registers = registers.general;
  recording::publish(crash.written, 1);

  FixedText<64> path;
  path << "/proc/self/task/" << fault.tid << "/comm";
  std::array<char, 32> buffer{};
  std::string_view name = File(path.c_str(), O_RDONLY).read(buffer);
  recording::store_text(crash.thread_name, take_until(name, '\n'));
}

void record(const Fault* last_signal) {
  const Fault* fault = nullptr;
  run_guarded([&] { fault = fault_being_handled(); });
  if (fault == nullptr && last_signal != nullptr) fault = fault_raised_again_by(*last_signal);
  if (fault == nullptr) fault = last_signal;

  make_room_for_descriptors();
  run_guarded([] { process_file(); });
  ProcessFile* file = process_file_if_used();
  if (fault == nullptr || file == nullptr || is_recorded(*file, fault->tid)) return;
  Crash* crash = recording::claim_crash(file->crashes);
  if (crash == nullptr) return;

  store_fault(*fault, *crash);
  run_guarded([&] { record_modules_at_crash(file->modules); });
  crash->stack.module_generation = file->modules.generation;
  unwind_in_place(*fault, file->modules, crash->stack);
  run_guarded([&] { python::add_frames_at_crash(crash->stack.python, fault->tid); });
  if (crash->signal == SIGABRT && fault->tid == thread_id()) {
    run_guarded([&] { store_current_exception(file->modules, *crash); });
  }
}

void report() {
  const ProcessFile* file = process_file_if_used();
  if (file == nullptr || file->crashes.count == 0) return;
  // Under a supervisor we write to the job's stderr only if the crash would otherwise be lost.
  if (settings.job_folder.empty() || (!call_supervisor(*file) && !process_file_is_on_disk())) {
    print_bare_report(*file);
  }
}

}  // namespace

void capture_crash(const Fault* fault) {
  if (!owns_process_state() || reporter == thread_id()) return;
  const ErrnoKeeper errno_keeper;
  const SignalBlock block;
  pid_t nobody = 0;
  const bool first = reporter.compare_exchange_strong(nobody, thread_id());

  ++threads_capturing;
  on_work_stack([fault] { record(fault); });
  --threads_capturing;
  if (!first) return give_way_to_crash();
  wait_until(2 * second, [] { return threads_capturing == 0; });
  on_work_stack(report);
  reported = true;
}

void give_way_to_crash() {
  if (reporter == 0 || reporter == thread_id() || !owns_process_state()) return;
  const SignalBlock block;
  wait_until(longest_report, [] { return reported.load(); });
  sleep_for(second);  // for the reporter to end the process in its own way
}

void forget_crash() {
  reporter = 0;
  reported = false;
  threads_capturing = 0;
  work_stack_in_use = false;
}

}  // namespace cutriage::injector::crash
