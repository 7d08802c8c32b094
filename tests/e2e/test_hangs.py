"""--hang-timeout fires when nothing makes progress, and only then."""

import contextlib
import json
import os
import signal
import textwrap
import time
from pathlib import Path

import pytest

from harness.hangs import TIMEOUT, as_ranks, leaves, script, watch, watched_for_hang
from harness.launchers import GLOO, isolated, mpirun, reports_in, srun, torchrun
from harness.processes import has_ended, started, supervising, wait_until
from harness.product import (
    CUDASIM,
    CUTRIAGE,
    PROGRAMS,
    SAMPLES,
    analyze,
    assert_one_line,
    cause,
    cause_and_rank,
    cutriage,
    execute,
    flat,
    functions,
    summary,
)

SLEEPER = """
    import os, time
    def load_batch():
        time.sleep(600)
    print(os.getpid(), flush=True)
    load_batch()
"""
CUDA = f"import ctypes; cuda = ctypes.CDLL('{CUDASIM}/13/libcudart.so.13')"


def is_gone(pid):
    return not Path(f"/proc/{pid}").exists()


def test_a_job_that_sleeps_is_ended_with_124_and_its_line_is_named():
    done = watched_for_hang(*script(SLEEPER))
    assert done.returncode == 124
    assert is_gone(int(done.stdout))
    assert "Nothing made progress for 0.5 s. The job is asleep, in load_batch (job.py:3)." in flat(
        done.stderr
    )
    report = analyze()
    assert (cause(report), report["first_failure"]["pid"]) == ("job.hang", int(done.stdout))
    assert len(report["diagnoses"]) == 1


WORK = {
    "output": "print('.', end='', flush=True); time.sleep(0.05)",
    "writing": "open('checkpoint', 'a').write('x'); time.sleep(0.05)",
    "reading": "data.read(1); time.sleep(0.05)",
    "computing": "sum(range(100_000))",
    "a_child": "os.system('true'); time.sleep(0.05)",
    "cuda_calls": "cuda.cudaStreamSynchronize(None); time.sleep(0.05)",
}


def test_each_kind_of_progress_alone_keeps_a_job_alive():
    with contextlib.ExitStack() as stack:
        jobs = {}
        for name, work in WORK.items():
            source = f"""
                import os, time; {CUDA}
                data, end = open(__file__, "rb", buffering=0), time.monotonic() + 3
                while time.monotonic() < end: {work}
            """
            command = [*watch(timeout=1), *script(source, f"{name}.py")]
            jobs[name] = stack.enter_context(supervising(*command))
        assert {
            name: (job.wait(60), job.stderr.read()) for name, job in jobs.items()
        } == dict.fromkeys(WORK, (0, ""))


def test_one_long_call_that_stores_a_checkpoint_is_no_hang_but_a_stuck_read_is():
    storage = PROGRAMS / "slow_storage"
    if execute(storage, "fsync", 0).returncode == 77:
        pytest.skip("this kernel cannot hold a system call: it has no seccomp listeners")
    with contextlib.ExitStack() as stack:
        jobs = {
            call: stack.enter_context(supervising(*watch(), storage, call, round(1000 * seconds)))
            for call, seconds in [("fsync", 2), ("write", 2), ("close", 2), ("read", 600)]
        }
        endings = {call: job.wait(60) for call, job in jobs.items()}
    assert endings == {"fsync": 0, "write": 0, "close": 0, "read": 124}


IDLING = {
    "writing_to_a_full_pipe": """
        os.mkfifo("log"); log = os.open("log", os.O_RDWR)
        while True: os.write(log, bytes(4096))""",
    "polling_the_gpu": "while True: cuda.cudaSetDevice(0); cuda.cudaStreamQuery(None)",
    "polling_slowly": "while True: cuda.cudaStreamQuery(None); time.sleep(0.1)",
    "heartbeats": """
        ours, theirs = socket.socketpair()
        def serve():
            loop = select.epoll(); loop.register(theirs, select.EPOLLIN)
            while loop.poll(): os.read(theirs.fileno(), 100)
        threading.Thread(target=serve, daemon=True).start()
        while True: ours.send(b"alive"); time.sleep(0.1)""",
}


