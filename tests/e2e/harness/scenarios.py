"""Scenarios of the programs in tests/programs that several test modules run, and their checks."""

from harness.product import analyze, cause, crashed_frames, functions

# crasher: each kind of crash, with its signal and its expected cause.
CRASHES = {
    "null_write": ("SIGSEGV", "crash.native"),
    "null_call": ("SIGSEGV", "crash.native"),
    "overflow": ("SIGSEGV", "crash.stack-overflow"),
    "bus": ("SIGBUS", "crash.native"),
    "illegal": ("SIGILL", "crash.illegal-instruction"),
    "divide": ("SIGFPE", "crash.native"),
    "abort": ("SIGABRT", "crash.native"),
    "exception": ("SIGABRT", "crash.native"),
    "in_malloc": ("SIGSEGV", "allocator.heap-corruption"),
    "double_free": ("SIGABRT", "allocator.heap-corruption"),
    "two_threads": ("SIGSEGV", "crash.native"),
    "after_refusal": ("SIGSEGV", "host-oom.alloc-failed"),
    "corrupt_environment": ("SIGSEGV", "crash.native"),
}
# crasher: the signal handlers that it can install for itself.
HANDLERS = ["raise", "raise_at_once", "kill", "return", "exit", "abort", "small_stack", "glog"]
# holders: the ways to hold a large block, which must be counted exactly.
EXACT = [
    "by_malloc",
    "by_calloc",
    "by_aligned_alloc",
    "by_memalign",
    "by_valloc",
    "by_posix_memalign",
    "by_realloc",
    "by_new",
    "by_mmap",
    "by_mremap",
    "by_what_munmap_leaves",
    "by_touching_a_part",
]
# heap_stress: what heap sampling must not disturb.
HARMLESS = [
    "fork_among_threads",
    "allocate_while_the_loader_waits",
    "map_in_signal_handlers",
    "keep_errno",
    "outgrow_the_table_of_blocks",
    "catch_bad_alloc",
]
# survivor: healthy behaviour that must be the same under the injector.
SCENARIOS = [
    "fault_on_purpose",
    "jump_out_of_handler",
    "handle_raised_abort",
    "print_signal_state",
    "reset_handler_in_vfork_child",
    "run_short_threads",
    "keep_errno",
    "wait_for_all_children",
]
# refusals: the allocation functions that it can make fail.
REFUSED = [
    "malloc",
    "calloc",
    "realloc",
    "reallocarray",
    "aligned_alloc",
    "memalign",
    "valloc",
    "pvalloc",
    "posix_memalign",
    "new",
    "mmap",
    "mremap",
]
# Calls through a library with no unwind tables. CALLERS is its stack, innermost first.
PROGRAM = "tests/programs/through_tableless"
CALLERS = ["library_middle", "library_entry", "program_inner", "program_outer"]


def assert_crash_is_reported(crash):
    """Checks the cause, the signal and the crashing function of a run of crasher in ./out."""
    name, expected = CRASHES[crash]
    report = analyze()
    assert cause(report) == expected
    assert any(f"got {name}" in quote["text"] for quote in report["diagnoses"][0]["evidence"])
    assert f"crash_{crash}" in functions(crashed_frames(report))
    return report


def assert_called_through_library(frames, function, machine):
    names = functions(frames)
    expected = [function, *CALLERS]
    # x86-64 has no link register, and its compilers give such a function no frame.
    if machine == "x86_64" and function != "write_in_callback" and names[1] != CALLERS[0]:
        assert function in ("write_in_leaf", "write_before_call", "spin_in_leaf")
        expected.remove(CALLERS[0])
    assert names[: len(expected)] == expected
    assert len(functions(frames[: len(expected)])) == len(expected)
