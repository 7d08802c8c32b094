// The kernel sends the five fatal signals to our handler, whatever the program installs. What the
// program believes to be installed is kept here, and is what it gets back when it asks.
// Under a supervisor, SIGTERM comes to us too, but only while its action is the default.
// Signal-safe, except at start-up.
#pragma once

#include <csignal>

namespace cutriage::injector::crash {

void resolve_signal_functions();
void take_fatal_signals();
void unlock_dispositions();

// The program has installed an alternate stack, where its other handlers must not end up.
void keep_off_alternate_stacks();

// The program's action for a signal that is being delivered. Applies SA_RESETHAND.
struct sigaction action_for_delivery(int signal);

bool program_handles(int signal);

// Before an exit. If SIGTERM would already have ended the process but for us, it does so now.
void give_way_to_stop();

void die_of(int signal);

// Gives the signal back to the kernel, with its default action.
void restore_default(int signal);

}  // namespace cutriage::injector::crash
