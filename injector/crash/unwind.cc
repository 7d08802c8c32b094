#include "injector/crash/unwind.h"

#include <dlfcn.h>
#include <link.h>
#ifdef CUTRIAGE_LIBUNWIND
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#endif

#include <algorithm>
#include <boost/stacktrace/safe_dump_to.hpp>
#include <span>

#include "injector/crash/guard.h"
#include "injector/crash/own_folder.h"
#include "injector/heap/spare_arena.h"
#include "injector/own_address_space.h"
#include "injector/system_calls.h"
#include "lib/recording/writer/process_writer.h"
#include "lib/stacks/frame_chain.h"
#include "lib/stacks/python/exports.h"

namespace cutriage::injector::crash {
namespace {

using recording::layout::ModuleTable;
using recording::layout::Stack;

bool push(Stack& stack, std::uint64_t address) {
  if (address == 0 || stack.depth == stack.addresses.size()) return false;
  stack.addresses[stack.depth++] = address;
  return true;
}

#ifdef CUTRIAGE_LIBUNWIND

// libunwind's function names are macros for its symbols: unw_step is _ULx86_64_step on x86-64.
#define SYMBOL_TEXT(symbol) #symbol
#define FIND_FUNCTION(library, name) \
  reinterpret_cast<decltype(&name)>(dlsym(library, SYMBOL_TEXT(name)))

// Loaded only now that the process is ending. libunwind brings in liblzma, and a job that loaded
// its own liblzma later, as conda's Python does, would get the system's instead.
void* load_libunwind(const ModuleTable& modules) {
  Path bundled;
  find_beside_injector(modules, "cutriage/libunwind.so.8", bundled);
  for (const char* path : {bundled.c_str(), CUTRIAGE_LIBUNWIND, "libunwind.so.8"}) {
    if (*path == '\0') continue;
    if (void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL)) return library;
  }
  return nullptr;
}

// Also sees the tables that a JIT compiler has given to _U_dyn_register.
void walk_with_libunwind(ucontext_t& context, const ModuleTable& modules, Stack& stack) {
  if (!heap::spare_arena_serves_libc()) return;
  // libunwind waits for the loader's lock with all signals blocked, out of the guard's reach. If
  // another thread holds the lock, this is where the walk hangs and is abandoned.
  dl_iterate_phdr([](dl_phdr_info* /*module*/, std::size_t /*size*/, void* /*data*/) { return 1; },
                  nullptr);
  void* library = load_libunwind(modules);
  if (library == nullptr) return;
  auto* start = FIND_FUNCTION(library, unw_init_local2);
  auto* step = FIND_FUNCTION(library, unw_step);
  auto* get = FIND_FUNCTION(library, unw_get_reg);
  if (start == nullptr || step == nullptr || get == nullptr) return;

  // Too large for a signal stack on some architectures. capture.cc's work stack has 256 KiB.
  unw_cursor_t cursor{};
  static_assert(sizeof(cursor) <= std::size_t{32} * 1024);
  // On aarch64, unw_context_t is a type of libunwind's own that starts as ucontext_t does.
  auto* registers =
      reinterpret_cast<unw_context_t*>(&context);  // NOLINT(readability-redundant-casting)
  if (start(&cursor, registers, UNW_INIT_SIGNAL_FRAME) != 0) return;
  unw_word_t address = 0;
  while (get(&cursor, UNW_REG_IP, &address) == 0 && push(stack, address) && step(&cursor) > 0) {
  }
}

#else
void walk_with_libunwind(ucontext_t& /*context*/, const ModuleTable& /*modules*/,
                         Stack& /*stack*/) {}
#endif

// Also sees the tables that a JIT compiler has given to __register_frame. It starts at its own
// frame, so it finds the fault only if that is on this thread's stack.
void walk_with_boost(const ucontext_t& context, Stack& stack) {
  std::array<std::uint64_t, std::tuple_size_v<decltype(stack.addresses)> + 1> frames{};
  boost::stacktrace::safe_dump_to(frames.data(), sizeof(frames));
  const auto* frame = std::ranges::find(frames, stacks::registers_of(context).pc);
  while (frame != frames.end() && push(stack, *frame)) ++frame;
}

// A walk is trusted up to its last address inside a module.
std::uint32_t known_depth(const Stack& stack, const ModuleTable& modules) {
  std::uint32_t depth = stack.depth;
  while (depth > 1 && recording::module_at(modules, stack.addresses[depth - 1]) == nullptr) --depth;
  return depth;
}

// A dlopen in the midst of another fails one of the loader's assertions, which exits with 127.
bool is_loader_busy(const Stack& stack, const ModuleTable& modules) {
  const auto* loader = recording::module_at(modules, _r_debug.r_brk);
  const auto is_in_loader = [&](std::uint64_t address) {
    return loader != nullptr && loader->start <= address && address < loader->end;
  };
  return _r_debug.r_state != r_debug::RT_CONSISTENT ||
         std::ranges::any_of(std::span(stack.addresses).first(stack.depth), is_in_loader);
}

// The two libraries take locks and may fault, so they run only guarded, and in a dying process.
Stack best_walk(ucontext_t& context, const ModuleTable& modules) {
  Stack best{};
  const auto attempt = [&](auto walk) {
    Stack stack{};
    run_guarded([&] { walk(context, stack); });
    stack.depth = known_depth(stack, modules);
    if (stack.depth > best.depth) best = stack;
  };
  // Of equally long walks the first is kept. Without tables, libunwind may put a stale address in
  // the place of a caller.
  attempt([&](const ucontext_t& start, Stack& stack) {
    stack.depth =
        stacks::walk_frames(stacks::registers_of(start), OwnAddressSpace(modules), stack.addresses);
  });
  if (!is_loader_busy(best, modules))
    attempt([&](ucontext_t& start, Stack& stack) { walk_with_libunwind(start, modules, stack); });
  attempt(walk_with_boost);
  return best;
}

}  // namespace

