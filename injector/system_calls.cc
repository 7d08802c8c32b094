#include "injector/system_calls.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "injector/hook.h"

namespace cutriage::injector {
namespace {

// Nsight Systems redirects our import of syscall to its tracer, to see waits on futexes.
CUTRIAGE_NEXT(syscall);

}  // namespace

void resolve_system_calls() { next_syscall.resolve(); }

SignalBlock::SignalBlock() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous_);
}

SignalBlock::~SignalBlock() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

File::File(const char* path, int flags)
    : File(syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, 0600)) {}

File::~File() {
  const ErrnoKeeper errno_keeper;
  if (fd_ >= 0) syscall(SYS_close, fd_);
}

std::string_view File::read(std::span<char> buffer) const {
  const long size = syscall(SYS_read, fd_, buffer.data(), buffer.size());
  return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

bool write_all(int fd, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const long size = syscall(SYS_write, fd, bytes.data(), bytes.size());
    if (size < 0 && errno != EINTR) return false;
    if (size > 0) bytes = bytes.subspan(size);
  }
  return true;
}

void write_to_stderr(std::string_view text) {
  const SignalBlock block;
  if (write_all(STDERR_FILENO, std::as_bytes(std::span(text)))) return;
  if (errno != EPIPE && errno != EFBIG) return;
  // The write raised a signal that would end the job as soon as it is unblocked.
  const std::uint64_t raised = std::uint64_t{1} << ((errno == EPIPE ? SIGPIPE : SIGXFSZ) - 1U);
  const timespec no_wait{};
  syscall(SYS_rt_sigtimedwait, &raised, nullptr, &no_wait, sizeof(raised));
}

std::string_view read_link(const char* path, std::span<char> buffer) {
  const long size = syscall(SYS_readlinkat, AT_FDCWD, path, buffer.data(), buffer.size());
  return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

void* map_memory(void* address, std::size_t size, int flags, int fd) {
  const long mapping = syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE, flags, fd, 0L);
  return mapping == -1 ? nullptr : reinterpret_cast<void*>(mapping);
}

pid_t thread_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

std::uint64_t now(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return (time.tv_sec * second) + time.tv_nsec;
}

void sleep_for(std::uint64_t duration) {
  const timespec time{static_cast<time_t>(duration / second), static_cast<long>(duration % second)};
  syscall(SYS_nanosleep, &time, nullptr);
}

bool is_readable(std::uint64_t address) {
  // This reads one word, and neither waits nor wakes anyone.
  const std::uint64_t word = address & ~std::uint64_t{3};
  return next_syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, word, 0) >= 0 ||
         errno == EAGAIN;
}

bool copy_own_memory(std::uint64_t address, std::span<std::byte> bytes) {
  const iovec to{bytes.data(), bytes.size()};
  const iovec from{reinterpret_cast<void*>(address), bytes.size()};
  const long size = syscall(SYS_process_vm_readv, thread_id(), &to, 1L, &from, 1L, 0L);
  if (size >= 0 || errno == EFAULT) return size == std::ssize(bytes);
  // A sandbox or an emulator has refused the call. A pipe copies too, but needs descriptors.
  std::array<int, 2> ends{};
  if (syscall(SYS_pipe2, ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return false;
  const File outlet(ends[0]);
  const File inlet(ends[1]);
  return syscall(SYS_write, inlet.fd(), address, bytes.size()) == std::ssize(bytes) &&
         syscall(SYS_read, outlet.fd(), bytes.data(), bytes.size()) == std::ssize(bytes);
}

}  // namespace cutriage::injector
