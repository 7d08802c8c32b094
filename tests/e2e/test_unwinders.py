"""For each of the injector's three unwinders, a crash whose stack only that unwinder recovers."""

import platform
import signal

import pytest

from harness.product import PROGRAMS, analyze, crashed_frames, functions, preloaded, supervised

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="the program generates x86-64 code"
)

PROGRAM = PROGRAMS / "generated_code"
WHOLE_STACK = ["crash_in_callback", "call_generated_code", "main"]
BUILT_WITHOUT_LIBUNWIND = 77


def functions_at_crash(scenario):
    done = preloaded(PROGRAM, scenario)
    if done.returncode == BUILT_WITHOUT_LIBUNWIND:
        pytest.skip("built without libunwind's headers")
    assert done.returncode == -signal.SIGSEGV
    return functions(crashed_frames(analyze()))


def test_our_walker_gets_past_a_large_frame_that_has_no_tables():
    assert functions_at_crash("large_frame")[:3] == WHOLE_STACK


def test_libunwind_gets_past_generated_code_that_is_registered_with_it():
    assert functions_at_crash("libunwind_tables")[:3] == WHOLE_STACK


def test_boost_stacktrace_gets_past_generated_code_that_is_registered_with_libgcc():
    assert functions_at_crash("libgcc_tables")[:3] == WHOLE_STACK


def test_no_unwinder_gets_past_the_same_code_if_it_is_not_registered():
    assert functions_at_crash("unregistered") == ["crash_in_callback"]


def test_registered_tables_that_cannot_be_read_end_the_walk_and_the_crash_is_still_reported():
    assert functions_at_crash("unreadable_libgcc_tables") == ["crash_in_callback"]


def test_the_supervisors_shorter_snapshot_does_not_replace_the_recovered_stack():
    supervised(PROGRAM, "libgcc_tables")
    assert functions(crashed_frames(analyze()))[:3] == WHOLE_STACK
