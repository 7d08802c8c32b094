#include "platforms/doctor/trial.h"

#include <sys/resource.h>

#include "lib/os/child_process.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"

namespace cutriage::doctor {

std::optional<std::string> in_child(const std::function<std::string(int)>& body) {
  auto pipe = os::make_pipe();
  const int output = pipe.second.get();
  const pid_t child = os::fork_child({output}, [&] {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    try {
      os::write_all(output, body(output));
    } catch (const std::runtime_error& error) {
      os::write_all(output, error.what());
    }
  });
  pipe.second.reset();
  std::string text = os::receive_text(pipe.first.get(), longest_trial);
  if (!os::wait_or_kill(child, std::chrono::seconds(2))) return std::nullopt;
  return text;
}

}  // namespace cutriage::doctor
