"""`cutriage run` must be invisible to a healthy job: its files, bytes and ending."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness.processes import children_of, state_of, wait_until
from harness.product import (
    CRASHER,
    CUTRIAGE,
    INJECTOR,
    analyze,
    assert_one_line,
    cause,
    cutriage,
    execute,
    supervised,
)

RUN = [CUTRIAGE, "run", "--"]


def shell(script):
    """$RUN in the script stands for `cutriage run --`."""
    return execute("bash", "-c", script, env={"RUN": f"{CUTRIAGE} run --"})


def test_stdin_and_every_byte_of_both_outputs_pass_through():
    data = bytes(range(256)) * 20000
    done = cutriage("run", "--", "sh", "-c", "tee copy; cat copy >&2", input=data, text=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, data, data)


def test_lines_keep_their_order_when_both_outputs_are_one_pipe():
    script = "for i in $(seq 500); do echo out $i; echo err $i >&2; done"
    done = cutriage("run", "--", "sh", "-c", script, stderr=subprocess.STDOUT)
    assert done.stdout == execute("sh", "-c", script, stderr=subprocess.STDOUT).stdout


def test_a_file_stays_a_file_and_only_this_jobs_part_of_it_is_evidence():
    Path("log").write_text("RuntimeError: CUDA error: out of memory\n")
    code = "import os; os.fsync(1); {}['label']"
    with Path("log").open("a") as log:
        supervised(sys.executable, "-c", code, stdout=log, stderr=log)
    report = analyze()
    assert [each["cause"] for each in report["diagnoses"]] == ["app.error"]
    assert "KeyError" in report["diagnoses"][0]["summary"]


def test_a_healthy_job_sees_nothing_of_ours_and_leaves_nothing():
    done = cutriage("run", "--", "ls", "-A", ".", "/proc/self/fd")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == execute("ls", "-A", ".", "/proc/self/fd").stdout
    assert list(Path().iterdir()) == list(Path(os.environ["TMPDIR"]).iterdir()) == []


def test_a_failure_is_kept_privately_in_the_default_run_folder():
    done = cutriage("run", "--", "sh", "-c", "echo last words >&2; exit 3")
    assert done.returncode == 3
    (folder,) = Path("cutriage-runs").iterdir()
    assert folder.stat().st_mode & 0o777 == 0o700
    assert done.stderr.startswith("last words\n")
    assert done.stderr.endswith(f"{folder}/report.html\n")
    assert cause(analyze("cutriage-runs")) == "unknown"


@pytest.mark.parametrize(
    "ending",
    ["exit 0", "exit 1", "exit 125", "exit 255", "kill -TERM $$", "kill -KILL $$", "kill -40 $$"],
)
def test_the_ending_is_the_jobs(ending):
    assert (
        cutriage("run", "--", "sh", "-c", ending).returncode
        == execute("sh", "-c", ending).returncode
    )


def test_the_jobs_arguments_are_its_own():
    words = ["--out", "-h", "--", "", "a b", "[x,y]", "analyze"]
    for separator in (["--"], []):
        assert cutriage("run", *separator, "printf", "%s|", *words).stdout == "|".join(words) + "|"


def test_ignored_and_blocked_signals_are_inherited_as_they_were():
    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    command = ["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"]
    assert (
        execute(*RUN, *command, preexec_fn=prepare).stdout
        == execute(*command, preexec_fn=prepare).stdout
    )


def test_closed_standard_descriptors_stay_closed():
    script = (
        "$RUN sh -c 'test -e /proc/$$/fd/0 || test -e /proc/$$/fd/1 || echo closed >&2' <&- >&-"
    )
    assert shell(script).stderr == "closed\n"


def test_the_job_gets_sigpipe_when_its_reader_goes():
    assert shell("$RUN yes 2>/dev/null | head -1; echo ${PIPESTATUS[0]}").stdout == "y\n141\n"


def test_the_reader_sees_the_end_when_the_job_closes_its_output():
    job = "exec >&-; until test -e seen; do sleep 0.02; done"
    assert shell(f"$RUN sh -c '{job}' | (cat; touch seen)").returncode == 0


def test_a_slow_reader_loses_nothing():
    # The reader's delay is what is tested: the pipe fills up in the meantime.
    assert shell("$RUN head -c 300000 /dev/zero | (sleep 0.5; wc -c)").stdout == "300000\n"


def test_a_child_that_outlives_the_job_neither_holds_it_up_nor_loses_its_output():
    job = "(until test -e returned; do sleep 0.02; done; echo late) & echo early"
    assert shell(f"$RUN sh -c '{job}'; touch returned").stdout == "early\nlate\n"


def test_only_the_head_and_the_tail_of_long_output_are_kept():
    done = supervised("sh", "-c", "seq 3000000; exit 1")
    assert done.returncode == 1
    (log,) = Path("out").glob("*/stdout.log")
    text = log.read_text()
    assert len(text) < 1_400_000
    assert text.startswith("1\n2\n")
    assert text.endswith("\n2999999\n3000000\n")


def test_many_runs_share_a_folder_and_the_newest_is_analyzed():
    for code in (3, 4, 5):
        supervised("sh", "-c", f"exit {code}")
    report = analyze()
    assert "code 5" in report["diagnoses"][0]["summary"]
    assert "newest of 3 jobs" in report["notes"][0]


def test_the_innermost_of_two_wrappers_owns_the_crash():
    done = cutriage(
        "run", "--out", "outer", "--", CUTRIAGE, "run", "--out", "out", "--", CRASHER, "bus"
    )
    assert done.returncode == -signal.SIGBUS
    assert len(list(Path("out").glob("*/*.rec"))) == 1
    # The inner cutriage is the outer one's job, and gets a file if naming takes it 16 MiB.
    for file in Path("outer").glob("*/*.rec"):
        report = analyze(file)
        assert (report["failed"], report["processes"][0]["command"][0]) == (False, str(CUTRIAGE))


def test_it_works_from_a_path_with_a_space():
    for source, folder in ((CUTRIAGE, "my tools/bin"), (INJECTOR, "my tools/lib")):
        Path(folder).mkdir(parents=True)
        shutil.copy(source, folder)
    done = execute("my tools/bin/cutriage", "run", "--out", "my runs", "--", CRASHER, "null_write")
    assert "crash_null_write" in done.stderr


def test_with_an_unwritable_run_folder_the_job_runs_and_one_line_says_so():
    Path("file").touch()
    done = cutriage("run", "--out", "file/out", "--", "echo", "ran")
    assert done.stdout == "ran\n"
    assert_one_line(done, 0, "cannot write to file/out", "Not a directory")
    assert "crash_bus" in cutriage("run", "--out", "file/out", "--", CRASHER, "bus").stderr


def test_where_nothing_can_be_recorded_the_job_runs_and_one_line_says_so():
    done = shell("ulimit -f 0; $RUN sh -c 'echo ran; exit 7'")
    assert done.stdout == "ran\n"
    assert_one_line(done, 7, "File too large", "without recording")


def test_without_its_library_the_job_runs_and_one_line_says_so():
    shutil.copy(CUTRIAGE, ".")
    assert_one_line(
        execute("./cutriage", "run", "--", "true"), 0, "libcutriage.so", "without recording"
    )


def test_a_job_that_deletes_its_run_folder_keeps_its_ending():
    done = supervised("sh", "-c", "rm -r out; echo done; exit 9")
    assert (done.returncode, done.stdout) == (9, "done\n")


COUNT_SIGNALS = """
import os, signal, sys
number = int(sys.argv[1])
signal.pthread_sigmask(signal.SIG_BLOCK, [number])
print(os.getpid(), flush=True)
signal.sigwait([number])
count = 1
while signal.sigtimedwait([number], 0.4):
    count += 1
