// Two threads that sleep for a minute. The parent and its other children may trace them.

#include <sys/prctl.h>
#include <unistd.h>

#include <thread>

int main() {
  prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);
  std::thread([] { sleep(60); }).join();
}
