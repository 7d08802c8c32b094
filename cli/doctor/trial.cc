#include "cli/doctor/trial.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>

#include "lib/os/child_process.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"

namespace cutriage::cli {

std::optional<std::string> in_child(const std::function<std::string(int)>& body) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) os::throw_errno("create a pipe");
  const os::Descriptor ours(ends[0]);
  os::Descriptor theirs(ends[1]);
  const pid_t child = os::fork_child({ends[1]}, [&] {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    try {
      os::write_all(ends[1], body(ends[1]));
    } catch (const std::runtime_error& error) {
      os::write_all(ends[1], error.what());
    }
  });
  theirs.reset();
  std::string text = os::receive_text(ours.get(), longest_trial);
  if (!os::wait_or_kill(child, std::chrono::seconds(2))) return std::nullopt;
  return text;
}

}  // namespace cutriage::cli
