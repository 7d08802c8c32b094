// The supervisor has one thread of its own. Whatever may block, crash or take long runs in a forked
// child.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "recording/files.h"

namespace cutriage::supervisor {

using recording::Descriptor;
using Clock = std::chrono::steady_clock;

// Runs `body` in a child that keeps only the given descriptors. The child exits with 0, or with 1
// if `body` throws.
pid_t fork_child(const std::vector<int>& descriptors, const std::function<void()>& body);

// Those of 0, 1 and 2 that are not kept become /dev/null, so that nothing else takes their place.
void close_descriptors_except(const std::vector<int>& kept);

// The child's wait status. None if it is still running after `limit`.
std::optional<int> wait_for(pid_t child, Clock::duration limit);
// None if it had to be killed.
std::optional<int> wait_or_kill(pid_t child, Clock::duration limit);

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

// Ends this process, which blocks all signals, if it is still there after so long.
void end_me_after(std::chrono::seconds limit);

// Since the Unix epoch.
std::uint64_t wall_clock_ns();

bool is_readable_within(int fd, Clock::duration limit);

// Prints "cutriage: <message>" on stderr.
void say(std::string_view message);

}  // namespace cutriage::supervisor
