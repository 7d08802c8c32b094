// A job may start programs on an older glibc than the one that we were built on, as in a container
// or a chroot. The loader would refuse them if the injector needed a newer symbol. So the linker
// sends the calls of functions that have got a new version here, and these call the first version.

#include <dlfcn.h>

#include <cstdint>

#include "injector/own_address_space.h"

#ifdef __x86_64__
#define FIRST_VERSION(on_x86_64) on_x86_64
#else
#define FIRST_VERSION(on_x86_64) "GLIBC_2.17"
#endif

// Each takes up to four integers or pointers, and returns one.
#define CALL_FIRST_VERSION(name, on_x86_64)                                       \
  asm(".symver first_" #name ", " #name "@" FIRST_VERSION(on_x86_64));            \
  extern "C" void* first_##name(void*, void*, void*, void*);                      \
  extern "C" void* __wrap_##name(void* one, void* two, void* three, void* four) { \
    return first_##name(one, two, three, four);                                   \
  }

// NOLINTBEGIN(bugprone-reserved-identifier)
CALL_FIRST_VERSION(dladdr, "GLIBC_2.2.5")
CALL_FIRST_VERSION(dladdr1, "GLIBC_2.3.3")
CALL_FIRST_VERSION(dlclose, "GLIBC_2.2.5")
CALL_FIRST_VERSION(dlerror, "GLIBC_2.2.5")
CALL_FIRST_VERSION(dlopen, "GLIBC_2.2.5")
CALL_FIRST_VERSION(dlvsym, "GLIBC_2.2.5")
CALL_FIRST_VERSION(pthread_attr_getstacksize, "GLIBC_2.2.5")
CALL_FIRST_VERSION(pthread_key_create, "GLIBC_2.2.5")
CALL_FIRST_VERSION(__pthread_key_create, "GLIBC_2.2.5")
CALL_FIRST_VERSION(pthread_once, "GLIBC_2.2.5")
CALL_FIRST_VERSION(pthread_setspecific, "GLIBC_2.2.5")
CALL_FIRST_VERSION(pthread_sigmask, "GLIBC_2.2.5")

#ifdef DLFO_STRUCT_HAS_EH_DBASE
// _dl_find_object has no old version. libgcc's unwinder uses it only to find unwind tables.
extern "C" int __wrap__dl_find_object(void* address, dl_find_object* result) {
  const std::uint64_t tables = cutriage::injector::OwnAddressSpace()
                                   .module_at(reinterpret_cast<std::uint64_t>(address))
                                   .unwind_index;
  *result = {.dlfo_eh_frame = reinterpret_cast<void*>(tables)};
  return tables != 0 ? 0 : -1;
}
#endif
// NOLINTEND(bugprone-reserved-identifier)
