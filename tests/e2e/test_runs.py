"""The verdict is about what ended the job: not an earlier run, a survived error or a quoted one."""

import json
import signal
import sys
from pathlib import Path

import pytest

from harness.product import (
    CRASHER,
    analyze,
    analyze_text,
    cause,
    cause_and_confidence,
    cutriage,
    flat,
    summary,
    supervised,
)

ECC = "RuntimeError: CUDA error: uncorrectable ECC error encountered"
OOM = "RuntimeError: CUDA error: out of memory"
KEY = "KeyError: 'mask'"
OPENING = "Loading the corpus from disk\n"


def caught(error):
    return f'Traceback (most recent call last):\n  File "net.py", line 7, in fetch\n{error}\n'


def uncaught(error):
    return caught(error).replace("\n", '\n  File "fit.py", line 90, in <module>\n', 1)


def steps(count, first=0):
    return "".join(f"step {first + n} loss 0.25\n" for n in range(count))


def causes(entries):
    return [entry["cause"] for entry in entries]


def script(text, name="job.py"):
    Path(name).write_text(text)
    return sys.executable, name


def test_appended_runs_get_a_row_each_and_the_last_is_the_verdict():
    runs = [
        "+ python fit.py --lr 1\n" + OPENING + uncaught(ECC),
        "+ python fit.py --lr 2\n" + OPENING + steps(9) + "Training complete.\n",
        "+ python fit.py --lr 3\n" + OPENING + uncaught(KEY),
    ]
    report = analyze_text("".join(runs))
    assert causes(report["history"]) == ["hardware.ecc", None, "app.error"]
    assert [run["command"][-1] for run in report["history"]] == ["1", "2", "3"]
    assert (causes(report["diagnoses"]), report["history"][0]["line"]) == (["app.error"], 6)
    triage = cutriage("triage", "--format", "json", "job.log")
    assert sorted(causes(json.loads(triage.stdout)["groups"])) == ["app.error", "hardware.ecc"]
    assert cutriage("should-retry", "job.log").returncode == 1


def test_a_rerun_that_is_still_training_is_no_failure_and_says_so():
    report = analyze_text(OPENING + uncaught(OOM) + OPENING + steps(4))
    assert (report["failed"], causes(report["history"])) == (False, ["gpu-oom", None])
    text = flat(cutriage("analyze", "job.log").stdout)
    assert "no failure found in the last run; the log does not show the job's end" in text


def test_output_that_python_flushes_after_its_traceback_is_no_recovery():
    script("for n in range(80): print(f'step {n} loss 0.25')\n{}['mask']\n", "fit.py")
    with Path("job.log").open("w") as log:
        supervised(
            sys.executable, "-m", "fit", stdout=log, stderr=log, env={"PYTHONUNBUFFERED": ""}
        )
    assert Path("job.log").read_text().index(KEY) < Path("job.log").read_text().index("step 0")
    assert KEY.split()[1] in summary(analyze())
    assert cause(analyze(next(Path("out").glob("*/output.log")))) == "app.error"


def test_a_rank_that_flushes_after_another_has_failed_is_no_new_run():
    lost = uncaught("RuntimeError: Connection closed by peer [10.0.0.2]:4000")
    report = analyze_text(OPENING + uncaught(KEY) + OPENING + steps(200) + lost)
    assert causes(report["history"]) == ["app.error"]


def test_a_sweeps_verdict_is_the_child_that_set_its_exit_code():
    script(
        "import ctypes, sys\n"
        "if sys.argv[1] == 'a': ctypes.string_at(0)\n"
        "if sys.argv[1] == 'b': int('twelve')\n"
        "if sys.argv[1] == 'd': {}['mask']\n"
    )
    supervised("bash", "-c", f"for each in a b c d; do {sys.executable} job.py $each; done")
    report = analyze()
    assert causes(report["history"]) == ["crash.native", "app.error", "app.error"]
    assert report["history"][0]["command"].endswith("job.py a")
    assert "ValueError" in report["history"][1]["summary"]
    assert "KeyError" in summary(report)


def test_each_cell_of_a_notebook_is_a_run():
    def cell(count, text):
        outputs = [{"output_type": "stream", "name": "stderr", "text": text}]
        return {"cell_type": "code", "execution_count": count, "outputs": outputs, "source": []}

    cells = [cell(1, uncaught(OOM)), cell(2, uncaught(KEY)), cell(3, "4\n")]
    report = analyze_text(json.dumps({"cells": cells, "nbformat": 4}, indent=1))
    assert causes(report["history"]) == ["gpu-oom", "app.error"]
    assert report["history"][0]["command"] == "In[1]"


@pytest.mark.parametrize("count", [2, 300])
def test_the_fatal_error_keeps_its_stack_however_many_were_survived(count):
    names = ("".join(chr(ord("k") + int(digit)) for digit in str(n)) for n in range(count))
    log = "".join(caught(f"OSError: cannot read {name}") + steps(5) for name in names)
    report = analyze_text(log + uncaught(KEY))
    assert summary(report) == "The program raised KeyError in fetch (net.py:7): 'mask'"
    assert [(each["cause"], each["count"]) for each in report["survived"]] == [("app.error", count)]


