#include "injector/heap/job_allocator.h"

#include <dlfcn.h>

#include "injector/heap/new_hooks.h"
#include "injector/heap/redirect.h"

namespace cutriage::injector::heap {
namespace {

constinit Extent allocator;
// A tail call from the allocator has the return address of our own call to it.
constinit Extent ourselves;

}  // namespace

void find_job_allocator() {
  const Extent found = module_around(dlsym(RTLD_NEXT, "malloc"));
  if (found.holds(dlsym(RTLD_NEXT, "gnu_get_libc_version"))) return;
  allocator = found;
  ourselves = module_around(&ourselves);
  hook_new_in(allocator);
}

bool is_inside_allocator(const void* caller) {
  return allocator.holds(caller) || ourselves.holds(caller);
}

}  // namespace cutriage::injector::heap
