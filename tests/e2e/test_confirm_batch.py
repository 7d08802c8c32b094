"""cutriage confirm's search for a batch size that fits, and its run without loader workers."""

import sys
from pathlib import Path

import pytest

from harness import frameworks
from harness.confirming import confirm, experiment, script, verdicts
from harness.gpus import JOB, machine
from harness.product import CUDASIM, cause

# A sample takes 100 MiB of the GPU's 1 GiB. Each step keeps `kept` bytes more.
TRAINING = f"""
import ctypes, itertools, sys
cuda = ctypes.CDLL("{CUDASIM}/13/libcudart.so.13")
def allocate(size):
    block = ctypes.c_void_p()
    if cuda.cudaMalloc(ctypes.byref(block), ctypes.c_size_t(size)):
        sys.exit("RuntimeError: CUDA error: out of memory")
    return block
weights, kept, steps, _, batch = sys.argv[1:]
allocate(int(weights) << 20)
for step in range(int(steps)) if int(steps) else itertools.count():
    activations = [allocate(100 << 20) for _ in range(int(batch))]
    if int(kept):
        allocate(int(kept))
    for block in activations:
        cuda.cudaFree(block)
    print(f"step {{step}} loss 0.5", flush=True)
"""


def search(*options, weights=250, kept=0, steps=0, batch=16):
    Path("train.py").write_text(TRAINING)
    command = [sys.executable, "-S", "train.py", weights, kept, steps, "--batch-size", batch]
    return confirm(*options, "--", *command, env=machine(memory="1G"))


def sizes(report):
    batch = report["confirmation"]["batch"]
    return batch["largest_survived"], batch["smallest_failed"]


def test_the_largest_batch_that_fits_is_found_across_two_calls_and_confirmed():
    begun = search("--out", "out", "--max-runs", 3, steps=3)
    assert sizes(begun) == (4, 8)
    assert "The search did not finish" in begun["diagnoses"][0]["fixes"][0]
    assert verdicts(begun)["batch-size"] == "inconclusive"

    report = search("--out", "out", steps=3)
    assert sizes(report) == (7, 8)
    assert verdicts(report) == {"batch-size": "confirmed", "injector": "ruled-out"}
    assert report["diagnoses"][0]["fixes"][0].startswith("Use --batch-size 7, the largest")
    assert report["confirmation"]["runs"] <= 16


def test_a_size_that_was_only_stopped_is_not_said_to_have_finished():
    report = search("--max-runs", 2, batch=8)
    assert sizes(report) == (4, 8)
    assert "a later peak may not fit" in report["diagnoses"][0]["fixes"][0]


def test_a_job_that_no_batch_helps_is_told_so():
    report = search(weights=950)
    assert sizes(report) == (None, 1)
    assert verdicts(report)["batch-size"] == "ruled-out"
    assert "even --batch-size 1 ran out" in report["diagnoses"][0]["fixes"][0]


def test_a_leak_that_a_smaller_batch_only_puts_off_is_not_cured():
    report = search(kept=512, batch=8)
    assert sizes(report)[0] is None
    assert verdicts(report)["batch-size"] != "confirmed"
    assert not any("Use --batch-size" in fix for fix in report["diagnoses"][0]["fixes"])


def test_a_crash_that_needs_loader_workers_is_confirmed():
    report = confirm("--", script(f"(( $2 > 0 )) && exec {JOB} crash; exit 0"), "--num_workers", 4)
    found = experiment(report, "loader-workers")
    assert (found["change"], found["verdict"]) == ("--num_workers 4 => 0", "confirmed")


LOCKED_AT_FORK = """
import sys, threading, torch
lock = threading.Lock()
def collate(batch):
    with lock:
        return batch
with lock:
    loader = torch.utils.data.DataLoader(range(4), num_workers=int(sys.argv[2]), collate_fn=collate)
    batches = iter(loader)
print(list(batches))
"""


@pytest.mark.slow
def test_a_real_loaders_hang_is_confirmed_and_no_retry_is_advised_after_retries_failed():
    Path("job.py").write_text(LOCKED_AT_FORK)
    report = confirm("--hang-timeout", 3, "--", frameworks.python(), "job.py", "--num_workers", 1)
    assert verdicts(report)["loader-workers"] == "confirmed"
    assert (cause(report), report["diagnoses"][0]["retry"]) == ("job.hang", False)