@pytest.mark.parametrize(
    "line",
    [
        f"Response: Restart the node if you see {ECC}",
        f'fatal_errors: ["{ECC}"]',
        f"    message = '{ECC}'",
        f"│ │    message = '{ECC}'     │ │",
        f"++ echo '{ECC}'",
        f"HEAD is now at 9f31c2d Retry after {ECC}",
    ],
)
def test_a_quoted_error_is_nothing(line):
    report = analyze_text(line + "\n", "--explain")
    assert (report["failed"], report["survived"]) == (False, [])
    assert "quoted" in [event["basis"] for event in report["events"]]


def test_a_line_that_only_mentions_an_error_is_never_certain():
    report = analyze_text("the probe said: uncorrectable ECC error encountered\n")
    assert cause_and_confidence(report) == ("hardware.ecc", "likely")
    assert cause_and_confidence(analyze_text(uncaught(ECC))) == ("hardware.ecc", "certain")


@pytest.mark.slow
@pytest.mark.parametrize("to_files", [False, True])
def test_work_on_stdout_shows_that_an_error_on_stderr_was_survived(to_files):
    # The pauses spread the work over several samples of the supervisor's clock.
    command = script(
        f"import sys, time\nprint({caught(OOM)!r}, file=sys.stderr, flush=True)\n"
        "for n in range(150): print(f'step {n} loss 0.25', flush=True); time.sleep(0.02)\n"
        "sys.exit('the score is too low')\n"
    )
    with Path("o").open("w") as out, Path("e").open("w") as err:
        supervised(*command, **({"stdout": out, "stderr": err} if to_files else {}))
    report = analyze()
    assert (cause(report), causes(report["survived"])) == ("unknown", ["gpu-oom"])
    assert "the score is too low" in str(report["diagnoses"][0]["evidence"])


def test_timestamps_put_the_two_logs_of_a_batch_job_on_one_clock():
    Path("fit.err").write_text(
        f"2026-05-04 10:00:00 ERROR - a batch failed\n{caught(OOM)}2026-05-04 10:00:01 INFO - ok\n"
    )
    Path("fit.out").write_text(
        "".join(f"2026-05-04 10:{n:02}:00 INFO - step {n} loss 0.25\n" for n in range(30))
    )
    report = analyze("fit.err", "fit.out")
    assert (cause(report), causes(report["survived"])) == (None, ["gpu-oom"])
    assert report["progress"]["elapsed_seconds"] == 29 * 60


def test_a_helpers_crash_is_survived():
    # The pauses spread the work over several samples of the supervisor's clock.
    supervised(
        *script(
            f"import subprocess, time\nsubprocess.run([{str(CRASHER)!r}, 'null_write'])\n"
            "for n in range(150): print(f'step {n} loss 0.25', flush=True); time.sleep(0.02)\n"
            "raise SystemExit(4)\n"
        )
    )
    report = analyze()
    assert (cause(report), causes(report["survived"])) == ("unknown", ["crash.native"])


def test_a_child_that_was_waited_for_is_the_cause_of_its_parents_error():
    script("{}['mask']\n", "child.py")
    supervised(
        *script("import subprocess, sys\nsubprocess.check_call([sys.executable, 'child.py'])")
    )
    report = analyze()
    assert ("child.py:1" in summary(report), len(report["history"])) == (True, 1)


def test_an_exception_is_followed_to_the_one_that_it_was_raised_from():
    supervised(
        *script(
            "def read():\n    open('vocabulary.txt')\n"
            "def build():\n    try:\n        read()\n"
            "    except OSError as error:\n        raise ValueError('no tokenizer') from error\n"
            "build()\n"
        )
    )
    best = analyze()["diagnoses"][0]
    assert "FileNotFoundError in read (job.py:2)" in best["summary"]
    assert [frame["function"] for frame in best["stack"]] == ["read", "build", "<module>"]
    assert "ValueError: no tokenizer" in [quote["text"] for quote in best["evidence"]]


def test_an_exceptions_text_may_span_lines():
    supervised(*script("raise RuntimeError('Cannot load Net:\\n\\tMissing key: head.bias')"))
    assert summary(analyze()).endswith("Cannot load Net: Missing key: head.bias")


@pytest.mark.parametrize(
    ("code", "expected"), [("{}['mask']", "app.error"), ("exit(3)", "unknown")]
)
def test_a_scripts_own_trap_is_no_stop_from_outside(code, expected):
    python, name = script(code)
    supervised("bash", "-c", f"trap 'kill 0' EXIT; {python} {name}", start_new_session=True)
    report = analyze()
    assert (cause(report), report["diagnoses"][0]["retry"]) == (expected, False)


def test_a_line_that_somebody_else_appended_to_the_jobs_log_is_only_possible():
    with Path("both.log").open("a") as log:
        supervised("sh", "-c", f"(echo '{ECC}' >> both.log); exit 3", stdout=log, stderr=log)
    assert cause_and_confidence(analyze()) == ("hardware.ecc", "possible")


