// What cutriage, libstdc++ and libgcc take from Debian's glibc, and glibc 2.17 lacks.

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <span>

namespace {

struct Destructor {
  void (*destroy)(void*);
  void* object;
  Destructor* earlier;
};

void destroy_thread_locals(void* last) {
  for (std::unique_ptr<Destructor> each(static_cast<Destructor*>(last)); each;
       each.reset(each->earlier)) {
    each->destroy(each->object);
  }
}

std::chrono::nanoseconds duration_of(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

struct TableSearch {
  std::uintptr_t address = 0;
  std::uintptr_t tables = 0;
};

int search_module(dl_phdr_info* module, std::size_t /*size*/, void* data) {
  auto& search = *static_cast<TableSearch*>(data);
  bool has_address = false;
  std::uintptr_t tables = 0;
  for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    const std::uintptr_t start = module->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_GNU_EH_FRAME) tables = start;
    if (segment.p_type == PT_LOAD && search.address - start < segment.p_memsz) has_address = true;
  }
  if (has_address) search.tables = tables;
  return has_address ? 1 : 0;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(hidden)
extern "C" {

char __libc_single_threaded = 0;  // which is always safe to say

int memfd_create(const char* name, unsigned flags) noexcept {
  return static_cast<int>(syscall(SYS_memfd_create, name, flags));
}

// Linux 3.10 has no getrandom.
int getentropy(void* bytes, std::size_t size) {
  const int fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return -1;
  const bool is_filled = read(fd, bytes, size) == static_cast<ssize_t>(size);
  close(fd);
  return is_filled ? 0 : -1;
}

// This one cannot fail, and cutriage makes only names and orders from it.
std::uint32_t arc4random() noexcept {
  auto value =
      static_cast<std::uint32_t>(std::chrono::steady_clock::now().time_since_epoch().count());
  getentropy(&value, sizeof(value));
  return value;
}

// If the time of day is set meanwhile, the wait is longer or shorter by as much.
int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* deadline) {
  timespec now{};
  clock_gettime(clock, &now);
  const std::chrono::nanoseconds end = std::chrono::system_clock::now().time_since_epoch() +
                                       (duration_of(*deadline) - duration_of(now));
  const auto seconds = std::chrono::floor<std::chrono::seconds>(end);
  const timespec by_time_of_day{.tv_sec = seconds.count(), .tv_nsec = (end - seconds).count()};
  return pthread_cond_timedwait(condition, mutex, &by_time_of_day);
}

// The main thread's objects are left to the end of the process.
int __cxa_thread_atexit_impl(void (*destroy)(void*), void* object, void* /*module*/) {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    if (pthread_key_create(&made, destroy_thread_locals) != 0) std::abort();
    return made;
  }();
  auto* earlier = static_cast<Destructor*>(pthread_getspecific(key));
  return pthread_setspecific(
      key, new Destructor{.destroy = destroy, .object = object, .earlier = earlier});
}

// libgcc's unwinder reads only dlfo_eh_frame.
int _dl_find_object(void* address, dl_find_object* result) noexcept {
  TableSearch search{.address = reinterpret_cast<std::uintptr_t>(address)};
  dl_iterate_phdr(search_module, &search);
  *result = {.dlfo_eh_frame = reinterpret_cast<void*>(search.tables)};
  return search.tables != 0 ? 0 : -1;
}

void cutriage_lacks_float128() { std::abort(); }
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
