#pragma once

#include <cstdint>
#include <string_view>

namespace cutriage::injector {

// Sends an empty datagram to the supervisor's socket with that suffix, if there is one, and waits
// up to `patience` for it to be read. Changes errno. Signal-safe.
void nudge_supervisor(std::string_view suffix, std::uint64_t patience = 0);

}  // namespace cutriage::injector
