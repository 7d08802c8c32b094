#include "supervisor/answering_child.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace cutriage::supervisor {

AnsweringChild::AnsweringChild(const std::function<std::string(int)>& work) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) recording::throw_errno("create a pipe");
  output_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  pid_ =
      fork_child({theirs.get()}, [&] { recording::write_all(theirs.get(), work(theirs.get())); });
}

std::string AnsweringChild::answer(Clock::time_point deadline) const {
  std::string text = receive_text(output(), deadline - Clock::now());
  wait_or_kill(pid_, std::chrono::milliseconds(100));
  return text;
}

}  // namespace cutriage::supervisor
