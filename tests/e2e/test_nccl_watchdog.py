"""From 2.15, PyTorch's NCCL watchdog ends a process with a log line and abort()."""

import sys
from pathlib import Path

import pytest

from harness import frameworks
from harness.hangs import script
from harness.product import analyze, analyze_text, cause, cutriage, summary, supervised


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("timeout - timeout watchdog detected operation timeout", "dist.timeout"),
        ("error - timeout watchdog detected operation error", "dist.network"),
        ("error - nccl hit async error: unhandled system error", "dist.network"),
        ("error - nccl hit async error: remote process exited", "dist.peer-died"),
    ],
)
def test_the_watchdogs_abort_is_no_native_crash(reason, expected):
    line = f"[TC][rank=0][name=0] Aborting process on rank 0 due to {reason}"
    Path("job.py").write_text(f"import os, sys\nprint({line!r}, file=sys.stderr)\nos.abort()\n")
    cutriage("run", "--out", "runs", "--", sys.executable, "job.py")
    (folder,) = (each for each in Path("runs").iterdir() if not each.is_symlink() and each.is_dir())
    assert cause(analyze(folder)) == expected


def test_the_advice_points_at_the_dumps_that_exist_and_gloo_gets_its_own():
    def fixes(log):
        return " ".join(analyze_text(log)["diagnoses"][0]["fixes"])

    nccl = "[TC][rank=0][name=0] Operation timed out after 600012 ms\n"
    assert "~/.cache/torch/comm_lib_trace_rank_*" in fixes(nccl)
    written = "Finished writing Flight Recorder debug info to /scratch/job7/trace_10\n"
    assert "Analyze /scratch/job7/trace_* from" in fixes(nccl + written)
    for gloo in ("Timed out waiting 5000ms for recv operation", "Gloo connectFullMesh failed"):
        advice = fixes(f"RuntimeError: {gloo}\n")
        assert "gloo" in advice.lower()
        assert "NCCL" not in advice


@pytest.mark.slow
def test_a_real_timeout_names_the_rank_that_stayed_away():
    script("""
        import datetime, os, signal, torch, torch.distributed as dist
        rank = int(os.environ["RANK"])
        torch.cuda.set_device(rank)
        dist.init_process_group("nccl", f"file://{os.getcwd()}/store", rank=rank, world_size=2)
        for step in range(3):
            if step == 2 and rank == 1: signal.pause()
            if step == 2: dist.set_timeout(datetime.timedelta(seconds=1))
            dist.all_reduce(torch.ones(4, device="cuda"))
            torch.cuda.synchronize()
    """)
    env = {
        **frameworks.simulated(gpus=2),
        "WORLD_SIZE": 2,
        "TORCH_FR_DUMP_TEMP_FILE": Path("trace_").absolute(),
        "TORCH_FR_WAIT_TIMEOUT_DUMP_MILSEC": 1000,  # for which it waits before it aborts
        "TORCH_INCLUDE_STACK_TRACE": 0,
    }
    launcher = 'RANK=1 "$@" & RANK=0 "$@"; status=$?; kill $!; exit $status'
    done = supervised(
        "sh", "-c", launcher, "-", frameworks.python(), "job.py", env=env, timeout=300
    )
    assert "Aborting process on rank 0 due to timeout" in done.stderr
    report = analyze()
    assert (cause(report), report["odd_ranks"]) == ("dist.timeout", [1])
    assert summary(report) == "Rank 1 never entered all_reduce number 3, in which rank 0 waited."
