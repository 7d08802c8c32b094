"""What a controller such as Kubernetes gets from `run`, and spools that a kill leaves behind."""

import fcntl
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness.gpus import JOB, held, machine
from harness.launchers import COMPLAIN, finish, reports_in, srun, start
from harness.processes import GROUP, name_of, stat_fields, wait_until
from harness.product import CRASHER, CUTRIAGE, SAMPLES, analyze, assert_one_line, cause, cutriage

TELL = ("--summary-file", "end.json", "--retry-exit-code", "75")
SPOOL = ("--out", "out", "--spool", "local")
RECOVERED = "recovered the recording"


def summary(name="end.json"):
    text = Path(name).read_bytes()
    assert len(text) <= 2048
    return json.loads(text)


def test_a_failure_that_a_retry_can_help_has_its_code_and_names_the_gpu():
    env = machine()
    with held(env):
        done = cutriage("run", *TELL, SAMPLES / "device_oom", env={**env, "RANK": 3})
    told = summary()
    report = analyze(told["folder"])
    assert (done.returncode, told["exit_code"], told["signal"]) == (75, 1, None)
    assert (told["cause"], told["retry"]) == ("gpu-oom.other-process", True)
    assert told["summary"] == report["diagnoses"][0]["summary"]
    assert (told["rank"], told["host"]) == (3, os.uname().nodename)
    assert (told["gpu"]["index"], told["gpu"]["uuid"][:4]) == (0, "GPU-")
    assert told["signature"] == report["signature"]


def test_any_other_ending_stays_the_jobs_own_and_the_file_stays_the_same_file():
    Path("end.json").write_text("x" * 5000)
    inode = Path("end.json").stat().st_ino
    assert cutriage("run", *TELL, CRASHER, "null_write").returncode == -11
    told = summary()
    assert (told["cause"], told["retry"], told["signal"]) == ("crash.native", False, "SIGSEGV")
    assert (told["rank"], told["gpu"], Path("end.json").stat().st_ino) == (None, None, inode)

    done = cutriage("run", *TELL, "true")
    assert (done.returncode, done.stderr, summary().keys()) == (0, "", told.keys())
    assert (summary()["failed"], summary()["cause"], summary()["folder"]) == (False, None, None)

    assert cutriage("run", *TELL, "no-such-command").returncode == 127
    assert (summary()["failed"], summary()["exit_code"]) == (True, 127)
    assert "command not found" in summary()["summary"]


@pytest.mark.parametrize(
    ("options", "number", "status"),
    [(TELL, signal.SIGTERM, 75), (TELL[:2], signal.SIGTERM, -15), (TELL, signal.SIGINT, -2)],
)
def test_the_code_is_off_by_default_and_never_hides_ctrl_c(options, number, status):
    code = "import signal; signal.signal(2, signal.SIG_DFL); print(flush=True); signal.pause()"
    job = start(f"exec {sys.executable} -c '{code}'", {}, options)
    job.stdout.readline()
    assert summary()["failed"] is None
    assert Path(summary()["folder"], "run.json").exists()
    job.send_signal(number)
    finish([job])
    assert (job.returncode, summary()["cause"]) == (status, "job.terminated")


def test_a_jobs_text_is_cut_masked_and_stays_text():
    token = "ghp_" + "a1B2c3D4e5" * 4
    code = f"""raise ValueError('{token} \\x1b[2J' + '"\\\\\\u00e9\\U0001f600' * 2000)"""
    out = Path(*['"' * 200] * 8)
    cutriage("run", *TELL, "--out", out, sys.executable, "-c", code)
    told = summary()
    assert (told["cause"], told["summary"].isprintable()) == ("app.error", True)
    assert "ValueError" in told["summary"]
    assert token not in told["summary"]


