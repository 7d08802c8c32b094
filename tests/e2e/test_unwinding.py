"""Stacks through a library with no unwind tables: in place, and from a snapshot."""

import platform
from pathlib import Path

import pytest

from harness import guests
from harness.machines import MACHINES, Machine
from harness.product import BUILD, analyze, crashed_frames, execute, functions, supervised, threads
from harness.scenarios import CALLERS, PROGRAM, assert_called_through_library

WRITES = [
    "write_in_leaf",
    "write_in_leaf_with_frame",
    "write_before_call",
    "write_after_call",
    "write_in_loop",
    "write_in_callback",
]


@pytest.fixture(params=MACHINES)
def machine(request):
    return Machine(request.param)


def test_the_library_has_no_tables(machine):
    library = machine.build / "tests/programs/libtableless.so"
    (line,) = [line for line in execute("nm", library).stdout.splitlines() if "T library_m" in line]
    frames = execute("readelf", "--debug-dump=frames", library).stdout
    assert f"pc={line.split()[0]}" not in frames


@pytest.mark.parametrize("function", WRITES)
def test_a_crash_has_each_caller_once(machine, function):
    machine.preloaded(PROGRAM, function)
    frames = crashed_frames(analyze())
    assert_called_through_library(frames, function, machine.name)
    assert "main" in functions(frames)


def test_a_null_call_from_the_library_has_its_callers(machine):
    machine.preloaded(PROGRAM, "null")
    assert functions(crashed_frames(analyze()))[:5] == [*CALLERS, "main"]


@pytest.mark.parametrize("callback", [[], ["ask_in_callback"]], ids=["direct", "callback"])
def test_a_live_call_has_each_caller_once(machine, callback):
    assert machine.preloaded(PROGRAM, *(callback or ["ask_too_much"])).returncode == 1
    expected = ["ask_too_much", *callback, *CALLERS, "main"]
    assert functions(analyze()["diagnoses"][0]["stack"])[: len(expected)] == expected


def test_a_live_call_in_a_signal_handler_has_the_interrupted_code(machine):
    machine.preloaded(PROGRAM, "ask_in_handler")
    names = functions(analyze()["diagnoses"][0]["stack"])
    assert names[:2] == ["ask_too_much", "ask_in_handler"]
    assert names[names.index(CALLERS[0]) :][:5] == [*CALLERS, "main"]


def test_a_live_call_gets_past_a_realigned_stack(machine):
    machine.preloaded("tests/programs/odd_stacks", "realigned")
    names = functions(analyze()["diagnoses"][0]["stack"])
    assert (names[:2], "main" in names) == (["ask", "realigned"], True)


def test_a_broken_chain_ends_the_walk_and_not_the_job(machine):
    assert machine.preloaded("tests/programs/odd_stacks", "broken_chain").returncode == 1
    assert functions(analyze()["diagnoses"][0]["stack"])[:2] == ["ask", "ask_with_broken_chain"]


def test_a_bad_return_address_ends_the_walk_and_not_the_job(machine):
    assert machine.preloaded("tests/programs/odd_stacks", "bad_return_address").returncode == 1
    names = functions(analyze()["diagnoses"][0]["stack"])
    assert names[:2] == ["ask", "ask_with_bad_return_address"]


@pytest.mark.parametrize("scenario", ["loader_locked", "loader_locked_at_fork"])
def test_a_live_call_does_not_wait_for_the_loaders_lock(machine, scenario):
    assert machine.preloaded("tests/programs/odd_stacks", scenario).returncode == 1
    names = functions(analyze()["diagnoses"][0]["stack"])
    assert (names[:2], "main" in names) == (["ask", scenario], True)


def with_plugins(machine, scenario):
    plugins = [machine.build / f"tests/programs/libplugin_{size}.so" for size in (200, 400)]
    return machine.preloaded("tests/programs/odd_stacks", scenario, *plugins)


def test_a_plugin_is_not_taken_for_the_one_whose_addresses_it_has(machine):
    with_plugins(machine, "replaced_plugin")
    stack = analyze()["diagnoses"][0]["stack"]
    assert functions(stack)[:3] == ["ask", "call_back", "replaced_plugin"]
    assert Path(stack[1]["module"]).name == "libplugin_400.so"


def test_live_calls_survive_a_thread_that_unloads_libraries(machine):
    assert with_plugins(machine, "unloading").returncode == 1
    assert functions(analyze()["diagnoses"][0]["stack"])[:2] == ["ask", "unloading"]


def test_a_snapshot_has_each_caller_once():
    supervised(BUILD / PROGRAM, "write_after_call")
    crashed, spinning = threads(analyze())
    assert_called_through_library(crashed["frames"], "write_after_call", platform.machine())
    assert_called_through_library(spinning["frames"], "spin_in_leaf", platform.machine())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ppc64le", "aarch64"])
def test_a_snapshot_has_each_caller_once_and_is_read_where_the_binaries_are_not(name):
    guests.run(
        name,
        f"""cp $BUILD/{PROGRAM} $BUILD/tests/programs/libtableless.so /tmp
        for function in write_in_leaf write_after_call; do
          as-user env LD_PRELOAD=/tmp/libtableless.so \\
            cutriage run --out $function -- /tmp/through_tableless $function
        done""",
    )
    for function in ("write_in_leaf", "write_after_call"):
        crashed, spinning = threads(analyze(function))
        assert not Path(crashed["frames"][0]["module"]).exists()
        assert_called_through_library(crashed["frames"], function, name)
        assert_called_through_library(spinning["frames"], "spin_in_leaf", name)
