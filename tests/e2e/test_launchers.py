"""Real launchers, on loopback."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import frameworks
from harness.frameworks import simulated
from harness.launchers import GLOO, isolated, mpirun, reports_in, torchrun
from harness.product import (
    CUTRIAGE,
    ROOT,
    analyze,
    cause,
    crashed_frames,
    cutriage,
    flat,
    functions,
)
from harness.slurm import in_slurm

pytestmark = pytest.mark.slow
SAMPLE = ROOT / "samples/ranks.py"
MPI_JOB = [sys.executable, ROOT / "tests/programs/python/mpi_ranks.py"]
RUN = [CUTRIAGE, "run", "--out", "out", "--"]
BYSTANDERS = {"lost its connection to another rank", "told to stop"}


def assert_rank_1_went_first(report, expected, others=BYSTANDERS):
    assert [each["cause"] for each in report["diagnoses"]] == [expected]
    assert report["first_failure"]["rank"] == 1
    first, *rest = report["ranks"]
    assert (first["ranks"], first["story"]) == ("1", "failed first")
    assert {group["story"] for group in rest} <= others


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("segfault", "crash.native"),
        ("exception", "app.error"),
        ("kill", "job.terminated"),
        ("device_oom", "gpu-oom.capacity"),
    ],
)
def test_under_torchrun_the_rank_that_went_first_is_named(fault, expected):
    env = {**GLOO, **(simulated() if fault == "device_oom" else {})}
    done = isolated(*RUN, *torchrun("--nproc-per-node", 2), SAMPLE, fault, env=env)
    assert (done.returncode, reports_in(done.stderr)) == (1, 1)
    assert "rank 1: failed first" in done.stderr
    assert_rank_1_went_first(analyze(), expected)
    # The interleaved log alone tells the same, but cannot rule out the OOM killer.
    from_log = analyze(next(Path("out").glob("*/stderr.log")))
    assert_rank_1_went_first(from_log, "host-oom.killed" if fault == "kill" else expected)
    assert "launch_agent" not in functions(from_log["diagnoses"][0]["stack"])


def test_each_restart_by_torchrun_is_an_attempt_of_its_own():
    options = ["--nproc-per-node", 2, "--max-restarts", 1, "--log-dir", "logs", "--tee", 3]
    isolated(*RUN, *torchrun(*options), SAMPLE, "crash_and_then_exception", env=GLOO)
    for path in ["out", next(Path("out").glob("*/stderr.log"))]:
        report = analyze(path)
        assert_rank_1_went_first(report, "app.error")
        assert [run["cause"] for run in report["history"]] == ["crash.native", "app.error"]
        assert "rank 1, crash.native" in flat(cutriage("analyze", path).stdout)
    report = analyze("logs")
    assert (cause(report), report["first_failure"]["rank"]) == ("app.error", 1)
    assert [run["failed"] for run in report["history"]] == [True, True]


def test_two_nodes_of_torchrun_share_a_folder_and_a_report():
    node = [*RUN, *torchrun("--nnodes", 2, "--node-rank", "$node"), SAMPLE, "segfault"]
    script = f"for node in 0 1; do {' '.join(map(str, node))} & done; wait"
    done = isolated("sh", "-c", script, env=GLOO)
    assert reports_in(done.stderr) == 1
    assert sorted(path.name for path in Path("out").glob("*/node-*")) == ["node-0", "node-1"]
    report = analyze()
    assert_rank_1_went_first(report, "crash.native")
    assert report["first_failure"]["local_rank"] == 0


def test_under_open_mpi_a_crash_is_reported_once():
    done = isolated(*mpirun(), *RUN, *MPI_JOB)
    assert (done.returncode, reports_in(done.stderr)) == (139, 1)
    assert "rank 1: failed first" in done.stderr
    report = analyze()
    assert_rank_1_went_first(report, "crash.native", {"told to stop", "no end was recorded"})
    assert "load_batch" in functions(crashed_frames(report))
    assert Path(report["folder"]).name.startswith("openmpi-")
    # Open MPI's own handler prints a stack, with cutriage's handler on top.
    assert cause(analyze(Path(report["folder"], "rank-1/stderr.log"))) == "crash.native"


def test_so_it_is_with_one_supervisor_around_mpirun():
    done = isolated(*RUN, *mpirun(), *MPI_JOB)
    assert (done.returncode, reports_in(done.stderr)) == (139, 1)
    report = analyze()
    assert (cause(report), report["first_failure"]["rank"]) == ("crash.native", 1)


def test_two_open_mpi_jobs_with_one_id_run_at_once_and_each_has_its_own_report():
    def run(name):
        folder = Path(name).resolve()
        folder.mkdir()
        return isolated(*RUN, *mpirun(), *MPI_JOB, cwd=folder, env={"TMPDIR": folder})

    with ThreadPoolExecutor() as pool:
        assert [done.returncode for done in pool.map(run, "ab")] == [139, 139]
    for name in "ab":
        report = analyze(f"{name}/out")
        assert (cause(report), report["first_failure"]["rank"]) == ("crash.native", 1)
        assert "load_batch" in functions(crashed_frames(report))


def test_under_slurm_the_ranks_share_a_folder_unasked():
    Path("task").write_text(
        "export RANK=$SLURM_PROCID WORLD_SIZE=$SLURM_NTASKS\n"
        "export MASTER_ADDR=127.0.0.1 MASTER_PORT=29500\n"
        f"exec {frameworks.python()} {SAMPLE} segfault\n"
    )
    done = in_slurm(f"""
        export GLOO_SOCKET_IFNAME=lo
        srun -n 3 {CUTRIAGE} run -- true && [ ! -e cutriage-runs ] || exit 98
        srun -n 3 --label --kill-on-bad-exit {CUTRIAGE} run -- sh task 2>&1
    """)
    # srun exits with the highest code, which may be that of a rank that it ended.
    assert done.returncode in (139, 143), done.stdout + done.stderr
    assert "task 1: Segmentation fault" in done.stdout
    assert done.stdout.count(": cutriage: ") == 1
    assert [path.name for path in Path("cutriage-runs").iterdir()] == ["slurm-2.0"]
    report = analyze("cutriage-runs")
    assert_rank_1_went_first(report, "crash.native")
    assert "segfault" in functions(crashed_frames(report))
    assert sum(group["count"] for group in report["ranks"]) == 3


def test_where_srun_starts_torchrun_the_ranks_are_torchruns():
    options = ["--nnodes", 2, "--node-rank", "$((1 - SLURM_PROCID))"]
    Path("task").write_text(f"exec {' '.join(map(str, torchrun(*options)))} {SAMPLE} exception\n")
    done = in_slurm(f"GLOO_SOCKET_IFNAME=lo srun -n 2 {CUTRIAGE} run --out out -- sh task")
    assert (done.returncode, reports_in(done.stderr)) == (1, 1)
    assert_rank_1_went_first(analyze(), "app.error")