// Boost.Stacktrace runs on the injector's private copy of libgcc's unwinder, but __register_frame
// gives tables to the job's copy. The linker sends our copy's search for a table here, so that the
// job's copy is asked about any address that the modules' own tables do not cover.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" const void* __real__Unwind_Find_FDE(void* address, void* bases);
extern "C" const void* __wrap__Unwind_Find_FDE(void* address, void* bases) {
  if (const void* entry = __real__Unwind_Find_FDE(address, bases)) return entry;
  if (!heap::spare_arena_serves_libc()) return nullptr;  // libgcc allocates to sort new tables
  const auto modules = reinterpret_cast<std::uint64_t>(_r_debug.r_map);
  auto* find_in_job = reinterpret_cast<decltype(&__real__Unwind_Find_FDE)>(
      stacks::python::find_export(OwnAddressSpace(), modules, "_Unwind_Find_FDE").address);
  return find_in_job != nullptr ? find_in_job(address, bases) : nullptr;
}
// NOLINTEND(bugprone-reserved-identifier)

void unwind_in_place(const Fault& fault, const ModuleTable& modules, Stack& stack) {
  const stacks::Registers registers = stacks::registers_of(*fault.context);
  stack.addresses[0] = registers.pc;
  stack.depth = 1;

  // After a call to where there is no code, unwinders stop or skip the caller. So they start from
  // the call instruction instead.
  std::optional<stacks::Registers> caller;
  if (fault.info->si_signo == SIGSEGV && !was_sent(*fault.info) &&
      reinterpret_cast<std::uint64_t>(fault.info->si_addr) == registers.pc) {
    caller = stacks::architecture.undo_call(registers, OwnAddressSpace(modules));
  }
  if (caller && recording::module_at(modules, caller->pc) != nullptr) {
    push(stack, caller->pc);
    --caller->pc;
    stacks::move_to(*fault.context, *caller);
  }
  const Stack walked = best_walk(*fault.context, modules);
  stacks::move_to(*fault.context, registers);
  for (std::uint32_t i = 1; i < walked.depth; ++i) push(stack, walked.addresses[i]);
}

bool stack_has_room(const ucontext_t& context) {
  constexpr std::uint64_t smallest_signal_frame = 1024;
  return is_readable(stacks::registers_of(context).sp - stacks::architecture.red_zone -
                     smallest_signal_frame);
}

}  // namespace cutriage::injector::crash