def test_a_summary_file_that_is_no_plain_file_harms_nothing():
    os.mkfifo("pipe")
    for name in ("pipe", "no/such/folder"):
        assert_one_line(cutriage("run", "--summary-file", name, "true"), 0, name)
    with Path("log").open("w") as log:
        done = cutriage("run", "--summary-file", "/dev/stdout", "echo", "step 1", stdout=log)
    assert (Path("log").read_text(), json.loads(done.stderr)["failed"]) == ("step 1\n", False)
    for code in ("0", "256", "soon"):
        assert_one_line(
            cutriage("run", "--retry-exit-code", code, "true"), 125, "--retry-exit-code"
        )


def test_a_bystander_has_the_verdict_of_the_rank_that_went_first():
    def rank(number, script):
        options = ("--out", "out", "--summary-file", f"{number}.json", *TELL[2:])
        return start(script, srun(number, 2), options)

    bystander = rank(0, f"echo; read go; {COMPLAIN}")
    bystander.stdout.readline()
    first = rank(1, f"exec {sys.executable} -c '{{}}[0]'")
    finish([first, bystander])
    assert (first.returncode, bystander.returncode) == (1, 1)
    assert summary("0.json") == summary("1.json")
    assert (summary("0.json")["cause"], summary("0.json")["rank"]) == ("app.error", 1)


def test_a_rank_that_is_stopped_during_the_report_has_told_how_it_ended():
    first = start("echo; read go", srun(1, 2))
    first.stdout.readline()
    # As if a peer were making the report, for which this rank then waits.
    (next(Path("out").iterdir()) / ".reporting").touch()
    rank = start(COMPLAIN, srun(0, 2), ("--out", "out", *TELL))
    wait_until(lambda: Path("end.json").exists() and b"true" in Path("end.json").read_bytes())
    os.killpg(rank.pid, signal.SIGTERM)
    assert rank.wait(60) == -signal.SIGTERM
    kill_all(rank)
    kill_all(first)
    finish([rank, first])
    told = summary()
    assert (told["failed"], told["exit_code"], told["cause"]) == (True, 1, None)
    assert Path(told["folder"], "rank-0/run.json").exists()


@pytest.mark.parametrize(
    ("words", "env"),
    [
        ([*TELL, "true"], {"CUTRIAGE_HANG_TIMEOUT": "soon"}),
        (["--trace", "soon", *TELL, "true"], {}),
        (["--soon", "true"], {"CUTRIAGE_SUMMARY_FILE": "end.json"}),
    ],
)
def test_bad_usage_replaces_an_earlier_summary_and_no_other_file(words, env):
    cutriage("run", *TELL, "true")
    assert_one_line(cutriage("run", *words, env=env), 125, "soon")
    told = summary()
    assert (told["failed"], told["exit_code"], "soon" in told["summary"]) == (True, 125, True)
    Path("end.json").write_text("a script")
    assert_one_line(cutriage("run", *words, env=env), 125, "soon")
    assert Path("end.json").read_text() == "a script"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_to_the_group_before_the_job_exists_is_not_lost(number):
    # The line about the run folder comes just before the start, and finds stderr full.
    reader, writer = os.pipe()
    os.write(writer, b"." * fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ))
    command = [CUTRIAGE, "run", "--out", "/dev/null/out", "sh", "-c", "echo ran; exec sleep 30"]
    job = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=writer, start_new_session=True)
    os.close(writer)
    wait_until(lambda: "signal-witness" in map(name_of, members_of(job)))
    os.killpg(job.pid, number)
    with os.fdopen(reader, "rb") as errors:
        errors.read()
    output = job.communicate()[0]
    assert job.returncode == -number
    assert output == b"" or number == signal.SIGUSR1


def spooling(options=SPOOL):
    job = start(f"sh -c 'echo $$; read go; {JOB} crash; echo last words; read go'; :", {}, options)
    job.worker_pid = int(job.stdout.readline())
    return job


def crash(job):
    job.stdin.write("\n")
    job.stdin.flush()
    while job.stdout.readline() != "last words\n":
        pass


