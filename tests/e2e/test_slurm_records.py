"""What the one-node Slurm cannot be made to do, from records and variables that are set by hand."""

import json
import os
import re
import time
from pathlib import Path

import pytest
import yaml

from harness.launchers import finish, srun, start
from harness.product import CRASHER, ROOT, analyze, assert_one_line, cause, cutriage

COLUMNS = "JobID|JobIDRaw|State|ExitCode|Start|End|NNodes|ReqMem|MaxRSS|WorkDir"
NOW = time.strftime("%Y-%m-%dT%H:%M:%S")
KEY_ERROR = 'Traceback (most recent call last):\n  File "train.py", line 7, in main\nKeyError: 1\n'


def command(name, script):
    Path("bin", name).write_text(f"#!/bin/sh\n{script}\n")
    Path("bin", name).chmod(0o755)


@pytest.fixture(autouse=True)
def _no_cluster(_own_folder, monkeypatch):
    Path("bin").mkdir()
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")
    command("scontrol", "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1")
    command("sacct", "echo 'Slurm accounting storage is disabled' >&2; exit 1")


def account(state, steps=(), start=NOW, end=NOW, status="0:0", output=""):
    """Job 812 asked for 8 GiB on each of two nodes."""
    rows = [COLUMNS, f"812|812|{state}|{status}|{start}|{end}|2|16G||{Path.cwd()}", *steps]
    Path("bin/table").write_text("\n".join(rows) + "\n")
    command(
        "sacct",
        f"""case "$*" in
    *WorkDir) cat '{Path("bin/table").resolve()}' ;;
    *StdOut) printf '%s\\n' 'JobID|StdOut' '812|{output}' ;;
    *) exit 1 ;;
esac""",
    )


def test_a_log_named_with_the_restart_count_and_the_sluid_is_found():
    account("FAILED", status="1:0", output="%j-%r-%S.txt")
    Path("812-0-s8FXJCCS3F9Z00.txt").write_text("OSError: [Errno 28] No space left on device\n")
    assert analyze("--slurm", 812)["diagnoses"][0]["cause"] == "job.disk-full"


def test_a_step_that_ran_out_of_memory_gets_a_line_for_sbatch():
    account("FAILED", [f"812.0|812.0|OUT_OF_MEMORY|0:125|{NOW}|{NOW}|2||7340032K|"], status="1:0")
    best = analyze("--slurm", 812)["diagnoses"][0]
    assert (best["cause"], best["confidence"]) == ("host-oom.killed", "certain")
    assert "#SBATCH --mem=12G." in best["fixes"][0]
    assert re.search(r"8(\.0)? GiB that the job was allowed .* hold 7(\.0)? GiB", best["fixes"][0])


@pytest.mark.parametrize(
    ("state", "status", "expected"),
    [
        ("COMPLETED", "0:0", None),
        ("FAILED", "3:0", "unknown"),
        ("FAILED", "0:11", "crash.native"),
        ("NODE_FAIL", "0:0", "job.terminated"),
    ],
)
def test_slurms_record_alone_gives_what_it_can(state, status, expected):
    account(state, [f"812.batch|812.batch|CANCELLED|0:15|{NOW}|{NOW}|1|||"], status=status)
    assert cause(analyze("--slurm", 812)) == expected


def test_the_time_limit_does_not_hide_a_crash_for_which_the_other_ranks_waited():
    account("TIMEOUT")
    waiting = start("echo; read go; kill $$", srun(0, 2, job=812))
    waiting.stdout.readline()
    finish([start(f"exec {CRASHER} null_write", srun(1, 2, job=812)), waiting])
    report = analyze("--slurm", 812)
    assert (cause(report), "is TIMEOUT" in report["notes"][0]) == ("crash.native", True)


def test_of_a_log_that_is_appended_to_only_the_latest_run_counts():
    account("FAILED", status="1:0", output="%5j.log")
    ending = (
        "slurmstepd: error: *** JOB 812 ON n1 CANCELLED AT 2020-01-01T00:00:00 DUE TO PREEMPTION"
    )
    Path("00812.log").write_text(f"Killed\n{ending} ***\n{KEY_ERROR}")
    (only,) = analyze("--slurm", 812)["diagnoses"]
    assert (only["cause"], only["evidence"][0]["line"]) == ("app.error", 5)


