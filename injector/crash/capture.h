// Records a crash and has it reported. The first crashing thread does the reporting; the others
// record their own faults and wait a bounded time for it. Signal-safe.
#pragma once

#include "injector/crash/fault.h"

namespace cutriage::injector::crash {

// `fault` is the signal that ends the process, or null if a handler of the program's is exiting.
// On return the caller lets the process end.
void capture_crash(const Fault* fault);

// Makes a thread that is about to exit the process wait if another thread has crashed. Without us
// the crash would have ended the process by now, so it must still be what ends it.
void give_way_to_crash();

void forget_crash();

}  // namespace cutriage::injector::crash