@pytest.mark.parametrize("idling", IDLING)
def test_what_a_stuck_job_keeps_doing_is_no_progress(idling):
    prelude = f"import os, select, socket, threading, time; {CUDA}\n"
    assert watched_for_hang(*script(prelude + textwrap.dedent(IDLING[idling]))).returncode == 124


def test_a_kernel_that_never_ends_is_a_hang_with_its_call_in_flight():
    env = {"CUDASIM_FAULT": "cuStreamSynchronize:2:hang"}
    assert watched_for_hang(SAMPLES / "training_loop", 5, env=env).returncode == 124
    best = analyze()["diagnoses"][0]
    assert best["cause"] == "job.hang"
    assert "waiting in cudaStreamSynchronize" in best["summary"]
    assert best["in_flight"].startswith("cudaStreamSynchronize(stream")


def test_a_deadlock_shows_both_threads():
    source = """
        import threading
        a, b, both = threading.Lock(), threading.Lock(), threading.Barrier(2)
        def save():
            with b: both.wait(); a.acquire()
        def train():
            with a: both.wait(); b.acquire()
        threading.Thread(target=save).start()
        train()
    """
    done = watched_for_hang(*script(source))
    assert "waiting for a lock or another thread, in train (job.py:6)" in flat(done.stderr)
    assert "save (job.py:4)" in done.stderr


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
    assert len(done.stderr.splitlines()) < 40


def test_an_earlier_failure_is_the_cause_of_the_hang_that_follows_it():
    source = """
        import os, time
        if os.environ["RANK"] == "1": raise MemoryError()
        time.sleep(600)
    """
    assert watched_for_hang(*as_ranks(2, *script(source))).returncode == 124
    assert cause(analyze()) == "host-oom.alloc-failed"


def test_the_job_may_save_on_sigterm_and_the_report_comes_last():
    source = """
        import signal, sys, time
        def save(*_): print("saved", file=sys.stderr); raise KeyError("late")
        signal.signal(signal.SIGTERM, save)
        time.sleep(600)
    """
    done = watched_for_hang(*script(source))
    assert done.returncode == 124
    assert (
        done.stderr.index("saved") < done.stderr.index("KeyError") < done.stderr.index("cutriage:")
    )
    assert cause(analyze()) == "job.hang"


@pytest.mark.slow
def test_a_job_that_ignores_sigterm_is_killed():
    done = watched_for_hang("sh", "-c", 'trap "" TERM; echo $$; exec sleep 600')
    assert done.returncode == 124
    assert is_gone(int(done.stdout))


def test_a_worker_gets_sigterm_once_from_its_launcher():
    source = """
        import os, signal, time
        worker = os.fork()
        def stop(*_):
            if worker: time.sleep(0.2); os.kill(worker, 15); time.sleep(0.2); os.kill(worker, 9)
            print("launcher" if worker else "worker", flush=True)
            if worker: os._exit(1)
        signal.signal(signal.SIGTERM, stop)
        time.sleep(600)
    """
    assert watched_for_hang(*script(source)).stdout.split() in (
        ["worker", "launcher"],
        ["launcher"],
    )


def test_a_logger_that_was_there_before_the_job_is_left_alone():
    shell = 'exec > >(cat >log; touch ended) 2>&1; exec "$@"'
    assert execute("bash", "-c", shell, "-", CUTRIAGE, *watch(), "sleep", 600).returncode == 124
    wait_until(Path("ended").exists)
    assert "job.hang" in Path("log").read_text()


def test_a_job_that_moves_while_other_nodes_get_their_time_goes_on():
    shell = "read go; for step in 1 2 3 4 5 6 7 8; do echo $step; sleep 0.05; done; exit 7"
    with supervising(*watch(), "sh", "-c", shell, env=srun(0, 2, per_node=1)) as job:
        wait_until(lambda: list(Path("out").glob("*/*/hang.json")))
        assert "ended the job" not in job.communicate("go\n", timeout=60)[1]
    assert job.returncode == 7


