"""--fail-on ends a job at trouble that it would live through, and --on-failure tells somebody."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness.confirming import confirm, script, verdicts
from harness.launchers import finish, srun, start
from harness.processes import children_of, has_ended, name_of, supervising, wait_until
from harness.product import CUTRIAGE, INJECTOR, analyze, assert_one_line, cause, cutriage, flat
from harness.troubles import GOOGLETEST, SIMULATED, job, line, sweep

CAUSES = {
    "crash": ("segv()", "crash.native"),
    "oom": ("oom()", "gpu-oom.huge-request"),
    "nan": ("nan()", "app.nan"),
}


def failing_on(kinds, *command, **options):
    arguments = ["run", "--out", "out", "--fail-on", kinds, "--", *command]
    return supervising(*arguments, env=SIMULATED, **options)


def status_of(kinds, *command):
    with failing_on(kinds, *command) as process:
        process.communicate(timeout=60)
        return process.returncode


@pytest.mark.slow
@pytest.mark.parametrize("kind", CAUSES)
def test_an_event_ends_a_job_that_would_go_on(kind):
    code, expected = CAUSES[kind]
    with failing_on("crash,oom,nan", "bash", "-c", f"{line(code)}; cat") as process:
        assert process.wait(timeout=60) == 123
    report = analyze()
    assert (report["failed"], cause(report)) == (True, expected)


def test_a_child_that_raised_is_the_verdict_though_the_next_has_started():
    steps = line("train(*[2.5] * 20)")
    with failing_on("crash", "bash", "-c", f"{line('exc()')}; {steps}; cat") as process:
        assert process.wait(timeout=60) == 123
    assert "ValueError" in analyze()["diagnoses"][0]["summary"]


def test_the_prove_it_line_asks_for_the_same_ending():
    assert status_of("crash", "bash", "-c", line("segv()") + " --fp16; true") == 123
    assert analyze()["prove_it"][:5] == ["cutriage", "confirm", "--fail-on", "crash", "--"]


@pytest.mark.parametrize("kind", CAUSES)
def test_an_event_fails_a_job_that_has_exited_with_0(kind):
    code, expected = CAUSES[kind]
    assert status_of(kind, *sweep(code)) == 123
    assert cause(analyze()) == expected


@pytest.mark.parametrize("mode", ["terminal", "w", "a"])
@pytest.mark.slow
def test_output_is_watched_wherever_it_goes(mode):
    master, terminal = pty.openpty()
    with Path("log").open("w" if mode == "terminal" else mode) as file:
        output = terminal if mode == "terminal" else file
        with failing_on("nan", *job("nan(); wait()"), stdout=output) as process:
            assert process.wait(timeout=60) == 123
            assert "since step 3" in flat(process.stderr.read())
    os.close(master)
    os.close(terminal)


@pytest.mark.slow
def test_the_job_gets_sigterm_and_no_worker_is_left():
    worker = "(trap '' TERM; exec sleep 600) & echo $! >worker"
    text = f"trap 'touch saved; exit' TERM; {worker}; {line('nan()')}; wait"
    with failing_on("nan", "bash", "-c", text) as process:
        assert process.wait(timeout=60) == 123
    assert Path("saved").exists()
    assert has_ended(int(Path("worker").read_text()))


# The pauses outlast the two analyses that would end the job.
@pytest.mark.parametrize(
    ("kinds", "code"),
    [
        ("oom,crash", "nan(); time.sleep(4)"),
        ("nan", "skipped_step(); time.sleep(4)"),
        ("oom", "pool_retries(4); time.sleep(2)"),
    ],
)
@pytest.mark.slow
def test_other_events_let_the_job_go_on(kinds, code):
    assert status_of(kinds, *job(code)) == 0


@pytest.mark.slow
def test_passing_death_tests_are_no_crash():
    options = ["--gtest_filter=PassingDeath*", "--gtest_repeat=60"]
    assert status_of("crash", GOOGLETEST, *options) == 0


@pytest.mark.slow
def test_a_crash_that_a_running_pytest_test_expects_is_no_crash():
    Path("test_dies.py").write_text(
        "import subprocess, time\n"
        f"def test_dies(): assert subprocess.call({job('segv()')}) == -11; time.sleep(4)\n"
    )
    assert status_of("crash", sys.executable, "-m", "pytest", "-q", "test_dies.py") == 0


def test_a_job_that_fails_by_itself_keeps_its_ending():
    assert status_of("crash", *job("segv()")) == -signal.SIGSEGV


def test_the_job_outlives_its_watcher_and_is_still_failed_at_its_end():
    with failing_on("nan", *job("wait(); nan()")) as process:

        def watchers():
            return [pid for pid in children_of(process.pid) if name_of(pid) == "alarm-watch"]

        wait_until(watchers)
        os.kill(watchers()[0], signal.SIGKILL)
        assert "step 6" in process.communicate(timeout=60)[0]
        assert process.returncode == 123


@pytest.mark.slow
def test_all_ranks_end_with_one_report_and_one_hook():
    variables = {"CUTRIAGE_FAIL_ON": "nan", "CUTRIAGE_ON_FAILURE": "cat >>hooked"}
    codes = ["wait()", "nan(); wait()", "wait()"]
    ranks = [start(line(code), {**srun(rank, 3), **variables}) for rank, code in enumerate(codes)]
    assert [rank.wait(timeout=60) for rank in ranks] == [123] * 3
    assert finish(ranks).count("cutriage:") == 1
    summary = json.loads(Path("hooked").read_text())
    assert (summary["cause"], summary["rank"]) == ("app.nan", 1)


def test_a_wrong_kind_is_bad_usage():
    assert_one_line(cutriage("run", "--fail-on", "nan,stop", "true"), 125, "--fail-on", "stop")
    done = cutriage("run", "true", env={"CUTRIAGE_FAIL_ON": "hang"})
    assert_one_line(done, 125, "CUTRIAGE_FAIL_ON")


def test_confirm_takes_a_nan_for_the_failure():
    body = 'steps 3; for i in 4 5 6 7; do echo "step $i loss ${LOSS:-nan}"; done'
    report = confirm("--fail-on", "nan", "--try", "LOSS=0.5", "--", script(body))
    assert verdicts(report)["LOSS"] == "confirmed"


def test_the_hook_gets_the_summary_and_no_word_of_the_job_is_run():
    options = ["--summary-file", "summary.json", "--on-failure", "cat >hooked; echo sent; exit 9"]
    done = cutriage("run", *options, "--", *job("raise KeyError('$(touch run)')"))
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.endswith("sent\ncutriage: the command of --on-failure exited with 9\n")
    assert Path("hooked").read_text() == Path("summary.json").read_text()
    assert "$(touch run)" in json.loads(Path("hooked").read_text())["summary"]
    assert not Path("run").exists()


def test_the_hook_runs_once_and_without_the_injector():
    variables = {"LD_PRELOAD": INJECTOR, "CUTRIAGE_ON_FAILURE": "cat /proc/self/maps >>hooked"}
    inner = [CUTRIAGE, "run", "--", "false"]
    assert cutriage("run", "--", *inner, env=variables).returncode == 1
    maps = Path("hooked").read_text()
    assert maps.count("[stack]") == 1
    assert "libcutriage" not in maps


def test_the_hook_hears_of_a_command_that_cannot_start():
    assert cutriage("run", "--on-failure", "cat >hooked", "./missing").returncode == 127
    assert json.loads(Path("hooked").read_text())["exit_code"] == 127


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_stuck_hook_is_killed_and_never_changes_the_exit_code(number):
    hook = "sleep 600 & echo $! >sleeper; touch begun; wait"
    command = ["run", "--on-failure", hook, "sh", "-c", "exit 3"]
    with supervising(*command, stderr=subprocess.DEVNULL) as process:
        wait_until(Path("begun").exists)
        process.send_signal(number)
        assert process.wait(timeout=10 if number == signal.SIGINT else 60) == 3
    wait_until(lambda: has_ended(int(Path("sleeper").read_text())))