def members_of(job):
    """The living processes of its session, which are all of this test's making."""
    pids = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, session = stat_fields(path.parent.name)[:4]
        except (OSError, ValueError):
            continue
        if int(session) == job.pid and state != "Z":
            pids.append(int(path.parent.name))
    return pids


def kill_all(job, spared=None):
    """All are stopped first, or the copier might see its supervisor go."""
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in set(members_of(job)) - {spared}:
            try:
                os.kill(pid, number)
            except ProcessLookupError:
                continue
    wait_until(lambda: set(members_of(job)) <= {spared})


def test_the_next_start_recovers_a_dead_spool_and_never_a_live_one():
    job = spooling()
    wait_until(lambda: list(Path("out").glob("*/run.json")))
    (folder,), (spool,) = Path("out").iterdir(), Path("local").iterdir()
    crash(job)
    assert cutriage("run", *SPOOL, "true").stderr == ""

    kill_all(job, spared=job.worker_pid)
    assert cutriage("run", *SPOOL, "true").stderr == ""
    assert (spool / "run.json").exists()

    kill_all(job)
    finish([job])
    for copy in folder.glob("*.r*"):
        copy.unlink()
    with (spool / "stdout.ring").open("ab"):  # as by a process of another container
        assert cutriage("run", *SPOOL, "true").stderr == ""
    done = cutriage("run", "--out", "other", "--spool", "local", "true")
    assert_one_line(done, 0, RECOVERED, str(folder))
    assert (cause(analyze(folder)), list(Path("local").iterdir())) == ("crash.native", [])
    assert b"last words" in (folder / "stdout.ring").read_bytes()


@pytest.mark.parametrize("options", [SPOOL, SPOOL[2:]])
def test_a_spool_with_no_place_of_its_own_goes_to_the_next_starts_run_folder(options):
    job = spooling(options)
    crash(job)
    kill_all(job)
    finish([job])
    for summary_file in Path().glob("out/*/run.json"):  # the name is another job's by now
        summary_file.write_text(json.dumps({**json.loads(summary_file.read_text()), "host": "x"}))
    Path("local/cutriage-notes").mkdir()
    done = cutriage("run", "--out", "new", "--spool", "local", "--group", GROUP, "true")
    assert (reports_in(done.stderr), RECOVERED in done.stderr) == (1, True)
    folder = Path(done.stderr.split()[-1])
    assert (folder.parent.name, cause(analyze(folder))) == ("new", "crash.native")
    assert [path.name for path in Path("local").iterdir()] == ["cutriage-notes"]
    assert {path.stat().st_mode & 0o077 for path in [folder, *folder.iterdir()]} == {0}


def stalling_spool():
    spool = Path("local/cutriage-stalls")
    spool.mkdir(0o700, parents=True)
    (spool / ".spool").touch()
    os.utime(spool / ".spool", (0, 0))
    os.mkfifo(spool / "run.json")
    return spool


def test_a_recovery_that_stalls_holds_up_neither_the_job_nor_a_signal():
    spool = stalling_spool()
    job = start("wait; echo; exec sleep 30", {}, SPOOL)
    job.stdout.readline()
    wait_until(lambda: (spool / ".spool").stat().st_mtime > 0)
    assert "cutriage-rescue" in map(name_of, members_of(job))
    os.killpg(job.pid, signal.SIGTERM)
    assert f"gave up recovering {spool}" in finish([job])
    assert job.returncode == -signal.SIGTERM


@pytest.mark.slow
def test_after_a_short_job_it_is_given_up_and_next_time_comes_last():
    job = spooling()
    kill_all(job)
    finish([job])
    spool = stalling_spool()
    assert_one_line(cutriage("run", *SPOOL, "true"), 0, f"gave up recovering {spool}")
    assert RECOVERED in cutriage("run", *SPOOL, "true").stderr
