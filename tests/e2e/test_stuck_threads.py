"""What the stacks of a hung job show: different collectives, the GIL, a lock held across fork."""

import pytest

from harness import frameworks
from harness.hangs import as_ranks, script, watch, watched_for_hang
from harness.launchers import GLOO, isolated
from harness.product import CUTRIAGE, analyze, cause, summary


def fixes(report):
    return " ".join(report["diagnoses"][0]["fixes"])


def test_a_thread_that_keeps_the_gil_is_named():
    source = """
        import ctypes, threading, time
        def tokenize(): ctypes.PyDLL(None).pause()
        threading.Thread(target=tokenize).start()
        while True: time.sleep(0.01)
    """
    assert watched_for_hang(*script(source)).returncode == 124
    assert "The job is waiting for the GIL" in summary(analyze())
    assert summary(analyze()).endswith("keeps the GIL, in tokenize (job.py:2).")


@pytest.mark.parametrize(("module", "is_named"), [("threading", True), ("multiprocessing", False)])
def test_a_lock_held_across_fork_is_named_unless_the_processes_share_it(module, is_named):
    source = f"""
        import multiprocessing, threading
        lock = {module}.Lock()
        def decode():
            with lock: pass
        worker = multiprocessing.get_context("fork").Process(target=decode)
        with lock: worker.start(); worker.join()
    """
    assert watched_for_hang(*script(source)).returncode == 124
    report = analyze()
    assert ("waits for a lock, in decode (job.py:4)" in summary(report)) == is_named
    assert ("spawn" in fixes(report)) == is_named


@pytest.mark.slow
def test_ranks_in_different_collectives_of_gloo_get_their_lines_and_no_retry():
    script("""
        import os, torch, torch.distributed as dist
        rank = int(os.environ["RANK"])
        dist.init_process_group("gloo", f"file://{os.getcwd()}/store", rank=rank, world_size=2)
        def log_metrics(): dist.all_reduce(torch.ones(1))
        if rank == 0: log_metrics()
        dist.barrier()
    """)
    ranks = as_ranks(2, frameworks.python(), "job.py")
    assert isolated(CUTRIAGE, *watch(timeout=6), *ranks, env=GLOO).returncode == 124
    report = analyze()
    assert summary(report) == (
        "The ranks called different collectives. Rank 0 is waiting in all_reduce, in log_metrics "
        "(job.py:4), while rank 1 is waiting in barrier, in <module> (job.py:6)."
    )
    assert (cause(report), report["diagnoses"][0]["retry"]) == ("dist.timeout", False)
    assert (report["odd_ranks"], report["suspect_ranks"]) == ([], [0, 1])
    assert "network" not in fixes(report)
