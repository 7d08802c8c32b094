// A rank that holds up the others by itself.
#pragma once

#include <cstdint>

#include "analyzer/verdict/hangs/wait_graph.h"

namespace cutriage::analyzer {

struct OddRank {
  enum How : std::uint8_t {
    another,     // under the operation's number, it entered a different collective
    order,       // it waits in another communicator, for ranks that wait for it in this one
    extra,       // only it entered the operation
    behind,      // it never entered the operation
    late,        // it went on only after the others had timed out
    unfinished,  // it never finished the operation, although the others did
    unstarted,   // its GPU never reached the operation
    left_at,     // the operation is asynchronous, and only other ranks got past it
    short_of,    // it waits as its peers do, but stopped queueing after the operation
    idle,        // it has queued nothing, while its peers wait in the operation
    silent,      // the others wait in the operation, and nothing is known of it
  };

  int rank = 0;
  How how = behind;
  const Operation* operation = nullptr;
  CollectiveLog::Entry own;  // for the first three: what it entered
};

}  // namespace cutriage::analyzer
