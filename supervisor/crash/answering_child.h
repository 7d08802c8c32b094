// Does work that may block or die in a child process, which answers with a text.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "lib/os/clock.h"
#include "lib/os/files.h"

namespace cutriage::supervisor {

class AnsweringChild {
 public:
  // `work` gets the descriptor that its result will be written to. Throws std::system_error.
  explicit AnsweringChild(const std::function<std::string(int)>& work);

  [[nodiscard]] int output() const { return output_.get(); }

  // As much as has come by the deadline. The child is gone afterwards.
  [[nodiscard]] std::string answer(os::Clock::time_point deadline) const;

 private:
  os::Descriptor output_;
  pid_t pid_ = 0;
};

}  // namespace cutriage::supervisor
