"""cutriage confirm, on real processes."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness.confirming import (
    CAFFE2,
    LOOP,
    confirm,
    experiment,
    nvprof,
    runs_made,
    script,
    verdicts,
)
from harness.gpus import JOB, PROFILER
from harness.processes import wait_until
from harness.product import (
    CRASHER,
    CUTRIAGE,
    analyze,
    assert_one_line,
    cause_and_confidence,
    cutriage,
    execute,
    flat,
    parsed,
    supervised,
)


def living(file):
    return [pid for pid in Path(file).read_text().split() if Path("/proc", pid).exists()]


def test_incident_5_ends_with_the_profiler_confirmed_and_pool_and_fp16_ruled_out():
    # Each variant crashes in three of every five of its own runs, so that no verdict here is luck.
    tool = nvprof(
        'variant="${*:2} ${LD_PRELOAD:+watched}"; echo "$variant" >>turns\n'
        'turn=$(( $(grep -cxF "$variant" turns) + $(cksum <<<"$variant" | cut -c1-4) ))\n'
        "(( turn % 5 % 2 == 0 )) && export CUDASIM_PROFILER_FAULT=7"
    )
    report = confirm("--max-runs", 200, "--", tool, "--print-gpu-trace", LOOP, 10, *CAFFE2)
    assert verdicts(report) == {
        "profiler": "confirmed",
        "pool": "ruled-out",
        "fp16": "ruled-out",
        "injector": "ruled-out",
    }
    assert cause_and_confidence(report) == ("profiler.crash", "confirmed")
    proof = report["experiments"][0]
    assert (proof["change"], proof["failures"]) == ("remove nvprof", 0)
    assert proof["p_value"] <= 0.05
    baseline = report["confirmation"]["baseline"]
    assert 0 < baseline["failures"] < baseline["runs"]


@pytest.mark.slow
def test_a_sure_crash_with_three_suspects_takes_at_most_twenty_runs_and_no_full_training():
    command = [nvprof("export CUDASIM_PROFILER_FAULT=7"), LOOP, 2_000_000_000, *CAFFE2]
    done = cutriage("confirm", "--out", "out", "--", *command, timeout=600)
    lines = [line for line in done.stderr.splitlines() if line.startswith("cutriage: run ")]
    assert len(lines) <= 20
    assert lines[1].startswith("cutriage: run 2, remove nvprof: survived: it was stopped")
    assert "several times" in done.stderr.splitlines()[0]
    assert "side effects" in flat(done.stderr.split("cutriage: run 1")[0])
    text = flat(done.stdout)
    assert "profiler.crash, confirmed" in text
    assert "confirmed profiler: remove nvprof" in text
    assert "ruled-out pool: --caffe2_cuda_memory_pool cnmem => none" in text
    assert "ruled-out fp16: --dtype float16 => float32" in text
    assert "prove it" not in text

    for form in ("markdown", "html"):
        again = cutriage("confirm", "--out", "out", "--format", form, "--", *command)
        assert (again.returncode, again.stderr) == (0, "")
        assert "confirmed" in again.stdout


def test_two_causes_that_are_needed_together_are_both_reported():
    job = script('[[ $A && $1 == --fused ]] && die "bad step"; exit 0')
    tries = ["--try", "unset A", "--try=--fused =>", "--try", "=> --other"]
    report = confirm(*tries, "--", job, "--fused", env={"A": 1})
    assert verdicts(report) == {
        "A": "confirmed",
        "--fused": "confirmed",
        "--other": "ruled-out",
        "injector": "ruled-out",
    }
    assert report["diagnoses"][0]["confidence"] == "confirmed"
    assert "needs A and --fused together" in report["diagnoses"][0]["summary"]
    assert runs_made() == report["confirmation"]["runs"] <= 20


def test_two_causes_of_which_each_is_enough_are_found_by_removing_both():
    job = script('[[ $A || $B ]] && die "bad step"; exit 0')
    report = confirm("--try", "unset A", "--try", "unset B", "--", job, env={"A": 1, "B": 1})
    assert (verdicts(report)["A+B"], report["diagnoses"][0]["confidence"]) == ("confirmed",) * 2
    assert "confirmed" not in (verdicts(report)["A"], verdicts(report)["B"])


def test_a_variant_that_fails_in_another_way_or_does_nothing_is_inconclusive():
    job = script(
        "[[ $IDLE ]] && exit 0; steps 10\n"
        '[[ $OOM ]] && die "RuntimeError: CUDA error: out of memory"\n'
        '[[ $TYPO ]] && die "no such option"; die "bad step $RANDOM"'
    )
    report = confirm("--try", "OOM=1", "--try", "TYPO=1", "--try", "IDLE=1", "--", job)
    assert verdicts(report) == {
        "OOM": "inconclusive",
        "TYPO": "inconclusive",
        "IDLE": "inconclusive",
        "injector": "ruled-out",
    }
    assert "another way" in experiment(report, "OOM")["detail"]
    assert "memory" in experiment(report, "OOM")["detail"]
    assert "long before the point of failure" in experiment(report, "IDLE")["detail"]


def test_a_crash_in_another_place_is_another_failure():
    report = confirm("--try", f"{JOB} crash => {CRASHER} null_write", "--", JOB, "crash")
    assert report["experiments"][0]["verdict"] == "inconclusive"
    assert "SIGSEGV" in report["experiments"][0]["detail"]


@pytest.mark.slow
def test_a_variant_that_hangs_or_is_slow_has_not_survived():
    job = script(
        "[[ $SLOW ]] && { steps 12; sleep 600; }\n"
        '[[ $HUNG ]] && while :; do echo "step 5 loss 0.5, time $RANDOM"; sleep 0.01; done\n'
        'steps 5; die "bad step"'
    )
    report = confirm("--timeout", "3s", "--try", "HUNG=1", "--try", "SLOW=1", "--", job)
    for suspect in ("HUNG", "SLOW"):
        assert verdicts(report)[suspect] == "inconclusive"
        assert "timed out" in experiment(report, suspect)["detail"]


@pytest.mark.slow
def test_a_variant_that_stalls_is_stopped_after_a_minute_with_no_timeout_given():
    job = script('steps 5; [[ $STALL ]] && { echo $$ >pids; sleep 600; }; die "bad step"')
    start = time.monotonic()
    stalled = experiment(confirm("--max-runs", 2, "--try", "STALL=1", "--", job), "STALL")
    assert 60 < time.monotonic() - start < 300
    assert (stalled["verdict"], living("pids")) == ("inconclusive", [])
    assert "no more progress" in stalled["detail"]


@pytest.mark.slow
def test_a_survivor_is_stopped_with_its_whole_tree():
    job = script(
        '[[ $FIX ]] || { steps 5; die "bad step"; }\n'
        "(setsid bash -c 'trap \"\" TERM; sleep 600 & echo $$ $! >>pids; wait' &)\n"
        "until [[ -s pids ]]; do sleep 0.01; done\n"
        "trap '' TERM; echo $$ >>pids; for_ever"
    )
    report = confirm("--max-runs", 2, "--try", "FIX=1", "--", job)
    assert (experiment(report, "FIX")["runs"], experiment(report, "FIX")["failures"]) == (1, 0)
    assert (len(Path("pids").read_text().split()), living("pids")) == (3, [])


@pytest.mark.slow
def test_a_hang_is_a_failure_with_a_hang_timeout():
    job = script("steps 5; [[ $FIX ]] && exit 0; sleep 600")
    report = confirm("--hang-timeout", "2s", "--try", "FIX=1", "--try", "OTHER=1", "--", job)
    assert verdicts(report) == {"FIX": "confirmed", "OTHER": "ruled-out", "injector": "ruled-out"}
    assert cause_and_confidence(report) == ("job.hang", "confirmed")


def test_it_works_as_a_task_of_a_slurm_job():
    slurm = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_PROCID": 0, "SLURM_NTASKS": 2}
    env = {**PROFILER, **slurm, "CUDASIM_FAULT": "cuStreamSynchronize:5:segv"}
    assert verdicts(confirm("--", LOOP, env=env)) == {
        "profiler": "ruled-out",
        "injector": "ruled-out",
    }


def test_a_secret_in_a_change_is_used_but_neither_shown_nor_stored():
    job = script('[[ $HF_TOKEN == hunter2hunter2 ]] || die "no access"')
    arguments = ["--out", "out", "--max-runs", 2, "--try", "HF_TOKEN=hunter2hunter2"]
    done = cutriage("confirm", *arguments, "--", job)
    assert "survived" in done.stderr
    assert "hunter2" not in done.stdout + done.stderr + Path("out/confirm.json").read_text()


@pytest.mark.parametrize(
    ("change", "given", "result"),
    [
        ("FOO=1", "FOO=0 ./job", "FOO=1 ./job"),
        ("=> --safe", "./job a", "./job a --safe"),
        ("A=1", 'LD_PRELOAD="/x/libtcmalloc.so:$OWN" ./job', 'LD_PRELOAD="$OWN" ./job'),
        ("A=1", "LD_PRELOAD=~/a.so:libjemalloc.so.2 ./job", "LD_PRELOAD=~/a.so ./job"),
    ],
)
def test_a_script_is_edited_as_a_script(change, given, result):
    report = confirm("--dry-run", "--try", change, "--", "bash", "-c", given)
    assert f"It runs: bash -c '{result}'" in [each["detail"] for each in report["experiments"]]


@pytest.mark.parametrize(
    ("change", "command"),
    [
        ("NCCL_P2P_DISABLE=1", ["./job"]),
        ("FOO=1", ["env", "-u", "FOO", JOB, "crash"]),
        ("FOO=1", ["./docker", JOB, "crash"]),
    ],
    ids=["recorded", "env", "container"],
)
def test_a_variable_that_never_reached_the_job_is_not_ruled_out(change, command):
    script(f"unset NCCL_P2P_DISABLE; exec {JOB} crash")
    script('exec "$@"', "docker")
    first = confirm("--max-runs", 2, "--try", change, "--", *command)["experiments"][0]
    assert (first["failures"], first["verdict"]) == (1, "inconclusive")
    assert "did not take effect" in first["detail"]


def test_a_crash_that_a_pipeline_hides_is_no_survival():
    done = cutriage("confirm", "--max-runs", 1, "--", "bash", "-c", f"{JOB} crash | cat")
    assert "survived" not in done.stderr
    assert "pipefail" in done.stdout


def test_a_silent_job_survives_by_the_kernels_that_it_launches():
    env = {"CUDASIM_FAULT": "cuCtxSynchronize:1:segv"}
    command = [JOB, *["launch_many"] * 500]
    done = cutriage(
        "confirm", "--max-runs", 2, "--try", "unset CUDASIM_FAULT", "--", *command, env=env
    )
    assert "failed after 1001 kernels" in flat(done.stderr)
    assert "unset CUDASIM_FAULT: survived" in flat(done.stderr)
    assert "--max-runs ended the work" in flat(done.stdout)
    assert "confirmed" not in done.stdout


def test_a_failure_that_does_not_reproduce_is_said_not_to():
    report = confirm("--max-runs", 3, "--try", "A=1", "--", script("true"))
    assert (report["failed"], report["diagnoses"], report["experiments"]) == (False, [], [])
    assert (report["confirmation"]["stopped"], runs_made()) == ("not-reproduced", 3)
    assert "did not reproduce in 1 run" in cutriage("confirm", "--max-runs", 1, "true").stdout


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill"])
def test_an_interrupted_inquiry_leaves_no_process_and_can_go_on(ending):
    job = script('[[ $(wc -l <runs) == 3 ]] && { echo $$ >pids; sleep 600; }; die "bad step"')
    arguments = ["--out", "out", "--try", "A=1", "--try", "B=1", "--", job]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen([CUTRIAGE, "confirm", "--format", "json", *arguments], **pipes) as first:
        wait_until(lambda: Path("pids").exists() and living("pids"))
        assert_one_line(cutriage("confirm", *arguments), 2, "another cutriage confirm")
        os.killpg(first.pid, ending)
        output = first.stdout.read()
    wait_until(lambda: not living("pids"))
    if ending == signal.SIGINT:
        report = parsed(output)
        assert (first.returncode, report["confirmation"]["stopped"]) == (0, "interrupted")
        assert [each["runs"] for each in report["experiments"]] == [1, 0, 0]

    report = confirm("--out", "out", "--", job)
    assert set(verdicts(report).items()) == {
        (suspect, "ruled-out") for suspect in ("A", "B", "injector", "A+B")
    }
    assert (report["confirmation"]["runs"], runs_made()) == (5, 6)
    assert_one_line(cutriage("confirm", "--out", "out", "--", job, "x"), 2, "another command")
    other = cutriage("confirm", "--out", "out", "--", job, env={"NCCL_ALGO": "ring"})
    assert_one_line(other, 2, "another NCCL_ALGO")


def test_a_dry_run_prints_the_plan_and_runs_nothing():
    env = {"CUDA_VISIBLE_DEVICES": "2,3"}
    command = ["mpirun", "-np", 2, "nsys", "profile", "-o", "x", script("true"), "--fp16"]
    report = confirm("--dry-run", "--out", "out", "--try", "A=1", "--", *command, env=env)
    changes = [each["change"] for each in report["experiments"]]
    assert changes[:3] == ["A=1", "remove nsys", "remove --fp16"]
    assert "-np 2 => 1, CUDA_VISIBLE_DEVICES=2" in changes
    text = cutriage("confirm", "--dry-run", "--", *command).stdout
    assert "remove nsys. It runs: mpirun -np 2 ./job --fp16" in flat(text)
    assert [path.name for path in Path().iterdir()] == ["job"]


OWN_EXPERIMENT = """
experiments:
  - id: no-fusion
    suspect: fusion
    change:
      rewrite: [{words: '--fuse[= ]\\d+', with: --no-fuse}]
    summary: The failure needs fused kernels.
    examples:
      match: [{command: ./a --fuse 3, becomes: ./a --no-fuse}]
      no_match: [{command: ./a --fused}]
