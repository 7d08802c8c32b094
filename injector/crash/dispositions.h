// Keeps our handler installed for the five fatal signals, whatever the program installs. The
// program's own actions are stored here, and are what sigaction reports back to it. Under a
// supervisor we also take SIGTERM, but only while its action is the default. Signal-safe, except at
// start-up.
#pragma once

#include <csignal>

namespace cutriage::injector::crash {

void resolve_signal_functions();
void take_fatal_signals();
void unlock_dispositions();

// Call when the program installs an alternate stack: its handlers without SA_ONSTACK must stay off.
void keep_off_alternate_stacks();

// The program's action for a signal that is being delivered. Applies SA_RESETHAND.
struct sigaction action_for_delivery(int signal);

bool program_handles(int signal);

// Call before an exit. If SIGTERM would have ended the process without our handler, it does so now.
void give_way_to_stop();

void die_of(int signal);

// Removes our handler, and restores the signal's default action.
void restore_default(int signal);

}  // namespace cutriage::injector::crash
