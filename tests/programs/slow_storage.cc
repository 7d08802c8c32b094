// slow_storage fsync|write|close|read MILLISECONDS makes that call on a file, and the kernel holds
// it for so long, as slow storage would. Exits with 77 if the kernel cannot.

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <map>
#include <string>
#include <thread>

int main(int /*count*/, char** arguments) {
  // Of Linux 5.0, which older headers lack.
  constexpr unsigned ask_listener = 0x7fc00000;
  constexpr unsigned new_listener = 1U << 3U;
  const std::map<std::string, unsigned> calls{
      {"fsync", SYS_fsync}, {"write", SYS_write}, {"close", SYS_close}, {"read", SYS_read}};
  const unsigned call = calls.at(arguments[1]);
  const auto file = static_cast<unsigned>(open("checkpoint", O_RDWR | O_CREAT, 0600));
  std::array<sock_filter, 6> filter{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, file, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, ask_listener),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{filter.size(), filter.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  const long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, new_listener, &program);
  if (listener < 0) return 77;
  const std::jthread storage([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(arguments[2])));
    syscall(SYS_close, listener);
  });
  char byte = 0;
  syscall(call, file, &byte, 1);
}