"""


@pytest.mark.slow
def test_a_users_experiment_is_checked_and_run():
    Path("mine").mkdir()
    rules = Path("mine/site.yaml")
    rules.write_text(OWN_EXPERIMENT)
    job = script('[[ $1 == --no-fuse ]] || die "bad step"')
    report = confirm("--rules", "mine", "--", job, "--fuse=2")
    assert verdicts(report)["fusion"] == "confirmed"
    assert report["diagnoses"][0]["summary"] == "The failure needs fused kernels."

    rules.write_text(OWN_EXPERIMENT.replace("becomes: ./a --no-fuse", "becomes: ./a"))
    done = cutriage("rules", "check", "--rules", "mine", timeout=600)
    assert done.returncode == 1
    assert "site.yaml:9: no-fusion turns this example into: ./a --no-fuse" in done.stdout
    rules.write_text(OWN_EXPERIMENT.replace("--fuse[= ]", "(--fuse"))
    assert_one_line(cutriage("confirm", "--rules", "mine", job), 2, "site.yaml:6", "bad pattern")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "needs a command"),
        (["--", "./missing"], "cannot run './missing'"),
        (["--try", "nonsense", "--", "./job"], "NAME=VALUE"),
        (["--try", "--bs 8 => --bs 4", "--", "./job"], "no such words"),
        (["--try", "./job =>", "--", "./job"], "leaves no command"),
        (["--try", "=> 'open", "--", "./job"], "quote is not closed"),
        (["--try", "=> -x", "--", "sh", "-c", "./job | cat"], "several commands"),
        (["--max-runs", "0", "--", "./job"], "--max-runs"),
        (["--timeout", "soon", "--", "./job"], "--timeout"),
        (["--out", "job/runs", "--", "./job"], "cannot write to job/runs"),
        (["-o", "missing/report", "--", "./job"], "cannot write missing/report"),
    ],
)
def test_bad_usage_shows_before_any_run(arguments, words):
    script("true")
    assert_one_line(cutriage("confirm", *arguments), 2, words)
    assert runs_made() == 0


def test_the_prove_it_line_can_be_pasted_into_a_shell():
    command = [nvprof("export CUDASIM_PROFILER_FAULT=2"), str(LOOP), "5", "it's $(touch x); a b"]
    pasted = supervised(*command).stderr.split("  prove it ")[1].split("\n  details ")[0]
    words = execute("sh", "-c", "printf '%s\\n' " + pasted).stdout.splitlines()
    assert words == analyze()["prove_it"] == ["cutriage", "confirm", "--", *command]
    assert "prove it" not in supervised(script('die "KeyError: 3"')).stderr
