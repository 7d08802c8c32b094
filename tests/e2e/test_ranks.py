"""Jobs with a supervisor for each rank, started by hand with a launcher's variables."""

import json
import os
import signal
import sys
import tarfile
from pathlib import Path

import pytest

from harness.gpus import JOB, machine, words
from harness.launchers import COMPLAIN, LOST_PEER, finish, reports_in, srun, start, stories
from harness.processes import wait_until
from harness.product import ROOT, analyze, cause, cutriage, execute, flat

CRASH = f"exec {JOB} crash"
KEY_ERROR = f"exec {sys.executable} -c '{{}}[0]'"
WAIT = "echo ready; exec cat"


def started(*scripts, per_node=None, options=("--out", "out"), env=None):
    """Each rank runs its script when it is released."""
    ranks = []
    for rank, script in enumerate(scripts):
        variables = {**srun(rank, len(scripts), per_node), **(env or {})}
        host = variables["SLURMD_NODENAME"] if per_node else None
        ranks.append(script and start(f"echo; read go; {script}", variables, options, host))
    for rank in filter(None, ranks):
        assert rank.stdout.readline() == "\n"
    return ranks


def release(*ranks):
    for rank in ranks:
        rank.stdin.write("\n")
        rank.stdin.flush()
    return finish(ranks)


def kill(rank, number):
    os.killpg(rank.pid, number)
    return finish([rank])


def shift_clock(part, seconds):
    file = next(Path("out").glob(f"*/{part}/run.json"))
    run = json.loads(file.read_text())
    for key in ("started_ns", "ended_ns"):
        run[key] += seconds * 10**9
    for each in run["outside_signals"]:
        each["time_ns"] += seconds * 10**9
    file.write_text(json.dumps(run))


def test_cause_comes_before_clock_and_one_report_is_printed():
    ranks = started(COMPLAIN, KEY_ERROR, COMPLAIN, "", per_node=2)[:3]
    printed = release(ranks[1]) + release(ranks[0]) + kill(ranks[2], signal.SIGTERM)
    assert [rank.returncode for rank in ranks] == [1, 1, -signal.SIGTERM]
    assert reports_in(printed) == 1
    shift_clock("rank-0", -3600)
    shift_clock("rank-2", -7200)
    report = analyze()
    assert (cause(report), Path(report["folder"]).name) == ("app.error", "slurm-7.0")
    first = report["first_failure"]
    assert (first["rank"], first["local_rank"], first["host"]) == (1, 1, "gpu01")
    assert [(group["ranks"], group["hosts"], group["story"]) for group in report["ranks"]] == [
        ("1", ["gpu01"], "failed first"),
        ("3", ["gpu02"], "no output or recording was found"),
        ("0", ["gpu01"], "lost its connection to another rank"),
        ("2", ["gpu02"], "told to stop"),
    ]
    with tarfile.open("out.tar.gz", "w:gz") as archive:
        archive.add("out")
    assert analyze("out.tar.gz")["ranks"] == report["ranks"]
    assert analyze("out/slurm-7.0/rank-0")["ranks"] == []


def test_a_bystander_that_ends_first_reports_the_rank_that_is_still_on_its_way_out():
    slow_exit = f"{sys.executable} -c '{{}}[0]'; echo; read go; exit 1"
    witness, culprit = started(COMPLAIN, slow_exit)
    culprit.stdin.write("\n")
    culprit.stdin.flush()
    culprit.stdout.readline()
    printed = release(witness) + release(culprit)
    assert reports_in(printed) == 1
    assert "KeyError" in printed.split("cutriage: ")[1]


def test_a_later_failure_with_another_cause_is_reported_too():
    ranks = started(CRASH, CRASH, KEY_ERROR)
    assert [reports_in(release(rank)) for rank in ranks] == [1, 0, 1]
    assert stories(analyze()) == {
        "0": "was the first seen to fail",
        "1": "failed with crash.native",
        "2": "failed with KeyError",
    }


def test_among_ranks_that_fail_alike_only_clocks_tell_the_first():
    for rank in reversed(started(CRASH, CRASH)):
        release(rank)
    assert stories(analyze()) == {
        "1": "was the first seen to fail",
        "0": "failed with crash.native",
    }


def test_a_crash_after_a_peer_has_gone_is_a_follow_on():
    ranks = started(f"echo '{LOST_PEER}' >&2; {CRASH}", "exit 3")
    release(*ranks)
    report = analyze()
    assert (cause(report), report["first_failure"]["rank"]) == ("unknown", 1)
    assert stories(report)["0"] == "lost its connection to another rank"


