#include "injector/nudge.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>

#include "injector/settings.h"
#include "injector/system_calls.h"

namespace cutriage::injector {

void nudge_supervisor(std::string_view suffix, std::uint64_t patience) {
  if (settings.socket.empty()) return;
  FixedText<sizeof(sockaddr_un::sun_path) - 1> name;
  name << settings.socket.view() << suffix;
  sockaddr_un address{.sun_family = AF_UNIX};
  std::ranges::copy(name.view(), &address.sun_path[1]);
  const File sender(syscall(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  syscall(SYS_sendto, sender.fd(), "", 0, MSG_NOSIGNAL, &address,
          offsetof(sockaddr_un, sun_path) + 1 + name.view().size());
  wait_until(patience, [&] {
    int unread = 0;
    syscall(SYS_ioctl, sender.fd(), SIOCOUTQ, &unread);
    return unread == 0;
  });
}

}  // namespace cutriage::injector
