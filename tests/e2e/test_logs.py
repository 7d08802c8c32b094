"""The cause in a log, and the same cause however the log was kept."""

from pathlib import Path

import pytest

from harness.dressings import DRESSINGS
from harness.known_logs import LOGS
from harness.product import analyze, analyze_text, cause

OOM = """Traceback (most recent call last):
  File "/home/ada/projects/segment/experiments/spring/train_and_evaluate.py", line 88, in run_epoch
    loss.backward()
  File "/opt/env/lib/python3.11/site-packages/torch/_tensor.py", line 581, in backward
    torch.autograd.backward(
torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 1.50 GiB. GPU 0 has a total capacity \
of 23.64 GiB of which 1.10 GiB is free. Process 4100 has 22.50 GiB memory in use. Of the allocated \
memory 15.00 GiB is allocated by PyTorch, and 7.00 GiB is reserved by PyTorch but unallocated. If \
reserved but unallocated memory is large try setting \
PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True
"""
NOISE = "".join(
    f"step {step} | loss {9 / step:.3f} | mem 11.2GB | 0 errors\n" for step in range(1, 200)
)


def gist(report):
    best = report["diagnoses"][0]
    return (
        best["cause"],
        best["confidence"],
        best["summary"],
        best["fixes"],
        best["stack"],
        report["signature"],
    )


@pytest.mark.parametrize("number", range(len(LOGS)), ids=[log.title for log in LOGS])
def test_a_log_gets_its_cause_both_plain_and_in_another_form(number):
    log = LOGS[number]
    report = analyze_text(log.text)
    assert cause(report) == log.cause
    assert report["failed"] == (log.cause is not None)
    assert not any("rule failed" in note for note in report["notes"])
    lines = log.text.splitlines()
    for quote in (
        quote for each in report["diagnoses"] for quote in each["evidence"] if quote["line"]
    ):
        assert quote["text"].split()[0] in lines[quote["line"] - 1]

    name, dress = list(DRESSINGS.items())[number % len(DRESSINGS)]
    assert cause(analyze_text(dress(NOISE + log.text))) == log.cause, name


@pytest.mark.parametrize("form", DRESSINGS)
def test_every_form_gives_the_same_figures_stack_and_signature(form):
    assert gist(analyze_text(DRESSINGS[form](OOM))) == gist(analyze_text(OOM))


def test_an_oom_is_accounted_for_and_gets_the_fix_of_its_version():
    best = analyze_text(OOM)["diagnoses"][0]
    assert best["cause"] == "gpu-oom.fragmentation"
    assert best["evidence"][-1]["text"] == (
        "Of 23.6 GiB, PyTorch has 15 GiB allocated, and 7 GiB reserved but unused. "
        "Of the rest, 512 MiB is in this process outside the pool, 41 MiB in other processes, "
        "and 1.1 GiB is free. The request was for 1.5 GiB."
    )
    assert best["fixes"][0] == "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."
    older = OOM.replace("PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True", "max_split_size_mb")
    assert "max_split_size_mb:128" in analyze_text(older)["diagnoses"][0]["fixes"][0]


@pytest.mark.parametrize("form", ["torchrun", "srun", "mpirun", "vllm", "stacked"])
def test_the_rank_comes_from_the_innermost_prefix(form):
    assert analyze_text(DRESSINGS[form](OOM))["first_failure"]["rank"] == 3


def test_a_notebooks_error_is_quoted_by_its_line_in_the_file():
    Path("job.ipynb").write_text(
        '{"cells": [{"outputs": [\n'
        ' {"ename": "KeyError", "evalue": "\'label\'", "output_type": "error", "traceback": [\n'
        '  "\\u001b[0;31mKeyError\\u001b[0m    Traceback (most recent call last)",\n'
        "  \"Cell \\u001b[0;32mIn[4], line 2\\u001b[0m\\n----> 2 row['label']\\n\",\n"
        "  \"\\u001b[0;31mKeyError\\u001b[0m: 'label'\"]}]}]}\n"
    )
    best = analyze("job.ipynb")["diagnoses"][0]
    assert best["summary"] == "The program raised KeyError in <module> (Cell In[4]:2): 'label'"
    assert best["evidence"][0]["line"] == 5


def test_one_rank_among_hundreds_that_only_saw_it_go_is_found():
    def traceback(rank):
        error = (
            "KeyError: 'label'"
            if rank == 300
            else f"RuntimeError: Connection closed by peer [10.0.0.{rank % 64}]:9"
        )
        return f'[rank{rank}]:   File "fit.py", line 9, in step\n[rank{rank}]: {error}\n'

    report = analyze_text("".join(map(traceback, range(512))))
    assert (cause(report), report["first_failure"]["rank"]) == ("app.error", 300)


def test_a_leak_is_seen_through_a_long_noisy_series_of_many_ranks():
    def log(growth):
        steps = range(100_000)
        return "".join(
            f"[rank{n % 4}]: step {n} rss {4000 + n % 4 * 900 + n * 7 % 50 + n * growth:.0f} MB\n"
            for n in steps
        )

    assert cause(analyze_text(log(0.05) + "Killed\n")) == "host-oom.leak"
    assert cause(analyze_text(log(0) + "Killed\n")) == "host-oom.killed"
    assert cause(analyze_text(log(0))) is None
