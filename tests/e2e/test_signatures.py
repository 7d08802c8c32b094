"""One bug has one signature, and two bugs have two."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.product import (
    SAMPLES,
    analyze,
    analyze_text,
    crashed_frames,
    execute,
    functions,
    supervised,
)
from harness.triaging import traceback, triage, write

BUILDS = [SAMPLES / "assorted_bugs", SAMPLES / "assorted_bugs_unoptimized"]


def oom(size, function):
    return traceback(
        f"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {size} (GPU 0; 80.00 GiB "
        "total capacity; 78.00 GiB already allocated; 10.00 MiB free; 79.00 GiB reserved in total "
        "by PyTorch)",
        function,
    )


def device_assert(kernel, condition, function):
    return (
        f"/src/Loss.cu:250: {kernel}: block: [0,0,0], thread: [3,0,0] "
        f"Assertion `{condition}` failed.\n"
        + traceback("RuntimeError: CUDA error: device-side assert triggered", function)
    )


def native(*functions, base=0x7F0000001000):
    frames = (f"    @     {base + 64 * n:#x} {name}\n" for n, name in enumerate(functions))
    return (
        "*** SIGSEGV (@0x10) received by PID 311 (TID 0x7f01) from PID 16; stack trace: ***\n"
        + ("".join(frames))
    )


def c_assert(program, line, condition):
    return f"{program}: net.cc:{line}: void step(): Assertion `{condition}' failed.\nAborted\n"


def ranked(text, rank):
    return "".join(f"[rank{rank}]: {line}\n" for line in text.splitlines())


# The logs of each entry are of one bug.
BUGS = {
    "key": [traceback(), ranked(traceback(file="/home/ada/x/train.py", line=7), 3)],
    "other key": [traceback("KeyError: 'width'")],
    "key elsewhere": [traceback(function="evaluate")],
    "no cv2": [traceback("ModuleNotFoundError: No module named 'cv2'")],
    "no h5py": [traceback("ModuleNotFoundError: No module named 'h5py'")],
    "encoder": [traceback("AssertionError", "forward", f"/{n}/enc.py") for n in "ab"],
    "decoder": [traceback("AssertionError", "forward", "/a/dec.py")],
    "stale": [
        traceback("RuntimeError: shard /data/a/7.bin (3 GiB) is stale on host alpha after 2 s"),
        traceback("RuntimeError: shard /mnt/b.bin (12 MiB) is stale on host beta after 40 ms"),
    ],
    "empty": [traceback("RuntimeError: the shard is empty")],
    "last straw": [oom("20.00 MiB", "forward"), oom("2.00 GiB", "backward")],
    "huge request": [oom("300.00 GiB", "attend"), oom("1.20 TiB", "attend")],
    "other huge request": [oom("300.00 GiB", "densify")],
    "label": [device_assert("nll_loss", "t < n_classes", name) for name in ("sync", "report")],
    "index": [device_assert("index_select", "i < size", "sync")],
    "fault": [
        native("void net::scale<float>(float*)", "net::step(int)", "main"),
        native(
            "void net::scale<double>(double*) [clone .isra.0]",
            "net::step(long)",
            "main",
            base=1 << 44,
        ),
    ],
    "fault in C": [
        native("parse_row", "load", "main"),
        native("parse_row.part.0.cold", "load", "main"),
    ],
    "other caller": [native("void net::scale<float>(float*)", "net::infer(int)", "main")],
    "bare fault": ["Segmentation fault (core dumped)\n", "Process finished with exit code 139\n"],
    "bare abort": ["Aborted (core dumped)\n"],
    "assert": [c_assert("./a.out", 5, "n > 0"), c_assert("trainer", 9, "n > 0")],
    "other assert": [c_assert("./a.out", 6, "weights != nullptr")],
    "killed": ["Killed\n", "Process finished with exit code 137\n"],
    "interrupt": [traceback("KeyboardInterrupt", name) for name in ("forward", "load")],
    "unexplained": [
        f"no vocabulary in /data/{n}\nProcess finished with exit code 3\n" for n in (1, 2)
    ],
    "other unexplained": ["the licence has run out\nProcess finished with exit code 3\n"],
}


def test_logs_are_grouped_by_their_bugs():
    write({f"logs/{bug}/{n}.log": text for bug in BUGS for n, text in enumerate(BUGS[bug])})
    groups = [
        [Path(job).parent.name for job in group["jobs"]] for group in triage("logs")["groups"]
    ]
    assert sorted(groups) == sorted([bug] * len(BUGS[bug]) for bug in BUGS)


def test_signatures_stay_as_users_have_stored_them():
    stored = {"key": "v1:1806e9b7a916", "fault": "v1:6aaa30213044", "label": "v1:4c0882434bb4"}
    assert {bug: analyze_text(BUGS[bug][0])["signature"] for bug in stored} == stored


@pytest.mark.parametrize("bug", ["stale", "other unexplained"])
def test_a_new_rule_changes_the_cause_and_not_the_signature(bug):
    write(
        {
            "mine/site.yaml": """
causes: {site.stale: Something is out of date.}
rules:
  - {id: stale, cause: site.stale, pattern: 'is stale|has run out',
     confidence: likely, summary: Old.}
"""
        }
    )
    before, after = analyze_text(BUGS[bug][0]), analyze_text(BUGS[bug][0], "--rules", "mine")
    assert after["diagnoses"][0]["cause"] == "site.stale"
    assert after["signature"] == before["signature"]


def test_jobs_that_only_exit_are_told_apart_by_their_last_words():
    for words in ("no vocabulary in /a", "no vocabulary in /b", "the licence has run out"):
        supervised("sh", "-c", f"echo {words} >&2; exit 3")
    assert [group["count"] for group in triage("out")["groups"]] == [2, 1]


def test_functions_that_left_by_a_tail_call_are_in_the_stack():
    supervised(BUILDS[0], "double-free")
    own = [name for name in functions(crashed_frames(analyze())) if name.startswith("model::")]
    assert own == ["model::drop_cache", "model::end_epoch", "model::validate"]


@pytest.mark.parametrize("runs", [1, pytest.param(10, marks=pytest.mark.slow)], ids=["20", "200"])
def test_runs_of_ten_bugs_in_two_builds_are_ten_groups(runs):
    bugs = execute(BUILDS[0]).stdout.split()
    programs = [Path(shutil.copy(build, f"trainer{n}")).resolve() for n, build in enumerate(BUILDS)]
    jobs = [(bug, program, n) for bug in bugs for program in programs for n in range(runs)]

    def run(job):
        bug, program, n = job
        Path(bug).mkdir(exist_ok=True)
        env = {"CUDASIM_BAD_KERNEL": "700:bad_", "RANK": n}
        return supervised(program, bug, 1 + 7 * n, env=env, cwd=bug).returncode

    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(run, jobs))
    groups = [[job.split("/")[0] for job in group["jobs"]] for group in triage(*bugs)["groups"]]
    assert len(bugs) == 10
    assert sorted(groups) == [[bug] * 2 * runs for bug in sorted(bugs)]
