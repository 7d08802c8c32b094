#include "supervisor/crash/answering_child.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"

namespace cutriage::supervisor {

AnsweringChild::AnsweringChild(const std::function<std::string(int)>& work) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) os::throw_errno("create a pipe");
  output_ = os::Descriptor(ends[0]);
  const os::Descriptor theirs(ends[1]);
  pid_ = os::fork_child({theirs.get()}, [&] { os::write_all(theirs.get(), work(theirs.get())); });
}

std::string AnsweringChild::answer(os::Clock::time_point deadline) const {
  std::string text = os::receive_text(output(), deadline - os::Clock::now());
  os::wait_or_kill(pid_, std::chrono::milliseconds(100));
  return text;
}

}  // namespace cutriage::supervisor
