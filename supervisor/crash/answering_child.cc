#include "supervisor/crash/answering_child.h"

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"

namespace cutriage::supervisor {

AnsweringChild::AnsweringChild(const std::function<std::string(int)>& work) {
  auto ends = os::make_pipe();
  output_ = std::move(ends.first);
  const int theirs = ends.second.get();
  pid_ = os::fork_child({theirs}, [&] { os::write_all(theirs, work(theirs)); });
}

std::string AnsweringChild::answer(os::Clock::time_point deadline) const {
  std::string text = os::receive_text(output(), deadline - os::Clock::now());
  os::wait_or_kill(pid_, std::chrono::milliseconds(100));
  return text;
}

}  // namespace cutriage::supervisor
