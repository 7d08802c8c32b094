"""The injector's accounts of host memory, against programs that hold known amounts."""

import signal
import sys
from pathlib import Path

import pytest

from harness.host_memory import LIBRARIES, allocator_path, held_in, host_sites
from harness.product import INJECTOR, MIB, PROGRAMS, analyze, execute, preloaded
from harness.scenarios import EXACT, HARMLESS

HOLDERS = PROGRAMS / "holders"
STRESS = PROGRAMS / "heap_stress"


@pytest.fixture(
    params=["glibc", *(pytest.param(name, marks=pytest.mark.slow) for name in LIBRARIES)]
)
def with_allocator(request):
    other = "" if request.param == "glibc" else ":" + allocator_path(request.param)
    return lambda *command: preloaded(*command, env={"LD_PRELOAD": f"{INJECTOR}{other}"})


@pytest.mark.parametrize("scenario", EXACT)
def test_large_blocks_are_counted_once_and_as_far_as_they_are_touched(with_allocator, scenario):
    assert with_allocator(HOLDERS, scenario).returncode == -signal.SIGKILL
    sites = host_sites(analyze())
    # An allocator's header can bring in a huge page of a block that is otherwise untouched.
    assert held_in(scenario, sites) == pytest.approx(96 * MIB, abs=4 * MIB)
    assert sum(site["bytes"] for site in sites) == pytest.approx(96 * MIB, abs=6 * MIB)


def test_blocks_that_stay_are_exact_from_128_kib(with_allocator):
    with_allocator(HOLDERS, "in_blocks_of_128_kib")
    top = host_sites(analyze())[0]
    assert (top["bytes"], top["blocks"]) == (96 * MIB, 96 * 8)


@pytest.mark.parametrize(
    "scenario",
    ["in_small_pieces", "in_small_objects", "in_short_threads", "among_short_lived_twins"],
)
def test_samples_add_up_to_the_truth(with_allocator, scenario):
    with_allocator(HOLDERS, scenario)
    assert host_sites(analyze())[0]["bytes"] == pytest.approx(600 * MIB, rel=0.1)


def test_a_forked_child_accounts_only_for_what_it_allocates(watched):
    watched(HOLDERS, "fork_and_hold")
    totals = [sum(site["bytes"] for site in each["host_sites"]) for each in analyze()["processes"]]
    assert sorted(totals) == pytest.approx([48 * MIB, 136 * MIB], abs=3 * MIB)


def test_new_is_counted_in_a_library_that_is_loaded_later(with_allocator):
    with_allocator(STRESS, "call_plugin", PROGRAMS / "libnew_plugin.so")
    assert held_in("hold_in_plugin", host_sites(analyze())) == 96 * MIB


def test_a_process_that_exits_is_shown_at_its_peak(watched):
    watched(sys.executable, "-c", "data = b'x' * (200 << 20); del data")
    assert host_sites(analyze())[0]["bytes"] == pytest.approx(200 * MIB, abs=MIB)


def test_the_peak_has_the_last_block_together_with_those_that_are_freed_first(watched):
    watched(sys.executable, "-c", "a = b'x' * (30 << 20)\nb = b'y' * (100 << 20)\ndel a, b")
    sizes = [site["bytes"] for site in host_sites(analyze())[:2]]
    assert sizes == pytest.approx([100 * MIB, 30 * MIB], abs=MIB)


@pytest.mark.parametrize("scenario", HARMLESS)
def test_sampling_upsets_no_program(with_allocator, scenario):
    done = with_allocator(STRESS, scenario)
    assert (done.returncode, done.stdout) == (0, execute(STRESS, scenario).stdout)


def test_a_small_python_process_leaves_no_file():
    assert preloaded(sys.executable, "-c", "import json, subprocess").returncode == 0
    assert not Path("out").exists()


def test_without_a_supervisor_the_files_of_ended_workers_take_little_room():
    assert preloaded(STRESS, "fork_many_workers").returncode == 0
    sizes = [file.stat().st_blocks * 512 for file in Path("out").glob("*/*.rec")]
    assert (len(sizes) > 32, sum(sizes) < 32 * MIB) == (True, True)


def test_an_untouched_block_is_not_blamed_when_it_is_the_last(watched):
    code = "import mmap, os; a = b'x' * (50 << 20); b = mmap.mmap(-1, 1 << 30); os._exit(1)"
    watched(sys.executable, "-c", code)
    assert host_sites(analyze())[0]["bytes"] == pytest.approx(50 * MIB, abs=MIB)


def test_the_accounts_can_be_turned_off():
    preloaded(HOLDERS, "by_malloc", env={"CUTRIAGE_DISABLE": "heap"})
    assert not Path("out").exists()