print(count)
"""


def signal_each_process(pid, number):
    for process in [pid, *children_of(pid)]:
        os.kill(process, number)


@pytest.mark.parametrize("send", [os.kill, os.killpg, signal_each_process])
@pytest.mark.parametrize(
    "number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGRTMIN + 1]
)
def test_a_signal_arrives_once_however_it_is_sent(send, number):
    command = [*RUN, sys.executable, "-c", COUNT_SIGNALS, str(int(number))]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        run.stdout.readline()
        send(run.pid, number)
        assert run.stdout.read() == "1\n"
    assert run.returncode == 0


def test_a_job_ended_from_outside_is_reported_as_that():
    with subprocess.Popen(
        [CUTRIAGE, "run", "--out", "out", "--", "sh", "-c", "echo; exec sleep 30"],
        stdout=subprocess.PIPE,
    ) as run:
        run.stdout.readline()
        run.terminate()
    assert run.returncode == -signal.SIGTERM
    best = analyze()["diagnoses"][0]
    assert (best["cause"], best["retry"]) == ("job.terminated", True)
    assert f"process {os.getpid()}" in best["evidence"][0]["text"]


def test_a_job_stopped_and_continued_by_its_own_pid_runs_to_its_end():
    with subprocess.Popen(
        [*RUN, "sh", "-c", "echo $$; kill -STOP $$; echo on"], stdout=subprocess.PIPE, text=True
    ) as run:
        job = int(run.stdout.readline())
        wait_until(lambda: state_of(run.pid) == "T", within=20)
        os.kill(job, signal.SIGCONT)
        assert (run.wait(20), run.stdout.read()) == (0, "on\n")


def is_pending(pid, number):
    mask = Path(f"/proc/{pid}/status").read_text().partition("ShdPnd:")[2].split()[0]
    return int(mask, 16) >> (number - 1) & 1


@pytest.mark.parametrize(
    ("first", "last"), [(signal.SIGCONT, signal.SIGTSTP), (signal.SIGTSTP, signal.SIGCONT)]
)
def test_a_stop_and_a_continue_in_quick_succession_keep_their_order(first, last):
    with subprocess.Popen(
        [*RUN, "sh", "-c", "echo $$; read -r _"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=os.setpgrp,
    ) as run:
        job = int(run.stdout.readline())
        os.kill(run.pid, first)
        while is_pending(run.pid, first):
            pass
        os.killpg(run.pid, last)
        # The test is that nothing follows: the first signal would have been passed on by now.
        time.sleep(0.3)
        state = state_of(job)
        os.killpg(run.pid, signal.SIGCONT)
    assert (state == "T") == (last == signal.SIGTSTP)
