"""What is recorded at a hang, and how the job is then ended or let go on."""

import json
import signal
from pathlib import Path

import pytest

from harness.hangs import SLEEPER, TIMEOUT, script, watch, watched_for_hang
from harness.processes import has_ended, started, supervising, wait_until
from harness.product import (
    CUTRIAGE,
    PROGRAMS,
    analyze,
    cause,
    execute,
    flat,
)


def is_gone(pid):
    return not Path(f"/proc/{pid}").exists()


def test_a_job_that_sleeps_is_ended_with_124_and_its_line_is_named():
    done = watched_for_hang(*script(SLEEPER))
    assert done.returncode == 124
    assert is_gone(int(done.stdout))
    assert "Nothing made progress for 0.5 s. The job is asleep, in load_batch (job.py:3)." in flat(
        done.stderr
    )
    report = analyze()
    assert (cause(report), report["first_failure"]["pid"]) == ("job.hang", int(done.stdout))
    assert len(report["diagnoses"]) == 1


def test_the_job_may_save_on_sigterm_and_the_report_comes_last():
    source = """
        import signal, sys, time
        def save(*_): print("saved", file=sys.stderr); raise KeyError("late")
        signal.signal(signal.SIGTERM, save)
        time.sleep(600)
    """
    done = watched_for_hang(*script(source))
    assert done.returncode == 124
    assert (
        done.stderr.index("saved") < done.stderr.index("KeyError") < done.stderr.index("cutriage:")
    )
    assert cause(analyze()) == "job.hang"


@pytest.mark.slow
def test_a_job_that_ignores_sigterm_is_killed():
    done = watched_for_hang("sh", "-c", 'trap "" TERM; echo $$; exec sleep 600')
    assert done.returncode == 124
    assert is_gone(int(done.stdout))


def test_a_worker_gets_sigterm_once_from_its_launcher():
    source = """
        import os, signal, time
        worker = os.fork()
        def stop(*_):
            if worker: time.sleep(0.2); os.kill(worker, 15); time.sleep(0.2); os.kill(worker, 9)
            print("launcher" if worker else "worker", flush=True)
            if worker: os._exit(1)
        signal.signal(signal.SIGTERM, stop)
        time.sleep(600)
    """
    assert watched_for_hang(*script(source)).stdout.split() in (
        ["worker", "launcher"],
        ["launcher"],
    )


def test_a_logger_that_was_there_before_the_job_is_left_alone():
    shell = 'exec > >(cat >log; touch ended) 2>&1; exec "$@"'
    assert execute("bash", "-c", shell, "-", CUTRIAGE, *watch(), "sleep", 600).returncode == 124
    wait_until(Path("ended").exists)
    assert "job.hang" in Path("log").read_text()


def test_with_report_the_job_goes_on_and_may_get_over_it():
    source = f"""
        import sys, time
        input()
        for step in range({round(3 * TIMEOUT / 0.05)}): print(step, flush=True); time.sleep(0.05)
        sys.exit(3)
    """
    with supervising(*watch("--hang-action", "report"), *script(source)) as job:
        assert next(line for line in job.stderr if line.strip()).startswith(
            "cutriage: Nothing made progress"
        )
        job.communicate("go on\n", timeout=60)
    assert job.returncode == 3
    report = analyze()
    assert cause(report) != "job.hang"
    assert any("The job then carried on" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("number", "handler", "code"),
    [
        (signal.SIGTERM, "signal.SIG_DFL", -signal.SIGTERM),
        (signal.SIGTERM, "lambda *_: int('stop')", 1),
        (signal.SIGINT, "signal.default_int_handler", -signal.SIGINT),
    ],
    ids=["killed", "its handler raises", "Ctrl-C"],
)
def test_a_reported_hang_stays_the_cause_when_the_job_is_then_stopped(number, handler, code):
    source = f"    import signal; signal.signal({int(number)}, {handler}){SLEEPER}"
    with supervising(*watch("--hang-action", "report"), *script(source)) as job:
        assert any("job.hang" in line for line in job.stderr)
        job.send_signal(number)
        assert job.wait(60) == code
    assert cause(analyze()) == "job.hang"


def test_without_ptrace_a_hang_is_still_ended_and_the_report_says_what_is_missing():
    done = execute(PROGRAMS / "without_ptrace", CUTRIAGE, *watch(), "sleep", 600)
    assert done.returncode == 124
    report = analyze()
    assert cause(report) == "job.hang"
    assert any("ptrace was refused" in note for note in report["notes"])


def test_a_damaged_file_of_snapshots_costs_a_note():
    watched_for_hang("sleep", 600)
    (file,) = Path("out").glob("*/hang.json")
    stored = json.loads(file.read_text())
    for key, value in [("texts", []), ("stacks", []), ("frames", [[1]]), ("processes", 7)]:
        file.write_text(json.dumps({**stored, key: value}))
        assert any("hang.json is damaged" in note for note in analyze()["notes"])


@pytest.mark.slow
def test_no_worker_is_left_behind_and_no_bystander_is_signalled():
    source = """
        import os, signal, time
        def start(then):
            if os.fork() == 0:
                os.setsid(); signal.signal(signal.SIGTERM, signal.SIG_IGN)
                then(); os.write(1, b"%d\\n" % os.getpid())
                os.execve("/bin/sleep", ["sleep", "600"], env)
        def daemonize():
            if os.fork(): os._exit(0)
        def hide():
            # With no variables and no injector, it is known only for having been seen.
            env.clear()
            if os.fork() == 0: return
            for _ in range(40): open("steps", "a").write("x" * 9999); time.sleep(0.05)
            os._exit(0)
        env = dict(os.environ)
        for then in (lambda: None, daemonize, hide): start(then)
        signal.signal(signal.SIGTERM, lambda *_: start(daemonize) or time.sleep(1) or os._exit(1))
        time.sleep(600)
    """
    with started("sleep", 600) as bystander:
        done = watched_for_hang(*script(source), timeout=120)
        assert bystander.poll() is None
    workers = [int(pid) for pid in done.stdout.split()]
    assert (done.returncode, len(workers)) == (124, 4)
    assert [pid for pid in workers if not has_ended(pid)] == []
