#include "supervisor/hang/python_loop.h"

#include <gmock/gmock.h>

namespace cutriage::supervisor::hang {
namespace {

TEST(PythonLoop, WorkAndWaitsForTheOutsideHaveAnEnd) {
  for (const char* source : {
           "for part in parts:\n  get(part)\n  sleep(1)\n",
           "x = 0\nx = 1\nwhile done < total: sleep(1)\n",
           "while not is_ready():\n\n  sleep(1)\n",
           "while True:\n  try:\n    sleep(1)\n# a comment\n  finally: pass\n  if not x: break\n",
           "while running:\n  x = get()\n  sleep(1)\n  if x:\n    return x\n",
           "while True:\n  x = get()\n  sleep(1)\n  if x:\n    done.release()\n",
           "x = 0\nx = 1\nwhile True: sleep(1); get() and os._exit(0)\n",
       })
    EXPECT_EQ(loop_has_end(source, 3), true) << source;
}

TEST(PythonLoop, ALoopThatMustBeToldToStopHasNone) {
  for (const char* source : {
           "while True:\n  log()\n  sleep(1)\nreturn\n",
           "while not self._done.wait(5):\n  for gpu in gpus: log(gpu)\n  sleep(1)\n",
           "while self.running:\n  log()\n  sleep(1)\n",
           "for beat in itertools.count():\n  log()\n  sleep(1)\n",
           "while 1:\n  log()\n  sleep(1)\n  if event.is_set():\n    break\n",
           "while child.poll() is None:\n  log()\n  sleep(1)\n",
           "for epoch in range(3):\n  while True:\n    sleep(1)\n",
       })
    EXPECT_EQ(loop_has_end(source, 3), false) << source;
  EXPECT_EQ(loop_has_end("for rank in ranks:\n  def monitor():\n    sleep(1)\n", 3), std::nullopt);
  EXPECT_EQ(loop_has_end("too short", 3), std::nullopt);
}

}  // namespace
}  // namespace cutriage::supervisor::hang