def test_the_latest_run_of_a_log_loses_its_own_prefix():
    account("FAILED", status="1:0", output="%j.log")
    Path("812.log").write_text(
        "slurmstepd: error: *** JOB 812 ON n1 CANCELLED AT 2020-01-01T00:00:00 ***\n"
        "<box 7> loading\n<box 7> warming up\n<box 7> KeyError: 'label'\n"
    )
    best = analyze("--slurm", 812)["diagnoses"][0]
    assert (best["cause"], best["evidence"][0]["line"]) == ("app.error", 4)


def test_what_another_job_left_under_the_same_name_is_left_out():
    Path("train.log").write_text(KEY_ERROR)
    account("COMPLETED", start="2020-01-01T00:00:00", end="2020-01-01T01:00:00", output="train.log")
    report = analyze("--slurm", 812)
    assert (report["failed"], "train.log was left out" in report["notes"][1]) == (False, True)
    assert cause(analyze("--slurm", 812, "train.log")) == "app.error"

    cutriage("run", "--out", "out", CRASHER, "null_write", env={"SLURM_JOB_ID": 812})
    account("COMPLETED", start="2090-01-01T00:00:00", end="2090-01-01T01:00:00")
    assert analyze("--slurm", 812)["failed"] is False


def test_a_fixed_name_that_was_written_after_the_end_is_not_trusted(monkeypatch):
    Path("seq812").mkdir()
    Path("seq812/bin").symlink_to("../bin")
    monkeypatch.chdir("seq812")
    ended = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(time.time() - 60))
    Path("812").mkdir()
    for name in ("train8128.log", "812/train.log"):
        Path(name).write_text(KEY_ERROR)

    def report(state, output):
        account(state, start=ended, end=ended, output=output)
        return analyze("--slurm", 812)

    completed, failed = report("COMPLETED", "train8128.log"), report("FAILED", "train8128.log")
    assert (completed["failed"], "left out" in completed["notes"][1]) == (False, True)
    assert (cause(failed), "may be a later job's" in failed["notes"][1]) == ("app.error", True)
    for output in ("%j/train.log", "812/train.log"):
        own = report("FAILED", output)
        assert (cause(own), "later job" in " ".join(own["notes"])) == ("app.error", False)


def test_a_tasks_number_is_not_taken_for_a_jobs_id():
    others = ["slurm-800_12.out", "job800_12.out", "net.800.12.err", "slurm-790_812.out"]
    for name in [*others, "net-7_12_3.out"]:
        Path(name).write_text(KEY_ERROR)
    assert_one_line(cutriage("analyze", "--slurm", 12), 2, "found nothing")
    Path("gpt2_812.out").write_text("SLURM_JOB_ID=812\nstep 1\n")
    report = analyze("--slurm", 812)
    assert (report["failed"], "/gpt2_812.out." in report["notes"][0]) == (False, True)


def test_a_number_in_a_files_name_does_not_make_it_the_jobs_log():
    Path("logs").mkdir()
    for name in ("logs/eval_step_812.log", "job790_812.out", "logs/eval_812_3.log"):
        Path(name).write_text(f"Submitted batch job 812\nJob ID: 8120\n{KEY_ERROR}")
    assert_one_line(cutriage("analyze", "--slurm", 812), 2, "found nothing", "eval_step_812.log")
    assert cause(analyze("--slurm", 812, "job790_812.out")) == "app.error"

    account("COMPLETED", output="gone-%j.out")
    report = analyze("--slurm", 812)
    assert report["failed"] is False
    assert re.search("Not read.*eval_step_812.log", " ".join(report["notes"]))


def test_a_log_that_names_the_job_is_read_with_its_other_stream():
    Path("net-812.out").write_text(KEY_ERROR)
    Path("net-812.err").write_text("srun: job 812 queued and waiting for resources\n")
    assert cause(analyze("--slurm", 812)) == "app.error"


def test_a_failure_is_not_forgotten_because_the_same_words_then_succeeded():
    for seed in (1, 0):
        finish([start("exit $SEED", {"SLURM_JOB_ID": 812, "SEED": seed})])
    now = time.strftime("%Y-%m-%dT%H:%M:%S")
    account("FAILED", status="1:0", start=NOW, end=now)
    failed = analyze("--slurm", 812)
    assert json.loads(Path(failed["folder"], "run.json").read_text())["exit_code"] == 1
    account("TIMEOUT", start=NOW, end=now)
    timed_out = analyze("--slurm", 812)
    assert "time limit" in timed_out["diagnoses"][0]["summary"]
    assert failed["folder"] in " ".join(timed_out["notes"])
    assert "Each command" not in " ".join(failed["notes"] + timed_out["notes"])