def test_an_unknown_ending_shows_the_lines_that_the_healthy_part_lacks():
    routine = "could not reach the dashboard\n"
    ending = "the shard index is invalid\n" + routine + "Process finished with exit code 7\n"
    best = analyze_text(routine + steps(20) + ending)["diagnoses"][0]
    quoted = [quote["text"] for quote in best["evidence"] if quote["line"]]
    assert best["cause"] == "unknown"
    assert quoted == ["Process finished with exit code 7", "the shard index is invalid"]


def test_a_handlers_own_words_for_a_signal_are_a_crash():
    assert cause(analyze_text(steps(5) + "Signal 11 received\n")) == "crash.native"


def test_a_crash_at_shutdown_says_that_the_work_was_done():
    supervised(
        *script(
            "import ctypes\nlibc = ctypes.CDLL(None)\nlibc.on_exit(libc.puts, None)\n"
            "print('Training finished.')\nraise SystemExit(8)\n"
        )
    )
    report = analyze()
    assert "Its work was done: the crash came at shutdown" in summary(report)
    assert report["progress"]["finished"]


def test_a_crash_at_shutdown_does_not_hide_the_exception_before_it():
    crash = "import atexit, ctypes; atexit.register(ctypes.string_at, 0)\n"
    assert supervised(*script(crash + "{}['mask']")).returncode == -signal.SIGSEGV
    report = analyze()
    assert "raised KeyError" in summary(report)
    assert "also crashed (SIGSEGV) as Python shut down" in report["notes"][0]


def test_run_adds_two_lines_to_a_traceback_that_speaks_for_itself():
    done = supervised(*script("{}['mask']"))
    assert len(done.stderr.split(KEY + "\n\n")[1].splitlines()) == 2


def test_ctrl_c_gets_no_retry():
    assert analyze_text(uncaught("KeyboardInterrupt"))["diagnoses"][0]["retry"] is False


def test_the_batch_size_that_a_log_shows_is_not_lowered_below_one():
    fixes = analyze_text("Namespace(batch_size=1)\n" + uncaught(OOM))["diagnoses"][0]["fixes"]
    assert 0 < len(fixes) <= 3
    assert not [fix for fix in fixes if "batch size" in fix or "FSDP" in fix]


def test_explain_tells_why_each_rule_won_or_lost():
    analyze_text(caught(OOM) + steps(9) + uncaught(KEY))
    text = flat(cutriage("analyze", "--explain", "job.log").stdout)
    assert "undecided-device-oom lost: work worth 9 lines of progress followed" in text
    assert "python-exception won" in text


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (
            " 12%|█▏        | 120/1000 [1:02:03<7:35:00, 31.0s/it]\n"
            "\r 50%|█████     | 4/8 [00:01<00:01,  3.00it/s]\x1b[A\n",
            {"step": 120, "total_steps": 1000, "elapsed_seconds": 3723, "finished": False},
        ),
        (
            "Epoch 2: saving model to runs/best.keras\nEpoch 3/10\n"
            " 40/500 ━━━━━━━━━━━━━━━━━━━━ 3s 9ms/step - accuracy: 0.71 - loss: 0.8123\n",
            {"step": 40, "epoch": 3, "loss": 0.8123, "checkpoint": "runs/best.keras"},
        ),
        (
            "  successfully saved checkpoint from iteration     500 to /data/gpt\n"
            " iteration      510/    9000 | consumed samples: 4080 | lm loss: 2.500000E+00 |\n",
            {"step": 510, "total_steps": 9000, "loss": 2.5, "checkpoint": "/data/gpt"},
        ),
        ("Loading checkpoint shards:  50%|█████     | 1/2 [00:03<00:03]\n", {"step": None}),
    ],
    ids=["tqdm", "keras", "megatron", "loading"],
)
def test_the_report_says_where_the_run_was(log, expected):
    progress = analyze_text(log + uncaught(KEY))["progress"]
    assert {key: progress[key] for key in expected} == expected


def test_a_warning_is_not_the_cause_of_a_later_stop():
    warning = "WARNING 05-04 10:00:00 [plan.py:7] falling behind: invalid device ordinal\n"
    assert cause(analyze_text(warning + "Received SIGTERM: 15\n")) == "job.terminated"


def test_the_prove_it_line_of_a_hang_has_its_timeout():
    Path("job.py").write_text("import time\ntime.sleep(600)\n")
    command = [sys.executable, "job.py", "--fp16"]
    cutriage("run", "--out", "out", "--hang-timeout", "2s", "--", *command)
    assert analyze()["prove_it"][:5] == ["cutriage", "confirm", "--hang-timeout", "2s", "--"]


def test_a_caught_error_is_survived_if_the_other_log_shows_the_training_complete():
    Path("fit.err").write_text(caught(KEY))
    Path("fit.out").write_text(steps(9))
    assert cause(analyze("fit.err", "fit.out")) == "app.error"
    Path("fit.out").write_text(steps(9) + "Training complete.\n")
    assert cause(analyze("fit.err", "fit.out")) is None
