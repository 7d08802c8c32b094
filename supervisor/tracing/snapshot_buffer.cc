#include "supervisor/tracing/snapshot_buffer.h"

#include <elf.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <algorithm>
#include <new>
#include <utility>

#include "lib/os/files.h"
#include "lib/os/regions.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"
#include "lib/stacks/python/frames.h"
#include "supervisor/tracing/remote_memory.h"
#include "supervisor/tracing/resident.h"

namespace cutriage::supervisor::tracing {
namespace {

constexpr std::uint64_t least_per_stack = 16 * os::kib;

constexpr std::size_t padded(std::size_t size) { return (size + 7) / 8 * 8; }

}  // namespace

struct SnapshotBuffer::Header {
  std::size_t used;
  std::uint32_t unread_python;
  bool is_cut;
};

struct SnapshotBuffer::Thread {
  pid_t tid;  // 0 where only the stack is wanted
  bool in_system_call;
  stacks::Registers registers;
  std::uint64_t stack_start;
  std::uint64_t stack_end;
};

// `size` bytes follow it.
struct SnapshotBuffer::Entry {
  enum Kind : std::uint8_t { memory, file, python_thread, python_frame };
  Kind kind;
  bool holds_gil;
  int tid;
  int line;
  unsigned evaluation;
  std::uint32_t function_size;  // a frame's file comes after its function
  std::uint32_t size;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t inode;
};

SnapshotBuffer::SnapshotBuffer(std::size_t capacity) {
  constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* mapping = mmap(nullptr, capacity, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (mapping == MAP_FAILED) os::throw_errno("get memory for a snapshot");
  mapping_ = {static_cast<std::byte*>(mapping), capacity};
  header_ = new (mapping) Header{};
}

SnapshotBuffer::~SnapshotBuffer() { munmap(mapping_.data(), mapping_.size()); }

void SnapshotBuffer::confine_to(std::size_t size) {
  size = std::min(size, mapping_.size());
  if (std::exchange(confined_size_, size) < size) keep_resident(usable());
}

std::span<std::byte> SnapshotBuffer::usable() const {
  return confined_size_ == 0 ? mapping_ : mapping_.first(confined_size_);
}

void SnapshotBuffer::fill(ProgramImage& image, pid_t live, std::span<const pid_t> stopped,
                          std::span<const std::uint64_t> more_stack_pointers) {
  header_->is_cut = false;
  copy_registers(stopped, more_stack_pointers);
  const os::Region vdso = copy_layout(image.maps());
  copy_stacks(live);
  // What follows may wait for a page that is not in memory.
  const RemoteMemory memory(live);
  copy_python(image, memory);
  for (Thread& thread : threads_) {
    thread.in_system_call = stacks::architecture.is_in_system_call(thread.registers.pc, memory);
  }
  copy_memory(live, vdso.start, vdso.end - vdso.start);
}

// The space for the next entry's bytes.
std::span<std::byte> SnapshotBuffer::room() const {
  return usable().subspan(std::min(header_->used + sizeof(Entry), usable().size()));
}

SnapshotBuffer::Entry* SnapshotBuffer::add(const Entry& entry, std::string_view text,
                                           std::string_view more_text) {
  const std::size_t size = entry.size + text.size() + more_text.size();
  if (padded(size) >= room().size()) {
    header_->is_cut = true;
    return nullptr;
  }
  char* place = reinterpret_cast<char*>(room().data());
  std::ranges::copy(more_text, std::ranges::copy(text, place).out);
  auto* added = new (&mapping_[header_->used]) Entry(entry);
  added->size = size;
  header_->used += sizeof(Entry) + padded(size);
  return added;
}

void SnapshotBuffer::copy_registers(std::span<const pid_t> stopped,
                                    std::span<const std::uint64_t> more) {
  const std::span all(reinterpret_cast<Thread*>(header_ + 1), usable().size() / 2 / sizeof(Thread));
  std::size_t count = 0;
  const auto add_thread = [&](pid_t tid, const stacks::Registers& registers) {
    header_->is_cut = count == all.size();
    if (!header_->is_cut) all[count++] = {.tid = tid, .registers = registers};
  };
  for (const std::uint64_t sp : more) add_thread(0, {.sp = sp});
  for (const pid_t tid : stopped) {
    elf_gregset_t registers{};
    iovec buffer{&registers, sizeof(registers)};
    if (ptrace(PTRACE_GETREGSET, tid, std::uintptr_t{NT_PRSTATUS}, &buffer) == 0) {
      add_thread(tid, stacks::registers_of(registers));
    }
  }
  threads_ = all.first(count);
  std::ranges::sort(threads_, {}, [](const Thread& thread) { return thread.registers.sp; });
  header_->used = sizeof(Header) + threads_.size_bytes();
}

// Finds each thread's stack and the files that hold code. Returns the vDSO's region.
os::Region SnapshotBuffer::copy_layout(int maps) {
  os::Region vdso;
  os::Region file;  // the neighbouring regions of one file, as one
  Entry* entry = nullptr;
  auto thread = threads_.begin();
  os::Regions regions(maps);
  while (const std::optional<os::Region> region = regions.next()) {
    // After an overflow the stack pointer is below its stack.
    for (; region->is_readable && thread != threads_.end() && thread->registers.sp < region->end;
         ++thread) {
      thread->stack_start = std::clamp(thread->registers.sp - stacks::architecture.red_zone,
                                       region->start, region->end);
      thread->stack_end = region->end;
    }
    const bool is_vdso = region->path == "[vdso]";
    if (is_vdso) vdso = *region;
    if (region->inode == 0 && !is_vdso) continue;
    if (region->inode != file.inode || (region->offset == 0 && region->start != file.end)) {
      file = *region;
      entry = nullptr;
    }
    file.end = region->end;
    if (entry == nullptr && region->is_executable && file.offset == 0) {
      entry = add({.kind = Entry::file, .start = file.start, .inode = file.inode}, region->path);
    }
    if (entry != nullptr) entry->end = file.end;
  }
  return vdso;
}

void SnapshotBuffer::copy_memory(pid_t tid, std::uint64_t start, std::uint64_t size) {
  if (size + sizeof(Entry) > room().size()) return;
  const auto copied = static_cast<std::uint32_t>(read_remote(tid, start, room().first(size)));
  if (copied != 0) add({.kind = Entry::memory, .size = copied, .start = start});
}

// A deep stack gets what shallow stacks leave. A third of the room is kept for Python's frames.
void SnapshotBuffer::copy_stacks(pid_t tid) {
  const std::size_t limit = header_->used + (room().size() / 3 * 2);
  for (std::size_t i = 0; i < threads_.size() && header_->used < limit; ++i) {
    const std::uint64_t left = limit - header_->used;
    const std::uint64_t count = threads_.size() - i;
    const std::uint64_t share = left - (std::min(least_per_stack, left / count) * (count - 1));
    const Thread& thread = threads_[i];
    copy_memory(tid, thread.stack_start,
                std::min({thread.stack_end - thread.stack_start, share, most_per_stack}));
  }
}

void SnapshotBuffer::copy_python(ProgramImage& image, const stacks::Memory& memory) {
  namespace python = stacks::python;
  const python::Interpreter& interpreter = image.interpreter(memory);
  header_->unread_python = interpreter.is_readable ? 0 : interpreter.version;
  if (!interpreter.is_readable) return;
  python::Threads threads(memory, interpreter);
  while (const std::optional<python::Thread> thread = threads.next()) {
    const int tid = python::linux_tid(memory, interpreter, *thread);
    if (tid <= 0) continue;
    if (add({.kind = Entry::python_thread, .holds_gil = thread->holds_gil, .tid = tid}) ==
        nullptr) {
      return;
    }
    python::Frames frames(memory, interpreter, *thread);
    while (const std::optional<python::Frame> frame = frames.next()) {
      const Entry entry{.kind = Entry::python_frame,
                        .line = frame->line,
                        .evaluation = frame->evaluation,
                        .function_size = static_cast<std::uint32_t>(frame->function.size())};
      if (add(entry, frame->function, frame->file) == nullptr) return;
    }
  }
}

Snapshot SnapshotBuffer::unpack(pid_t pid) const {
  const std::span<const std::byte> bytes = mapping_.first(header_->used);
  Snapshot snapshot{.unread_python = header_->unread_python};
  if (header_->is_cut) snapshot.problem = "the snapshot's buffer was full";
  for (const Thread& thread : threads_) {
    if (thread.tid == 0) continue;
    os::TaskStatus status = os::status_of(pid, thread.tid);
    snapshot.threads.push_back({.tid = status.inner_tid,
                                .name = std::move(status.name),
                                .registers = thread.registers,
                                .is_running = !thread.in_system_call,
                                .page_faults = os::page_faults_of(pid, thread.tid)});
  }
  std::ranges::sort(snapshot.threads, {}, &ThreadSnapshot::tid);
  for (std::size_t at = sizeof(Header) + threads_.size_bytes(); at < bytes.size();) {
    const auto& entry = *reinterpret_cast<const Entry*>(&bytes[at]);
    std::string text(reinterpret_cast<const char*>(&entry + 1), entry.size);
    at += sizeof(Entry) + padded(entry.size);
    switch (entry.kind) {
      case Entry::memory:
        snapshot.memory.add(entry.start, std::move(text));
        break;
      case Entry::file:
        snapshot.files.push_back({std::move(text), entry.start, entry.end, entry.inode});
        break;
      case Entry::python_thread:
        snapshot.python.push_back({entry.tid});
        if (entry.holds_gil) snapshot.gil_holder = entry.tid;
        break;
      case Entry::python_frame:
        snapshot.python.back().frames.push_back({text.substr(0, entry.function_size),
                                                 text.substr(entry.function_size), entry.line,
                                                 entry.evaluation});
        break;
    }
  }
  for (ThreadSnapshot& thread : snapshot.threads)
    thread.is_running |= thread.tid == snapshot.gil_holder;
  return snapshot;
}

}  // namespace cutriage::supervisor::tracing