def test_with_no_slurm_at_all_logs_are_found_by_their_names():
    Path("logs").mkdir()
    texts = {
        "slurm-800_1.out": "step 1\n",
        "net-800_10.err": f"SLURM_ARRAY_JOB_ID=800 SLURM_ARRAY_TASK_ID=10\n{KEY_ERROR}",
        "slurm-8000.out": "Killed\n",
    }
    for name, text in texts.items():
        Path("logs", name).write_text(text)
    assert analyze("--slurm", "800_1")["failed"] is False
    report = analyze("--slurm", 800)
    assert (cause(report), "job 800_10." in report["notes"][0]) == ("app.error", True)
    assert "#SBATCH --mem=" in " ".join(analyze("--slurm", 8000)["diagnoses"][0]["fixes"])

    done = cutriage("analyze", "--slurm", 8000, "-o", "logs/slurm-8000.out")
    assert_one_line(done, 2, "would overwrite")
    assert_one_line(cutriage("analyze", "--slurm", 80), 2, "job 80", "storage is disabled")
    assert_one_line(cutriage("analyze", "--slurm", 800, "nowhere"), 2, "nowhere: No such file")
    for wrong in ("", "812.0", "8;ls"):
        assert_one_line(cutriage("analyze", "--slurm", wrong), 2, "needs a job id")


def test_tasks_and_requeues_do_not_share_a_folder_whatever_names_the_job():
    array = {"CUTRIAGE_JOB": "net", "SLURM_ARRAY_JOB_ID": 800, "RANK": 0}
    runs = [(801, 1, 0), (802, 2, 0), (802, 2, 1)]
    for job, task, restarts in runs:
        env = {"SLURM_JOB_ID": job, "SLURM_ARRAY_TASK_ID": task, "SLURM_RESTART_COUNT": restarts}
        finish([start("true" if task == 1 else "exit 3", {**array, **env})])
    names = sorted(path.name for path in Path("out").iterdir())
    assert names == ["net-task1", "net-task2", "net-task2-restart1"]
    for wanted in ("800", "800_2", "802"):
        assert analyze("--slurm", wanted)["folder"].endswith("out/net-task2-restart1")


def test_sbatch_gets_a_warning_and_none_of_our_variables():
    command("sbatch", 'echo "$@" "$LD_PRELOAD$CUTRIAGE_JOB_FOLDER"; exit 3')
    for words in (["sbatch"], ["env", "A=1", "bin/sbatch"]):
        done = cutriage("run", "--", *words, "train.sh")
        assert (done.returncode, done.stdout) == (3, "train.sh \n")
        assert "only the submission" in done.stderr
        assert done.stderr.endswith("srun cutriage run -- python train.py\n")
    assert cutriage("run", "--", "echo", "sbatch").stderr == ""


NOT_FOR_A_CLUSTER = re.compile(
    r"sudo|as root|cap-add|CUDA_VISIBLE_DEVICES=|(free|another) GPU|Use GPU|restart the machine"
    r"|reload the|Or update the driver|dmesg -T|(Look|Check) [^.]*dmesg"
)


def example_logs():
    for path in sorted((ROOT / "rules").glob("*.yaml")):
        for rule in yaml.safe_load(path.read_text()).get("rules", []):
            logs = [each for each in rule["examples"]["match"] if isinstance(each, str)]
            yield from ((rule["id"], log) for log in logs)


@pytest.mark.slow
def test_no_rule_suggests_root_or_a_gpu_outside_the_allocation():
    def fixes(log):
        report = json.loads(cutriage("analyze", "--format", "json", "-", input=log).stdout)
        return " ".join(fix for each in report["diagnoses"] for fix in each["fixes"])

    assert NOT_FOR_A_CLUSTER.search(fixes("==ERROR== ERR_NVGPUCTRPERM"))
    logs = list(example_logs())
    assert len(logs) > 100
    for rule, log in logs:
        assert not NOT_FOR_A_CLUSTER.search(fixes(f"srun: job 7 queued\n{log}")), rule
