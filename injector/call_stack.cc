#include "injector/call_stack.h"

#include "injector/heap/spare_arena.h"
#include "injector/modules.h"
#include "injector/native_stack.h"
#include "injector/python/python_stack.h"
#include "injector/stack_room.h"
#include "injector/system_calls.h"
#include "lib/recording/writer/stack_writer.h"

namespace cutriage::injector {

using recording::layout::ProcessFile;
using recording::layout::Stack;

void capture_stack(Stack& stack, ProcessFile& file, const void* caller) {
  const ErrnoKeeper errno_keeper;
  const heap::SpareArenaScope spare_arena;  // the job's allocator may be the one calling us
  stack.module_generation = record_modules(file.modules);
  walk_from(caller, file.modules, stack);
  python::add_own_frames(stack, file);
}

std::uint32_t record_site(ProcessFile& file, const void* caller) {
  std::uint32_t site = 0;
  with_stack_room([&] {
    Stack stack{};
    capture_stack(stack, file, caller);
    python::cut_at_evaluator(stack);
    site = recording::add_site(file.sites, stack);
  });
  return site;
}

}  // namespace cutriage::injector
