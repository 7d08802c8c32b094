#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "habits.h"

namespace {

int* volatile nowhere = nullptr;

// Each thread starts children while the others are in the middle of being recorded.
void start_children_in_threads(pid_t (*start_child)()) {
  use_gpu();
  on_threads(4, [&](int /*thread*/) {
    for (int round = 0; round < 10; ++round) {
      allocate_much();
      REQUIRE(status_of(start_child()) == W_EXITCODE(7, 0));
    }
  });
}

void fork_in_threads() {
  start_children_in_threads([] {
    const pid_t child = fork();
    if (child != 0) return child;
    std::thread([] { std::free(std::malloc(std::size_t{2} << 20U)); }).join();
    std::signal(SIGSEGV, SIG_DFL);
    _exit(7);
  });
}

// This runs no fork handlers, so the injector is not told.
void raw_fork_in_threads() {
  start_children_in_threads([] {
    const auto child = static_cast<pid_t>(syscall(SYS_clone, SIGCHLD, 0L, 0L, 0L, 0L));
    if (child != 0) return child;
    std::signal(SIGSEGV, SIG_DFL);
    _exit(7);
  });
}

void vfork_in_threads() {
  start_children_in_threads([] {
    const pid_t child = vfork();
    if (child != 0) return child;
    execl("/no/such/program", "none", nullptr);
    execl("/bin/sh", "sh", "-c", "exit 7", nullptr);
    _exit(1);
  });
}

void spawn_in_threads() {
  start_children_in_threads([] {
    const std::array<const char*, 4> command{"sh", "-c", "exit 7"};
    auto* const* arguments = const_cast<char* const*>(command.data());
    pid_t child = 0;
    REQUIRE(posix_spawn(&child, "/no/such/program", nullptr, nullptr, arguments, environ) ==
            ENOENT);
    REQUIRE(posix_spawnp(&child, "sh", nullptr, nullptr, arguments, environ) == 0);
    return child;
  });
  // NOLINTNEXTLINE(bugprone-command-processor)
  REQUIRE(std::system("echo from a shell; exit 3") == W_EXITCODE(3, 0));
}

void print_what_exec_keeps() {
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGTERM, SIGPIPE}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, nullptr, &blocked);
    std::printf("%d: ignored %d, blocked %d\n", signal,
                static_cast<int>(action.sa_handler == SIG_IGN), sigismember(&blocked, signal));
  }
  std::printf("first free descriptor: %d\n", open("/", O_RDONLY));
}

void exec_from_a_thread() {
  use_gpu();
  std::signal(SIGBUS, SIG_IGN);
  std::signal(SIGABRT, [](int /*signal*/) {});
  std::thread([] {
    for (;;) allocate_much();
  }).detach();
  std::thread([] { execl(words[0], words[0], "print_what_exec_keeps", nullptr); }).join();
}

// The daemon writes once the job has ended, and its run folder may be gone.
void become_a_daemon() {
  use_gpu();
  std::array<int, 2> alive{};
  REQUIRE(pipe(alive.data()) == 0);
  if (fork() != 0) return;
  setsid();
  if (fork() != 0) _exit(0);
  close(alive[1]);
  char nothing = 0;
  REQUIRE(read(alive[0], &nothing, 1) == 0 && chdir("/") == 0);
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  allocate_much();
  std::puts("the daemon still has the pipe");
  _exit(0);
}

void close_all_descriptors() {
  use_gpu();
  constexpr int kept = 500;
  dup2(STDOUT_FILENO, kept);
  for (int fd = 0; fd < kept; ++fd) close(fd);
  // A descriptor that a watcher had kept would now be one of these files.
  for (int fd = 0; fd < 20; ++fd) REQUIRE(open("own", O_RDWR | O_CREAT, 0600) == fd);
  const pid_t child = fork();
  allocate_much();
  if (child == 0) _exit(0);
  use_gpu();
  REQUIRE(status_of(child) == 0);
  struct stat file{};
  REQUIRE(stat("own", &file) == 0 && file.st_size == 0 && open("/", O_RDONLY) == 20);
  dup2(kept, STDOUT_FILENO);
}

