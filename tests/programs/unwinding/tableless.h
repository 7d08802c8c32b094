#pragma once

extern "C" {

using Action = void (*)(volatile int*);

// Calls `action` two frames down.
void library_entry(Action action, volatile int* target);

// Each writes to `target`, with its frame in another state.
void write_in_leaf(volatile int* target);
void write_in_leaf_with_frame(volatile int* target);
void write_before_call(volatile int* target);
void write_after_call(volatile int* target);
void write_in_loop(volatile int* target);

void spin_in_leaf(volatile int* flag);
void ask_too_much(volatile int* target);
}
