"""A hang of several ranks, under one supervisor or many, known from their stacks alone."""

import contextlib
import json
import time
from pathlib import Path

import pytest

from harness import frameworks
from harness.hangs import SLEEPER, TIMEOUT, as_ranks, leaves, script, watch, watched_for_hang
from harness.launchers import GLOO, isolated, mpirun, reports_in, srun, torchrun
from harness.processes import supervising, wait_until
from harness.product import (
    CUTRIAGE,
    analyze,
    cause,
    cause_and_rank,
    flat,
    functions,
    summary,
)


def test_the_one_rank_that_is_elsewhere_is_the_first_failure():
    source = """
        import os, signal, time
        def evaluate(): signal.pause()
        def wait_for_file(): time.sleep(600)
        def main(): evaluate() if os.environ["RANK"] == "1" else wait_for_file()
        main()
    """
    done = watched_for_hang(*as_ranks(3, *script(source)))
    report = analyze()
    assert cause_and_rank(report) == ("job.hang", 1)
    assert leaves(report) == {
        (1,): ("asleep", True, ["evaluate", "pause"]),
        (0, 2): ("asleep", False, ["wait_for_file", "clock_nanosleep"]),
    }
    assert functions(report["stack_tree"][0]["frames"]) == ["<module>", "main"]
    assert "rank 1: asleep  <- the odd one out" in done.stderr
    assert "rank 1: asleep, in evaluate (job.py:2)" in done.stderr
    assert len(done.stderr.splitlines()) < 40


def test_an_earlier_failure_is_the_cause_of_the_hang_that_follows_it():
    source = """
        import os, time
        if os.environ["RANK"] == "1": raise MemoryError()
        time.sleep(600)
    """
    assert watched_for_hang(*as_ranks(2, *script(source))).returncode == 124
    assert cause(analyze()) == "host-oom.alloc-failed"


def test_a_job_that_moves_while_other_nodes_get_their_time_goes_on():
    shell = "read go; for step in 1 2 3 4 5 6 7 8; do echo $step; sleep 0.05; done; exit 7"
    with supervising(*watch(), "sh", "-c", shell, env=srun(0, 2, per_node=1)) as job:
        wait_until(lambda: list(Path("out").glob("*/*/hang.json")))
        assert "ended the job" not in job.communicate("go\n", timeout=60)[1]
    assert job.returncode == 7


def supervise_ranks(stack, command, count):
    """As under srun or mpirun: a supervisor for each rank."""
    return [
        stack.enter_context(supervising(*watch(), *command, env=srun(rank, count)))
        for rank in reversed(range(count))
    ]


def test_supervisors_wait_while_any_rank_works_and_then_name_the_odd_one_together():
    source = f"""
        import os, pathlib, signal, time
        def barrier(): time.sleep(600)
        def save():
            for _ in range({round(3 * TIMEOUT / 0.05)}):
                open("checkpoint", "a").write("x"); time.sleep(0.05)
            pathlib.Path("saved").touch()
            signal.pause()
        def stop(*_): print(os.path.exists("saved"), flush=True); os._exit(1)
        signal.signal(signal.SIGTERM, stop)
        save() if os.environ["SLURM_PROCID"] == "2" else barrier()
    """
    command = script(source)
    with contextlib.ExitStack() as stack:
        jobs = supervise_ranks(stack, command, 3)
        outputs = [job.communicate(timeout=90) for job in jobs]
    assert [job.returncode for job in jobs] == [124] * 3
    assert [out for out, _ in outputs] == ["True\n"] * 3
    (printed,) = [flat(err) for _, err in outputs if err]
    assert "Rank 2 is asleep, in save (job.py:7), while ranks 0-1 are asleep, in barrier" in printed
    assert cause_and_rank(analyze()) == ("job.hang", 2)


def test_supervisors_of_a_healthy_job_leave_nothing():
    with contextlib.ExitStack() as stack:
        command = ["run", "--hang-timeout", "1m", "--", "true"]
        jobs = [stack.enter_context(supervising(*command, env=srun(rank, 2))) for rank in (0, 1)]
        assert [job.wait(60) for job in jobs] == [0, 0]
    assert list(Path().iterdir()) == []


@pytest.mark.slow
def test_a_node_that_shares_no_folder_is_given_time_for_its_snapshots():
    with supervising(*watch(), *script(SLEEPER), env=srun(0, 2, per_node=1)) as job:
        assert job.wait(90) == 124
    (snapshots,) = Path("out").glob("*/*/hang.json")
    assert time.time() - json.loads(snapshots.read_text())["time_ns"] / 1e9 >= 10


