"""What `run` says of a job that exits with 0."""

import ctypes
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import frameworks
from harness.launchers import finish, srun, start
from harness.processes import supervising
from harness.product import analyze, cutriage, flat
from harness.troubles import GOOGLETEST, SIMULATED, job, line, sweep

LEAD = "cutriage: the job exited with 0"


def run(*command, options=(), **others):
    return cutriage(
        "run", "--summary-file", "summary.json", *options, "--", *command, env=SIMULATED, **others
    )


def notice(errors):
    lines = errors[errors.index(LEAD) :].splitlines()
    assert 2 <= len(lines) <= 4
    return "\n".join(lines[1:])


def told():
    return json.loads(Path("summary.json").read_text())


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("segv()", "SIGSEGV"),
        ("exc()", "ValueError"),
        ("nan()", "since step 3"),
        ("swallowed_oom()", "4 GiB"),
        ("oom()", "4 GiB"),
    ],
)
def test_trouble_is_told_and_its_recording_kept(code, words):
    done = run(*sweep("pass", code))
    assert done.returncode == 0
    assert words in notice(done.stderr)
    summary = told()
    assert (summary["failed"], summary["retry"], summary["cause"]) == (False, False, None)
    assert words in summary["summary"]
    report = analyze(summary["folder"])
    assert (report["failed"], report["diagnoses"]) == (False, [])


def test_many_troubles_fit_in_four_lines():
    done = run(*sweep(*(f"raise {name}Error(1)" for name in ("Key", "OS", "Value", "Type", "EOF"))))
    assert notice(done.stderr).endswith("And 2 more.")


def test_the_notice_is_masked_and_inert():
    secret = "hf_" + "aB3" * 12
    done = run(*sweep(f'raise ValueError("\\033[2J token={secret}")'))
    assert "ValueError" in notice(done.stderr)
    for text in (notice(done.stderr), told()["summary"]):
        assert secret not in text
        assert "\033" not in text


@pytest.mark.parametrize("code", ["train(2.5)", "skipped_step()", "pool_retries()", "search()"])
def test_what_a_job_got_past_is_not_told(code):
    done = run(*job(code), options=["--on-failure", "touch hooked"])
    assert (done.returncode, done.stderr) == (0, "")
    assert (told()["summary"], told()["folder"]) == (None, None)
    assert not Path("cutriage-runs").exists()
    assert not Path("hooked").exists()


def test_passing_death_tests_are_not_told():
    done = run(GOOGLETEST, "--gtest_filter=Passing*", stderr=subprocess.STDOUT)
    assert done.returncode == 0
    assert "cutriage" not in done.stdout
    assert not Path("cutriage-runs").exists()


@pytest.mark.parametrize(("words", "analyses"), [("INFO loss inference", 0), ("loss nan", 1)])
def test_only_a_job_that_leaves_a_sign_is_analyzed(words, analyses):
    """The rules are read once before the start, and again for each analysis."""
    Path("rules").mkdir()
    Path("rules/own.yaml").write_text("rules: []\n")
    libc, opened_and_closed, event_size = ctypes.CDLL(None), 0x30, 16
    with os.fdopen(libc.inotify_init(), "rb", buffering=0) as events:
        libc.inotify_add_watch(events.fileno(), b"rules/own.yaml", opened_and_closed)
        done = run("printf", f"{words}\\nloss 0.5\\n", options=["--rules", "rules"])
        assert (done.returncode, done.stderr) == (0, "")
        assert len(events.read(4096)) == 2 * event_size * (1 + analyses)


def stop(command, number, ready):
    options = ["--summary-file", "summary.json", "--retry-exit-code", 75]
    with supervising("run", *options, "--", *command) as process:
        assert any(ready in each for each in process.stdout)
        process.send_signal(number)
        assert process.wait(timeout=60) == 0
        return process.stderr.read()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_job_that_leaves_early_when_told_to_stop_is_told(number):
    errors = stop(job(f"leave_at({number:d}); train(2.5, 2.4); wait()"), number, "waiting")
    assert number.name in notice(errors)
    assert "before its work was done" in told()["summary"]


def rows_of_report():
    text = cutriage("analyze", told()["folder"], "--format", "markdown").stdout
    return flat(text).partition("Before it exited with 0")[::2]


def test_an_early_stop_is_not_said_to_be_survived_but_an_error_before_it_is():
    code = "leave_at(15); caught(); train(*[2.5] * 20); wait()"
    stop(job(code), signal.SIGTERM, "waiting")
    before, ending = rows_of_report()
    assert "he job was told to stop, and exited with 0" in before
    assert "ValueError" in before.partition("Errors that did not end the job")[2]
    assert "before its work was done" in ending
    assert "job.terminated" not in before


@pytest.mark.parametrize("work", ["train(2.5, 2.4)", "pass"])
def test_a_hung_job_that_leaves_when_told_to_stop_is_told_and_did_not_survive_its_hang(work):
    options = ["--summary-file", "summary.json", "--hang-timeout", 0.5, "--hang-action", "report"]
    with supervising("run", *options, "--", *job(f"leave_at(15); {work}; wait()")) as process:
        assert any("job.hang" in each for each in process.stderr)
        process.terminate()
        errors = process.stderr.read()
        assert process.wait(timeout=60) == 0
    assert "SIGTERM" in notice(errors)
    assert "no clear progress for 0.5 s" in told()["summary"]
    before, ending = rows_of_report()
    assert "did not end the job" not in before
    assert "Nothing made progress" in ending
    listed = {each["cause"]: each["at_ending"] for each in analyze(told()["folder"])["survived"]}
    assert listed == {"job.hang": True, "job.terminated": True}


def test_a_server_that_is_stopped_is_not_told():
    assert stop(job("leave_at(15); wait()"), signal.SIGTERM, "waiting") == ""


def test_a_job_that_signals_its_own_group_was_not_told_to_stop():
    script = f"trap : TERM; {line('train(2.5, 2.4)')}; kill 0; read -r _ || true"
    with supervising("run", "--out", "out", "--", "bash", "-c", script) as process:
        assert process.communicate(timeout=60)[1] == ""
        assert process.returncode == 0


def test_only_one_rank_tells():
    ranks = [start(line("nan()"), srun(rank, 3), options=()) for rank in range(3)]
    assert finish(ranks).count(LEAD) == 1
    assert [rank.returncode for rank in ranks] == [0, 0, 0]


@pytest.mark.slow
def test_lightning_that_sigterm_stops_is_told():
    Path("lit.py").write_text("""
import lightning, torch
class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = torch.nn.Linear(8, 1)
    def training_step(self, batch, index):
        if index == 3:
            print("under way", flush=True)
        return self.net(batch).square().mean()
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.01)
quiet = {"logger": False, "enable_checkpointing": False}
trainer = lightning.Trainer(accelerator="cpu", max_epochs=99, **quiet)
trainer.fit(Model(), torch.utils.data.DataLoader(torch.randn(9999, 8)))
""")
    errors = stop([frameworks.python(), "lit.py"], signal.SIGTERM, "under way")
    assert notice(errors).count("told to stop") == 1
