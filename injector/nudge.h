// Wakes the supervisor, if there is one. Changes errno. Signal-safe.
#pragma once

#include <cstdint>
#include <string_view>

namespace cutriage::injector {

// Sends an empty datagram to the socket with `suffix`, and waits up to `patience` for it to be
// read.
void nudge_supervisor(std::string_view suffix, std::uint64_t patience = 0);

}  // namespace cutriage::injector