// The next file that is opened gets the number of stdout.
void write_to_closed_stdout() {
  const int kept = dup(STDOUT_FILENO);
  close(STDOUT_FILENO);
  std::atomic<int> tries = 0;
  std::atomic<int> written = 0;
  {
    const std::jthread writer([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++tries) written += write(STDOUT_FILENO, "x", 1) > 0 ? 1 : 0;
    });
    while (tries == 0) std::this_thread::yield();
    allocate_much();
  }
  dup2(kept, STDOUT_FILENO);
  std::printf("%d writes got through\n", written.load());
}

void run_out_of_descriptors() {
  const rlimit few{16, 16};
  setrlimit(RLIMIT_NOFILE, &few);
  while (open("/", O_RDONLY) >= 0) {
  }
  allocate_much();
  close(15);
  REQUIRE(open("/", O_RDONLY) == 15);
}

// The one child never ends, so the wait returns only if a watcher adds a child of its own.
void crash_while_waiting_for_children() {
  std::array<int, 2> alive{};
  REQUIRE(pipe(alive.data()) == 0);
  if (fork() == 0) {
    close(alive[1]);
    char nothing = 0;
    _exit(static_cast<int>(read(alive[0], &nothing, 1)));
  }
  std::signal(SIGCHLD, [](int /*signal*/) { _exit(97); });
  std::thread([] {
    status_of(-1);
    _exit(96);
  }).detach();
  *nowhere = 1;
}

void terminate_a_stopped_child() {
  use_gpu();
  const pid_t child = fork();
  if (child == 0) {
    std::raise(SIGSTOP);
    for (;;) pause();
  }
  waitpid(child, nullptr, WUNTRACED);
  kill(child, SIGTERM);
  kill(child, SIGCONT);
  std::printf("status %d\n", status_of(child));
}

// The kernel ends such a wait for a signal that kills, but not for one that has a handler.
void terminate_a_child_in_vfork() {
  use_gpu();
  std::array<int, 2> ready{};
  std::array<int, 2> over{};
  REQUIRE(pipe(ready.data()) == 0 && pipe(over.data()) == 0);
  char byte = 0;
  const pid_t child = fork();
  if (child == 0) {
    pollfd told{over[0], POLLIN};
    if (vfork() == 0 && write(ready[1], &byte, 1) == 1 && poll(&told, 1, 20'000) == 0)
      std::puts("its parent outlived the signal");
    _exit(1);
  }
  REQUIRE(read(ready[0], &byte, 1) == 1);
  kill(child, SIGTERM);
  std::printf("status %d\n", status_of(child));
  REQUIRE(write(over[1], &byte, 1) == 1);
}

// Each line of input is answered after some work. "crash" and "exit" end it.
void obey() {
  std::array<char, 16> line{};
  while (std::fgets(line.data(), line.size(), stdin) != nullptr) {
    if (line[0] == 'c') *nowhere = 1;
    if (line[0] == 'e') std::exit(3);
    use_gpu();
    const pid_t child = fork();
    allocate_much();
    if (child == 0) _exit(0);
    std::printf("worked: %d\n", status_of(child));
  }
}

}  // namespace

#define ROW(name) {#name, name}

Scenarios process_habits() {
  return {ROW(fork_in_threads),
          ROW(raw_fork_in_threads),
          ROW(vfork_in_threads),
          ROW(spawn_in_threads),
          ROW(exec_from_a_thread),
          ROW(print_what_exec_keeps),
          ROW(become_a_daemon),
          ROW(close_all_descriptors),
          ROW(write_to_closed_stdout),
          ROW(run_out_of_descriptors),
          ROW(crash_while_waiting_for_children),
          ROW(terminate_a_stopped_child),
          ROW(terminate_a_child_in_vfork),
          ROW(obey)};
}
