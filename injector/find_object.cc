// A job may start programs on an older glibc than the one that we were built on, which lacks
// _dl_find_object. So the linker sends libgcc's calls here. It only wants the unwind tables.

#include <dlfcn.h>

#include <cstdint>

#include "injector/own_address_space.h"

#ifdef DLFO_STRUCT_HAS_EH_DBASE
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wrap__dl_find_object(void* address, dl_find_object* result) {
  const std::uint64_t tables = cutriage::injector::OwnAddressSpace()
                                   .module_at(reinterpret_cast<std::uint64_t>(address))
                                   .unwind_index;
  *result = {.dlfo_eh_frame = reinterpret_cast<void*>(tables)};
  return tables != 0 ? 0 : -1;
}
#endif