def test_a_time_limit_is_not_blamed_on_a_rank_that_saw_another_stop():
    ranks = started(WAIT, WAIT, COMPLAIN)
    printed = kill(ranks[0], signal.SIGTERM) + kill(ranks[1], signal.SIGTERM) + release(ranks[2])
    assert reports_in(printed) == 1
    assert cause(analyze()) == "job.terminated"


def test_a_node_that_is_lost_is_named_with_its_ranks():
    ranks = started(COMPLAIN, WAIT, WAIT, WAIT, per_node=2)
    for rank in ranks[2:]:
        kill(rank, signal.SIGKILL)
    kill(ranks[1], signal.SIGTERM)
    release(ranks[0])
    report = analyze()
    assert (cause(report), report["first_failure"]["host"]) == ("dist.peer-died", "gpu02")
    assert report["diagnoses"][0]["summary"].startswith("Ranks 2-3 on gpu02 fell silent")
    assert stories(report)["2-3"] == "no end was recorded"


def test_a_node_that_never_started_is_named_from_slurms_list():
    release(*started("exit 1", "exit 1", "", "", per_node=2)[:2])
    absent = "ranks 2-3: no output or recording was found (gpu02)"
    assert absent in cutriage("analyze", "out").stdout


def test_ranks_under_separate_supervisors_that_pile_on_one_gpu():
    env = machine()
    holder, other = started(f"exec {JOB} hold", f"exec {JOB} need_half", env=env)
    holder.stdin.write("\n")
    holder.stdin.flush()
    assert holder.stdout.readline() == "holding\n"
    assert "Ranks 0-1 use GPU 0" in flat(release(other))
    release(holder)
    report = analyze()
    assert (cause(report), report["first_failure"]["rank"]) == ("gpu-oom.ranks-share-device", 1)
    assert stories(report)["0"] == "finished"


def test_one_supervisor_of_a_node_looks_at_its_gpus():
    ranks = started(*["exit 1"] * 4, env=machine())
    wait_until(Path("out/slurm-7.0/rank-0/gpus.json").exists)
    release(ranks[2])
    release(ranks[0], ranks[1], ranks[3])
    lookers = sorted(file.parent.name for file in Path("out").glob("*/*/gpus.json"))
    assert lookers == ["rank-0", "rank-2"]


def test_the_supervisors_of_a_node_share_the_cost_of_sampling_memory():
    finish([start("sleep 1", srun(0, count), ("--out", str(count))) for count in (1, 64)])
    alone, one_of_many = (len(analyze(out)["host_memory"]["timeline"]) for out in ("1", "64"))
    assert 1 <= one_of_many < alone / 2


def test_a_hardware_fault_names_the_host_and_gpu_to_exclude():
    faulty = f"CUDA_VISIBLE_DEVICES=1 CUDASIM_FAULT=cuMemAlloc:1:214 exec {JOB} need_half"
    ranks = started(COMPLAIN, faulty, per_node=1, env=machine(gpus=2))
    release(ranks[1])
    release(ranks[0])
    best = analyze()["diagnoses"][0]
    assert best["cause"] == "hardware.ecc"
    assert "GPU 1 of gpu02" in best["summary"]
    assert "--exclude=gpu02" in words(best)


def test_many_supervisors_start_at_once_in_one_folder_and_a_rerun_is_a_new_attempt():
    for _attempt in range(2):
        assert finish([start("true", srun(rank, 12)) for rank in range(12)]) == ""
    jobs = sorted(Path("out").iterdir())
    assert [job.name for job in jobs] == ["slurm-7.0", "slurm-7.0-attempt2"]
    assert [len(list(job.glob("rank-*/run.json"))) for job in jobs] == [12, 12]
    report = analyze()
    assert (report["folder"], stories(report)) == (str(jobs[1]), {"0-11": "finished"})
    assert report["notes"] == ["This is the newest of 2 jobs. Before it: out/slurm-7.0."]