def test_with_report_the_job_goes_on_and_may_get_over_it():
    source = f"""
        import sys, time
        input()
        for step in range({round(3 * TIMEOUT / 0.05)}): print(step, flush=True); time.sleep(0.05)
        sys.exit(3)
    """
    with supervising(*watch("--hang-action", "report"), *script(source)) as job:
        assert next(line for line in job.stderr if line.strip()).startswith(
            "cutriage: Nothing made progress"
        )
        job.communicate("go on\n", timeout=60)
    assert job.returncode == 3
    report = analyze()
    assert cause(report) != "job.hang"
    assert any("The job then carried on" in note for note in report["notes"])


def test_a_reported_hang_stays_the_cause_when_the_job_is_then_stopped():
    with supervising(*watch("--hang-action", "report"), *script(SLEEPER)) as job:
        assert any("job.hang" in line for line in job.stderr)
        job.terminate()
        assert job.wait(60) == -signal.SIGTERM
    assert cause(analyze()) == "job.hang"


@pytest.mark.parametrize("whole_group", [True, False])
def test_time_in_which_the_job_is_suspended_does_not_count(whole_group):
    source = """
        import os, select, sys
        while not select.select([sys.stdin], [], [], 0.02)[0]: print(os.getpid(), flush=True)
    """
    with supervising(*watch(), *script(source)) as job:
        pid = int(job.stdout.readline())
        target = -job.pid if whole_group else pid
        os.kill(target, signal.SIGSTOP)
        # The passing of time is what is tested: the job stays stopped beyond the hang timeout.
        time.sleep(2.5 * TIMEOUT)
        os.kill(target, signal.SIGCONT)
        assert job.communicate("done\n", timeout=60)[1] == ""
    assert job.returncode == 0


def test_without_ptrace_a_hang_is_still_ended_and_the_report_says_what_is_missing():
    done = execute(PROGRAMS / "without_ptrace", CUTRIAGE, *watch(), "sleep", 600)
    assert done.returncode == 124
    report = analyze()
    assert cause(report) == "job.hang"
    assert any("ptrace was refused" in note for note in report["notes"])


def test_a_damaged_file_of_snapshots_costs_a_note():
    watched_for_hang("sleep", 600)
    (file,) = Path("out").glob("*/hang.json")
    stored = json.loads(file.read_text())
    for key, value in [("texts", []), ("stacks", []), ("frames", [[1]]), ("processes", 7)]:
        file.write_text(json.dumps({**stored, key: value}))
        assert any("hang.json is damaged" in note for note in analyze()["notes"])


@pytest.mark.parametrize("time", ["soon", "-5", "5 lightyears", "nan", "1,5"])
def test_a_bad_timeout_is_refused_before_the_job_starts(time):
    done = cutriage("run", f"--hang-timeout={time}", "--", "touch", "ran")
    assert_one_line(done, 125, "--hang-timeout", time)
    assert not Path("ran").exists()


def test_an_action_needs_a_timeout():
    assert_one_line(cutriage("run", "--hang-action", "report", "--", "true"), 125, "--hang-timeout")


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


@pytest.mark.slow
def test_no_worker_is_left_behind_and_no_bystander_is_signalled():
    source = """
        import os, signal, time
        def start(then):
            if os.fork() == 0:
                os.setsid(); signal.signal(signal.SIGTERM, signal.SIG_IGN)
                then(); os.write(1, b"%d\\n" % os.getpid())
                os.execve("/bin/sleep", ["sleep", "600"], env)
        def daemonize():
            if os.fork(): os._exit(0)
        def hide():
            # With no variables and no injector, it is known only for having been seen.
            env.clear()
            if os.fork() == 0: return
            for _ in range(40): open("steps", "a").write("x" * 9999); time.sleep(0.05)
            os._exit(0)
        env = dict(os.environ)
        for then in (lambda: None, daemonize, hide): start(then)
        signal.signal(signal.SIGTERM, lambda *_: start(daemonize) or time.sleep(1) or os._exit(1))
        time.sleep(600)
    """
    with started("sleep", 600) as bystander:
        done = watched_for_hang(*script(source), timeout=120)
        assert bystander.poll() is None
    workers = [int(pid) for pid in done.stdout.split()]
    assert (done.returncode, len(workers)) == (124, 4)
    assert [pid for pid in workers if not has_ended(pid)] == []
