// Unix sockets between cutriage's processes, named in the abstract namespace.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "lib/os/clock.h"
#include "lib/os/files.h"

namespace cutriage::os {

// Connected, close-on-exec, and with message boundaries.
std::pair<Descriptor, Descriptor> socket_pair();

// Gives the socket a name that has no file. False, with errno set, if it cannot.
bool bind_abstract(int socket, std::string_view name);

// A datagram socket with such a name, which does not block; none if it cannot be had.
Descriptor listen_for_nudges(std::string_view name);

// A stream socket with such a name, which does not block. Throws.
Descriptor listen_on(std::string_view name);

// Anybody on the machine can connect to such a name, so the peer must be checked.
struct Connection {
  Descriptor socket;  // none if there is no connection
  pid_t pid = 0;
  uid_t user = 0;

  // Until late 2025, gVisor gave the pid of whoever asked. The peer's own word must do there.
  [[nodiscard]] bool is_anonymous() const;
};
Connection accept_from(const Descriptor& listener);
Connection connect_to(std::string_view name);

// False if less came within three seconds.
bool receive_all(int socket, void* buffer, std::size_t size);
// Up to the end of the stream, or as much as came within `limit`.
std::string receive_text(int socket, Clock::duration limit);

bool is_readable_within(int fd, Clock::duration limit);

}  // namespace cutriage::os
