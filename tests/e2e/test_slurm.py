"""Batch jobs under a real Slurm, with accounting and without."""

import json
import re
import sys
from pathlib import Path

import pytest

from harness.product import CRASHER, cause, crashed_frames, functions, parsed
from harness.slurm import in_slurm

pytestmark = pytest.mark.slow

FUNCTIONS = """
await() { until eval "$1"; do sleep 0.2; done; }
ended() { await '[ -z "$(squeue --noheader)" ]'; }
report() { name=$1; shift; cutriage analyze --format json -o "$TOP/$name.json" --slurm "$@"; }
# As if Slurm had long forgotten the job.
forget() { mkdir $TOP/bin; ln -s /bin/false $TOP/bin/scontrol; PATH=$TOP/bin:$PATH; }
TOP=$PWD
mkdir elsewhere
"""
WAIT = "sh -c 'touch started; exec sleep 200'"


def write_scripts(**scripts):
    for name, text in scripts.items():
        Path(f"{name}.sh").write_text(f"#!/bin/bash\n{text}\n")


def succeed(script, **options):
    done = in_slurm(FUNCTIONS + script, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def report(name):
    return parsed(Path(f"{name}.json").read_text())


def notes(name):
    return " ".join(report(name)["notes"])


def summary(name):
    return report(name)["diagnoses"][0]["summary"]


def test_the_log_is_found_under_every_symbol_of_a_filename_pattern():
    write_scripts(job="#SBATCH -J net -o %4x-%u-%J-%s-%N-%n-%2t-%A-%a.txt\nno-such-command")
    succeed("job=$(sbatch --parsable job.sh); ended; report found $job")
    (log,) = Path().glob("net-*.txt")
    assert f"/{log.name}" in report("found")["notes"][0]


def write_story():
    Path("logs").mkdir()
    write_scripts(
        crash=f"""#SBATCH -J net -o logs/%x.%j.txt
cutriage run --out "$SLURM_SUBMIT_DIR/deep/runs" -- true
srun -n 2 cutriage run --out "$SLURM_SUBMIT_DIR/deep/runs" -- \\
    sh -c '[ $SLURM_PROCID = 0 ] || exec {CRASHER} null_write'""",
        cancel=f"srun cutriage run -- {WAIT}",
        array=f"""#SBATCH --array=1-3
case $SLURM_ARRAY_TASK_ID in
    1) cutriage run -- true ;;
    2) CUTRIAGE_JOB=sweep cutriage run -- {sys.executable} -c '{{}}[0]' ;;
    3) CUTRIAGE_JOB=sweep cutriage run -- {CRASHER} null_write ;;
esac""",
        unwatched=f"cutriage run --out runs -- true\n{sys.executable} -c 'import no_such_module'",
    )


SUBMIT = """
crash=$(sbatch --parsable -n 2 crash.sh)
cancel=$(sbatch --parsable cancel.sh)
unwatched=$(sbatch --parsable unwatched.sh)
array=$(sbatch --parsable array.sh)
await '[ -e started ]'
report running $cancel
scancel $cancel
ended
reports() {
    report $1-crash $crash && report $1-cancel $cancel && report $1-unwatched $unwatched &&
    report $1-array $array && report $1-task1 ${array}_1 && report $1-task3 ${array}_3 || exit 1
}
"""


def assert_story(how):
    crash = report(f"{how}-crash")
    assert (cause(crash), crash["first_failure"]["rank"]) == ("crash.native", 1)
    assert functions(crashed_frames(crash))[0] == "crash_null_write"
    assert "/logs/net.1.txt" in crash["notes"][0]

    cancel = report(f"{how}-cancel")
    assert (cause(cancel), "/cutriage-runs/" in cancel["folder"]) == ("job.terminated", True)
    assert "/slurm-2.out" in cancel["notes"][0]

    assert "no_such_module" in summary(f"{how}-unwatched")

    assert (cause(report(f"{how}-array")), "KeyError" in summary(f"{how}-array")) == (
        "app.error",
        True,
    )
    assert "one of 3 tasks. Others that failed: 4_3." in notes(f"{how}-array")
    assert report(f"{how}-task1")["failed"] is False
    assert cause(report(f"{how}-task3")) == "crash.native"


def test_a_crash_a_cancel_and_an_array_are_found_by_their_ids_with_accounting():
    write_story()
    script = """
await '[ $(sacct -X --jobs=1,2,3,4 | grep -c -e FAILED -e CANCELLED -e COMPLETED) = 6 ]'
cd elsewhere; reports fresh; forget; reports old
"""
    succeed(SUBMIT + script, accounting=True)
    assert (report("running")["failed"], "still running" in notes("running")) == (False, True)
    for how in ("fresh", "old"):
        assert_story(how)
        assert "is FAILED, says sacct" in notes(f"{how}-crash")
        assert summary(f"{how}-cancel").startswith("The job was cancelled by the user with id 0")
    assert {path.name for path in Path("cutriage-runs").glob("sweep*")} == {
        "sweep-task2",
        "sweep-task3",
    }


def test_so_they_are_without_accounting():
    write_story()
    script = """
cd elsewhere; reports fresh; cd ..
forget; report old-array $array; report old-cancel $cancel; report old-crash $crash deep/runs
"""
    succeed(SUBMIT + script)
    assert_story("fresh")
    assert "says scontrol" in notes("fresh-crash")
    assert "No accounting: Slurm accounting storage is disabled" in notes("fresh-crash")
    assert summary("fresh-cancel").startswith("The job was cancelled")
    causes = [cause(report(f"old-{name}")) for name in ("crash", "cancel", "array")]
    assert causes == ["crash.native", "job.terminated", "app.error"]


COUNTER = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
open(sys.argv[1] + ".ready", "w").close()
signal.sigwait({signal.SIGUSR1})
count = 1
while signal.sigtimedwait({signal.SIGUSR1}, 2):
    count += 1
print(count, file=open(sys.argv[1] + ".count", "w"))
"""


def test_a_warning_signal_a_time_limit_and_a_requeue():
    """Together, since each waits about half a minute for Slurm."""
    Path("count.py").write_text(COUNTER)
    run = f"cutriage run -- {sys.executable} count.py"
    write_scripts(
        step=f"#SBATCH --signal=USR1@300\nsrun {run} step",
        replaced=f"#SBATCH --signal=B:USR1@300\nexec {run} replaced",
        trapped=f"""#SBATCH --signal=B:USR1@300
{run} trapped &
trap 'kill -USR1 $!' USR1
wait; wait""",
        limit=f"srun cutriage run -- {WAIT}",
        requeue=f"""#SBATCH --requeue --open-mode=append
[ -z "$SLURM_RESTART_COUNT" ] || exec srun cutriage run -- {CRASHER} null_write
srun cutriage run --retry-exit-code 75 -- sh -c 'kill $$'""",
    )
    # Slurm looks at time limits twice a minute. They are cut once the jobs are ready for that.
    script = """
for name in step replaced trapped limit; do sbatch --time=60 $name.sh; done
cutriage run -- sbatch requeue.sh 2>warning
await '[ -e step.ready -a -e replaced.ready -a -e trapped.ready -a -e started ]'
for job in 1 2 3; do scontrol update JobId=$job TimeLimit=4; done
scontrol update JobId=4 EndTime=now+2
await 'scontrol show job 5 | grep -q Restarts=1'
ended
report limit 4; report requeue 5; forget; report old-requeue 5
"""
    succeed(script)
    counts = {path.stem: path.read_text() for path in Path().glob("*.count")}
    assert counts == dict.fromkeys(["step", "replaced", "trapped"], "1\n")
    best = report("limit")["diagnoses"][0]
    assert (best["rule"], best["confidence"], best["retry"]) == ("time-limit", "certain", False)
    assert "#SBATCH --time=" in best["fixes"][0]

    assert "only the submission" in Path("warning").read_text()
    for name in ("requeue", "old-requeue"):
        assert [each["cause"] for each in report(name)["diagnoses"]] == ["crash.native"]
        earlier = re.search(r"requeued, .* Before it: (\S+)\.", notes(name))[1]
        assert json.loads(Path(earlier, "run.json").read_text())["signal"] == 15
