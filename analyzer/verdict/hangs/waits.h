// What a live thread is doing, from its classified stack.
#pragma once

#include <cstdint>
#include <string>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

struct Wait {
  enum Kind : std::uint8_t {
    unknown,
    ranks,
    gpu,
    loader,
    lock,
    child,
    sleep,
    input,
    output,
    uninterruptible,  // in the Linux kernel; rules know it as "kernel"
    stopped,
    gil
  };

  Kind kind = unknown;
  std::string text;  // "waiting in all_reduce"; empty if it is not known
  Stack outline;     // outermost first: the user's frames, and the call that they made
  bool has_users_code = false;

  // A rank that waits for its GPU may be waiting for a collective that runs there.
  [[nodiscard]] bool may_be_for_ranks() const { return kind == ranks || kind == gpu; }
};

Wait wait_of(const Stack& stack);

const char* name_of(Wait::Kind kind);

}  // namespace cutriage::analyzer