@pytest.mark.parametrize("launcher", ["srun", "by hand"])
@pytest.mark.parametrize("first_start", ["true", None], ids=["ended-well", "never-started"])
def test_a_restart_is_not_split_by_a_rank_that_left_no_folder(launcher, first_start):
    def rank(number, script):
        by_hand = {"RANK": number, "WORLD_SIZE": 2}
        return start(script, srun(number, 2) if launcher == "srun" else by_hand, options=())

    failing = rank(0, "echo; read go; exit 3")
    failing.stdout.readline()
    if first_start:
        finish([rank(1, first_start)])
    assert reports_in(release(failing)) == 1
    if launcher == "srun" and not first_start:  # the step is the same, so the rank is only late
        assert finish([rank(1, "exit 5")]) == ""
        assert len(list(Path("cutriage-runs").glob("*/rank-*"))) == 2
        return
    assert reports_in(finish([rank(1, "exit 5")])) == 1


def test_healthy_ranks_leave_nothing_unless_asked_to():
    assert finish([start("true", srun(rank, 6), options=()) for rank in range(6)]) == ""
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("variables", "folder"),
    [
        ("RANK=1 WORLD_SIZE=2 MASTER_ADDR=a MASTER_PORT=9", "torch-a-9-x2/rank-1"),
        ("HOROVOD_RANK=1 HOROVOD_SIZE=2 HOROVOD_GLOO_RENDEZVOUS_PORT=9", "horovod-9-x2/rank-1"),
        ("PMI_RANK=1 PMI_SIZE=2 MPI_LOCALRANKID=1", "mpi-x2/rank-1"),
        ("JOB_COMPLETION_INDEX=1 CUTRIAGE_JOB=../a/b", "job..-a-b/rank-1"),
        (
            "RANK=1 WORLD_SIZE=2 TORCHELASTIC_RESTART_COUNT=0 TORCHELASTIC_RUN_ID=r",
            "torchrun-r-x2/rank-1",
        ),
    ],
)
def test_rank_and_job_come_from_each_launchers_variables(variables, folder):
    finish([start("true", dict(each.split("=") for each in variables.split()))])
    assert [str(file) for file in Path("out").glob("*/*/run.json")] == [f"out/{folder}/run.json"]


def test_a_batch_script_is_no_rank():
    finish([start(CRASH, {"SLURM_JOB_ID": 7, "SLURM_PROCID": 0, "SLURM_NTASKS": 8})])
    report = analyze()
    assert (report["first_failure"]["rank"], report["ranks"]) == (None, [])


def test_a_loader_worker_belongs_to_its_rank():
    script = f"RANK=0 {JOB} probe; RANK=1 sh -c '{JOB} crash; exit 1'"
    finish([start(script, {})])
    assert stories(analyze()) == {"1": "failed first", "0": "reported no failure"}


def test_a_spool_reaches_the_run_folder_while_the_job_runs_and_is_then_removed():
    job = start(f"{JOB} crash; read go; exit 1", {}, ("--out", "out", "--spool", "local"))
    wait_until(lambda: list(Path("out").glob("*/*.stacks.json")))
    assert list(Path("local").glob("*/*.rec"))
    assert cause(analyze()) == "crash.native"
    assert "details    out/" in release(job)
    assert list(Path("local").iterdir()) == list(Path("out").glob("*/*.ring")) == []
    copy = next(Path("out").glob("*/*.rec")).stat()
    assert copy.st_blocks * 512 < copy.st_size / 4


def test_a_spool_is_copied_when_its_supervisor_is_killed():
    job = start("echo last words; read go", {}, ("--out", "out", "--spool", "local"))
    job.stdout.readline()
    wait_until(lambda: list(Path("out").glob("*/run.json")))
    job.kill()
    finish([job])
    wait_until(lambda: not list(Path("local").iterdir()))
    assert b"last words" in next(Path("out").glob("*/stdout.ring")).read_bytes()


def test_a_spool_that_cannot_be_made_costs_one_line():
    done = cutriage("run", "--out", "out", "--spool", "/dev/null/spool", "--", "true")
    assert (done.returncode, reports_in(done.stderr)) == (0, 1)
    assert "cannot write to /dev/null/spool" in done.stderr
    assert analyze()["failed"] is False


@pytest.mark.slow
def test_a_large_job_is_folded_and_its_report_fits_a_screen():
    assert (
        execute(sys.executable, ROOT / "bench/many_ranks.py", "--keep", "out", 96).returncode == 0
    )
    report = analyze()
    assert (cause(report), report["first_failure"]["rank"]) == ("crash.native", 37)
    assert stories(report) == {
        "37": "failed first",
        "88-95": "no output or recording was found",
        "0-36,38-47": "lost its connection to another rank",
        "48-87": "told to stop",
    }
    assert len(report["processes"]) < 10
    assert len(cutriage("analyze", "out").stdout.splitlines()) <= 30
