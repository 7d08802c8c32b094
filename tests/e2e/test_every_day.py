"""A bare analyze, clean and doctor."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import conda, guests
from harness.gpus import PROFILER, built, machine
from harness.processes import wait_until
from harness.product import (
    BUILD,
    CRASHER,
    CUTRIAGE,
    PROGRAMS,
    assert_one_line,
    cause,
    cutriage,
    execute,
    flat,
    preloaded,
    supervised,
)

DAY = 86400


def jobs(folder="out"):
    return sorted(Path(folder).iterdir())


def made_by(run):
    before = set(Path("out").glob("*"))
    run()
    (job,) = set(jobs()) - before
    return job


def age(folder, days):
    then = time.time() - days * DAY
    for path in Path(folder).rglob("*"):
        os.utime(path, (then, then), follow_symlinks=False)


def edit_summary(job, **changes):
    file = job / "run.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), **changes}))


def opened_by_analyze(**options):
    done = cutriage("analyze", "--format", "json", **options)
    assert_one_line(done, 0, "opening the latest failure")
    return Path(done.stderr.split(": ")[-1].strip()), cause(json.loads(done.stdout))


def test_a_bare_analyze_opens_the_latest_failure_and_says_which():
    out = {"env": {"CUTRIAGE_OUT": "out"}}
    supervised("true")
    assert_one_line(cutriage("analyze", **out), 2, "no failure is recorded in cutriage-runs or out")

    crashed = made_by(lambda: preloaded(CRASHER, "null_write"))
    assert opened_by_analyze(**out) == (crashed, "crash.native")

    cutriage("run", "--", "false")
    supervised("true")
    assert opened_by_analyze(**out) == (jobs("cutriage-runs")[0], "unknown")


def test_clean_removes_old_jobs_and_touches_nothing_else():
    old = made_by(lambda: supervised(CRASHER, "null_write"))
    bare = made_by(lambda: preloaded(CRASHER, "null_write"))
    annotated, linked, moved = (made_by(lambda: supervised("true")) for _ in range(3))
    (annotated / "notes.log").write_text("mine")
    Path("precious").write_text("mine")
    (linked / "report.html").symlink_to(Path("precious").resolve())
    moved.rename("elsewhere")
    moved.symlink_to(Path("elsewhere").resolve())
    Path("out/wandb").mkdir()
    Path("out/wandb/run.json").write_text('{"loss": 1}')
    Path("out/empty").mkdir()
    Path("out/model.pt").write_text("mine")
    age(".", 10)
    made_by(lambda: supervised("true"))
    everything = set(Path().rglob("*"))

    dry = cutriage("clean", "--older-than", "7d", "--dry-run", "out")
    assert f"would remove {old}\n" in dry.stdout
    assert cutriage("clean", "--older-than", "11d", "out").stdout == "Nothing to remove.\n"
    assert set(Path().rglob("*")) == everything

    done = cutriage("clean", "--older-than", "7d", env={"CUTRIAGE_OUT": "out"})
    assert (done.returncode, done.stderr) == (0, "")
    assert f"kept {annotated}: cutriage did not write its notes.log\n" in done.stdout
    assert done.stdout.splitlines()[-1].startswith("Removed 2 jobs, ")
    ours = {path for path in everything if {old, bare} & {path, path.parent}}
    assert set(Path().rglob("*")) == everything - ours


@pytest.mark.parametrize("options", [[], ["--spool", "spool"]], ids=["direct", "spooled"])
def test_clean_spares_a_job_that_is_running(options):
    command = [CUTRIAGE, "run", "--out", "out", *options, "--", "sh", "-c", "echo up; read x"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        if options:
            wait_until(lambda: any(Path("out").glob("*/run.json")))
        assert cutriage("analyze", env={"CUTRIAGE_OUT": "out"}).returncode == 2
        before = jobs()
        done = cutriage("clean", "--older-than", "0s", "out")
        assert (done.stdout.splitlines()[-1], jobs()) == ("Nothing to remove.", before)
        job.communicate(b"\n")
    assert cutriage("clean", "--older-than", "0s", jobs()[0]).returncode == 0
    assert jobs() == []


def test_the_copy_of_a_dead_kernels_spool_is_live_while_its_supervisor_is():
    job = made_by(lambda: supervised("true"))
    edit_summary(job, ended_ns=0)
    (job / "notebook.json").write_text('{"format": 1}')
    job.rename(job.with_name(f"{job.name.rpartition('-')[0]}-{os.getpid()}"))
    assert "it is still running" in cutriage("clean", "--older-than", "0s", "out").stdout


def test_a_job_of_another_host_counts_as_running_until_it_has_been_silent():
    job = made_by(lambda: supervised("true"))
    edit_summary(job, host="gpu05", ended_ns=0)
    assert "may still be running, on gpu05" in cutriage("clean", "--older-than", "0s", "out").stdout
    assert cutriage("analyze", env={"CUTRIAGE_OUT": "out"}).returncode == 2
    age(job, 1)
    assert opened_by_analyze(env={"CUTRIAGE_OUT": "out"})[0] == job
    cutriage("clean", "--older-than", "1h", "out")
    assert jobs() == []


@pytest.mark.slow
def test_clean_knows_every_file_of_ranks_hangs_kills_and_confirm():
    ranks = {"WORLD_SIZE": 2, "MASTER_ADDR": "a", "MASTER_PORT": 1, **machine()}
    for rank, command in enumerate([["true"], [CRASHER, "null_write"]]):
        options = ["--hang-timeout", "1m", "--spool", "spool", "--out", "out"]
        cutriage("run", *options, "--", *command, env={**ranks, "RANK": rank})
    cutriage("run", "--out", "out", "--hang-timeout", "1s", "--", "sleep", "600")
    kill = "import os, time; x = b'x' * 99_000_000; time.sleep(2); os.kill(os.getpid(), 9)"
    cutriage("run", "--out", "out", "--trace", "always", "--", sys.executable, "-c", kill)
    cutriage("confirm", "--out", "out/inquiry", "--max-runs", "3", "--", CRASHER, "null_write")
    assert len(jobs()) == 4
    done = cutriage("clean", "--older-than", "0s", "out")
    assert jobs() == [], done.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "--older-than is required"),
        (["--older-than", "30"], "with its unit"),
        (["--older-than", "-1d"], "--older-than"),
        (["--older-than", "1d", "missing"], "missing is not a folder"),
    ],
)
def test_a_mistake_in_clean_is_named(arguments, words):
    assert_one_line(cutriage("clean", *arguments), 2, words)


def doctor(*arguments, before=(), **options):
    done = execute(*before, CUTRIAGE, "doctor", "--format", "json", *arguments, **options)
    assert (done.returncode, done.stderr) == (0, "")
    checks = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
    assert all(check["fix"] for check in checks.values() if check["status"] != "ok")
    return {
        name: f"{check['status']}: {check['finding']} {check['fix']}"
        for name, check in checks.items()
    }


def test_doctor_finds_what_works_and_leaves_nothing():
    checks = doctor("--python", sys.executable, env=machine(gpus=2))
    assert " ".join(checks) == "injector ptrace python nvml cupti cgroup spool profilers"
    version = ".".join(map(str, sys.version_info[:3]))
    assert checks["python"].startswith(f"ok: {sys.executable} is CPython {version}, ")
    assert checks["nvml"].startswith("ok: NVML shows 2 GPUs")
    assert checks["injector"].startswith("ok: ")
    assert checks["spool"].startswith("ok: ")
    assert not checks["ptrace"].startswith("no: ")
    assert checks["profilers"].startswith(
        ("ok: No profiler is attached", "limited: No profiler is attached")
    )
    assert [path.name for path in Path().iterdir()] == ["gpus"]
    assert list(Path(os.environ["TMPDIR"]).iterdir()) == []


def test_doctor_says_what_does_not_work_and_how_to_mend_it():
    limited = ["sh", "-c", 'ulimit -f 1000; exec "$@"', "sh", PROGRAMS / "without_ptrace"]
    variables = {**machine(gpus=0), **PROFILER, "CUTRIAGE_DISABLE": "heap"}
    checks = doctor("--python", "/bin/false", before=limited, env=variables)
    assert checks["ptrace"].startswith(
        "no: The stacks of a test process could not be read: ptrace was ref"
    )
    assert checks["spool"].startswith("no: Nothing can be recorded in ")
    assert checks["python"].startswith("no: /bin/false did not run")
    assert checks["nvml"].startswith("no: ")
    assert checks["cupti"].startswith("no: ")
    assert "CUTRIAGE_DISABLE=heap" in checks["injector"]
    assert "CUDA_INJECTION64_PATH=" in checks["profilers"]

    text = cutriage("doctor", env=PROFILER).stdout
    assert "fix: Unless you mean to profile" in flat(text)
    assert all(len(line) <= 100 or line.count("/") > 1 for line in text.splitlines())


def test_doctor_starts_the_cupti_back_end():
    built(BUILD / "lib/libcutriage_cupti.so")
    quick = ["--python", "/bin/true"]
    assert doctor(*quick, env=machine())["cupti"].startswith("ok: ")
    checks = doctor(*quick, env=machine(gpus=0))
    assert checks["cupti"].startswith("limited: The back end starts, but CUDA does not")
    assert "did not run a test: it printed nothing" in checks["python"]


@pytest.mark.slow
def test_doctor_tries_the_python_rather_than_trust_it():
    python = conda.environment("python3.7", "python=3.7") / "bin/python"
    assert "whose frames cannot be read" in doctor("--python", python)["python"]


@pytest.mark.slow
def test_doctor_under_yama_in_a_cgroup_that_is_killed_as_a_whole():
    done = guests.run("x86_64", "limited 300M --group as-user cutriage doctor")
    text = flat(done.stdout)
    assert "ptrace limited Jobs under cutriage run get their stacks." in text
    assert "cgroup limited Memory is limited to 300 MiB (cgroup v2)" in text
    assert "python ok" in text