@pytest.mark.slow
def test_a_stall_under_torchrun_with_gloo_names_the_rank_and_its_line():
    script("""
        import os, time, torch, torch.distributed as dist
        def load_batch(step):
            if step == 2 and dist.get_rank() == 1: time.sleep(600)
            return torch.ones(4)
        dist.init_process_group("gloo")
        for step in range(5):
            dist.all_reduce(load_batch(step))
    """)
    launcher = torchrun("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--nproc-per-node=3")
    done = isolated(CUTRIAGE, *watch(timeout=6), *launcher, "job.py", env=GLOO)
    assert done.returncode == 124
    report = analyze()
    assert cause_and_rank(report) == ("job.hang", 1)
    assert summary(report).endswith(
        "Rank 1 is asleep, in load_batch (job.py:3), while ranks 0,2 are waiting in all_reduce."
    )
    assert leaves(report)[0, 2] == ("waiting in all_reduce", False, ["all_reduce"])
    assert [tuple(link.values()) for link in report["waits"]] == [
        ("0,2", "1", "all_reduce", None, None)
    ]


@pytest.mark.slow
def test_torchruns_heartbeat_and_its_echo_of_a_monitors_lines_leave_no_doubt():
    script("""
        import threading, time, torch.distributed as dist
        def monitor():
            while True: print("gpu is idle", flush=True); time.sleep(0.5)
        dist.init_process_group("gloo")
        threading.Thread(target=monitor, daemon=True).start()
        time.sleep(600) if dist.get_rank() == 1 else dist.barrier()
    """)
    rendezvous = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    launcher = torchrun(*rendezvous, "--nproc-per-node=2", "--tee=3", "--log-dir=logs")
    done = isolated(CUTRIAGE, *watch(timeout=6), *launcher, "job.py", env=GLOO)
    assert (done.returncode, reports_in(done.stderr)) == (124, 1), done.stderr
    assert cause_and_rank(analyze()) == ("job.hang", 1)


@pytest.mark.slow
def test_the_ranks_that_lightning_starts_itself_are_numbered():
    script("""
        import time, lightning, torch
        class Model(lightning.LightningModule):
            def training_step(self, batch, step):
                if step == 2 and self.global_rank == 1: time.sleep(600)
                return self.layer(batch).sum()
            def configure_optimizers(self): return torch.optim.SGD(self.parameters(), 0.1)
        model = Model(); model.layer = torch.nn.Linear(8, 1)
        trainer = lightning.Trainer(accelerator="cpu", devices=2, strategy="ddp", max_epochs=1)
        trainer.fit(model, torch.utils.data.DataLoader(torch.ones(64, 8), num_workers=1))
    """)
    done = isolated(CUTRIAGE, *watch(timeout=8), frameworks.python(), "job.py", env=GLOO)
    assert done.returncode == 124
    report = analyze()
    assert cause_and_rank(report) == ("job.hang", 1)
    assert summary(report).endswith(
        "in training_step (job.py:4), while rank 0 is waiting in DDP's all_reduce."
    )


@pytest.mark.parametrize(("world_size", "ranks"), [(2, {0, 1}), (4, {None})])
def test_a_local_rank_is_a_rank_only_if_the_whole_job_is_on_this_host(world_size, ranks):
    first = f"LOCAL_RANK=1 WORLD_SIZE={world_size} sleep 600 & exec sleep 600"
    assert watched_for_hang("sh", "-c", first).returncode == 124
    assert {each.get("rank") for each in analyze()["processes"]} == ranks


@pytest.mark.slow
def test_two_ranks_that_stop_in_different_places_are_both_named():
    command = script("""
        import queue, time; from mpi4py import MPI
        if MPI.COMM_WORLD.rank == 0: time.sleep(600)
        if MPI.COMM_WORLD.rank == 2: queue.Queue().get()
        MPI.COMM_WORLD.Barrier()
    """)
    done = isolated(*mpirun(), CUTRIAGE, *watch(timeout=2), *command)
    assert analyze()["odd_ranks"] == [0, 2]
    assert "The others only wait for rank 0 and rank 2." in flat(done.stderr)
    (page,) = Path("out").glob("*/report.html")
    assert "rank 1 waits in MPI_Barrier, probably held up by ranks 0,2" in page.read_text()


@pytest.mark.slow
def test_ranks_that_spin_in_open_mpi_are_not_working_and_one_supervisor_reports():
    command = script("""
        import time; from mpi4py import MPI
        def load_batch(): time.sleep(600)
        if MPI.COMM_WORLD.rank == 1: load_batch()
        MPI.COMM_WORLD.Barrier()
    """)
    done = isolated(*mpirun(), CUTRIAGE, *watch(timeout=2), *command)
    assert (done.returncode, reports_in(done.stderr)) == (124, 1), done.stderr
    assert "while ranks 0,2 are waiting in MPI_Barrier" in flat(done.stderr)
    assert cause_and_rank(analyze()) == ("job.hang", 1)
