"""Trackers and progress bars do not hide a hang, and work that looks like them is not ended."""

import contextlib
import sys
import textwrap
from pathlib import Path
from typing import Any

import pytest

from harness import frameworks
from harness.hangs import first_line_of_report, script, wait_for_another_judgement, watch
from harness.launchers import srun
from harness.processes import supervising, wait_until
from harness.product import analyze, cause, cause_and_confidence, flat, summary

PRELUDE = """
import itertools, os, socket, subprocess, sys, threading, time
def every_tick(chore):
    def monitor():
        while True: chore(); time.sleep(0.2)
    threading.Thread(target=monitor, daemon=True).start()
def log():
    with open("metrics", "a") as file: file.write(open("/proc/loadavg").read())
def deadlock():
    lock = threading.Lock(); lock.acquire(); lock.acquire()
def is_released():
    return os.path.exists("released")
"""
TRACKER = """
import time
while True: open("tracked", "a").write(open("/proc/meminfo").read(80)); time.sleep(0.2)
"""


def start(
    stack: contextlib.ExitStack,
    name: str,
    source: str,
    python: Any = sys.executable,
    **options: Any,
) -> Any:
    """Each job has a folder of its own."""
    Path(name).mkdir(exist_ok=True)
    script(PRELUDE + textwrap.dedent(source), f"{name}/job.py")
    command = [*watch(timeout=1), python, "job.py"]
    return stack.enter_context(supervising(*command, cwd=name, **options))


def ended_as_hung(sources: dict[str, str], python: Any = sys.executable) -> dict[str, str]:
    """Runs the jobs together, and returns what each printed on stderr."""
    with contextlib.ExitStack() as stack:
        jobs = {name: start(stack, name, source, python) for name, source in sources.items()}
        printed = {name: job.communicate(timeout=180)[1] for name, job in jobs.items()}
    assert {name: job.returncode for name, job in jobs.items()} == dict.fromkeys(jobs, 124)
    for name in jobs:
        assert cause_and_confidence(analyze(f"{name}/out")) == ("job.hang", "likely")
    return printed


def test_a_thread_that_died_before_a_hang_is_named() -> None:
    source = """
    import queue
    batches = queue.Queue()
    def prefetch(): batches.put({}["mask"])
    thread = threading.Thread(target=prefetch); thread.start(); thread.join()
    for step in range(9): print(f"step {step} loss 0.5", file=sys.stderr)
    batches.get()
    """
    printed = flat(ended_as_hung({"queue": source})["queue"])
    assert "may be waiting for the thread that KeyError had ended, in prefetch" in printed
    assert "Running it again" not in printed


def test_a_monitor_does_not_hide_a_hang() -> None:
    printed = ended_as_hung(
        {
            "file": "every_tick(log); deadlock()",
            "output": "every_tick(lambda: print(time.ctime(), 'ok', flush=True)); deadlock()",
            "process": f"subprocess.Popen([sys.executable, '-c', {TRACKER!r}]); deadlock()",
            "timers": """
                def again(): log(); threading.Timer(0.2, again).start()
                again(); deadlock()""",
        }
    )
    assert "in deadlock (job.py:9)" in summary(analyze("file/out"))
    assert "Not taken for progress: a thread of process" in flat(printed["file"])
    assert "in monitor (job.py:4)" in flat(printed["file"])


@pytest.mark.slow
def test_tensorboard_and_tqdm_do_not_hide_a_hang() -> None:
    source = """
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.event_file_writer import EventFileWriter
        from tqdm import tqdm
        writer, bar = EventFileWriter("board", flush_secs=0.3), tqdm(total=10)
        bar.update(3)
        every_tick(lambda: writer.add_event(Event(wall_time=time.time(), step=3)))
        every_tick(bar.refresh)
        deadlock()
    """
    printed = ended_as_hung({"real": source}, frameworks.python("monitors"))
    assert printed["real"].count("3/10") > 3
    (events,) = Path("real/board").iterdir()
    assert events.stat().st_size > 150


@pytest.mark.slow
def test_work_that_looks_periodic_goes_on_with_no_report() -> None:
    work = """
        def work(chore):
            for step in range(25): chore(step); time.sleep(0.15)
    """
    sources = {
        "joined": """
        worker = threading.Thread(target=work, args=[lambda _: log()])
        worker.start(); worker.join()""",
        "moving_bar": """
        def draw(): work(lambda n: print(end=f"\\r{n}/25 [00:01]", flush=True)); os._exit(0)
        threading.Thread(target=draw).start(); deadlock()""",
        "download": """
        ours, theirs = socket.socketpair(); ours.settimeout(600)
        threading.Thread(target=work, args=[lambda _: theirs.send(b"x")]).start()
        ours.makefile("rb").read(25)""",
    }
    with contextlib.ExitStack() as stack:
        jobs = {name: start(stack, name, work + source) for name, source in sources.items()}
        endings = {name: (job.wait(120), job.stderr.read()) for name, job in jobs.items()}
    assert endings == dict.fromkeys(jobs, (0, ""))


@pytest.mark.slow
def test_in_doubt_the_job_is_reported_once_and_not_ended() -> None:
    sources = {
        "event": """
            done = threading.Event()
            every_tick(lambda: done.set() if is_released() else log()); done.wait()""",
        "file": "while not is_released(): time.sleep(0.1)",
        "package": """
            import sys
            os.makedirs("site-packages"); sys.path.insert(0, os.path.abspath("site-packages"))
            with open("site-packages/waiter.py", "w") as file:
                file.write("import time\\ndef wait(done):\\n while not done(): time.sleep(0.1)")
            import waiter; waiter.wait(is_released)""",
        "held": """
            lock = threading.Lock(); lock.acquire()
            def save():
                while not is_released(): log(); time.sleep(0.1)
                lock.release()
            threading.Thread(target=save).start(); lock.acquire()""",
        "poller": """
            every_tick(lambda: print("done", flush=True) or os._exit(0) if is_released() else log())
            time.sleep(600)""",
    }
    reasons = {
        "event": "in monitor (job.py:4), keeps doing",
        "file": "can end by itself",
        "package": "in <module> (job.py:",
        "held": "in save",
        "poller": "in monitor (job.py:4), keeps doing",
    }
    with contextlib.ExitStack() as stack:
        jobs = {name: start(stack, name, source) for name, source in sources.items()}
        for name, job in jobs.items():
            assert "may be hung" in first_line_of_report(job)
            wait_for_another_judgement(*Path(name).glob("out/*/hang.json"))
            report = analyze(f"{name}/out")
            assert cause_and_confidence(report) == ("job.hang", "possible")
            assert reasons[name] in summary(report)
            Path(name, "released").touch()
            assert "cutriage:" not in job.stderr.read()
            assert job.wait(60) == 0
            assert cause(analyze(f"{name}/out")) is None


@pytest.mark.slow
def test_a_rank_in_doubt_keeps_the_supervisors_of_other_ranks_from_ending_them() -> None:
    source = """
        if os.environ["SLURM_PROCID"] == "0":
            while not os.path.exists("released"): time.sleep(0.1)
        else: input()
    """
    with contextlib.ExitStack() as stack:
        jobs = [start(stack, "job", source, env=srun(rank, 2)) for rank in (0, 1)]
        wait_until(lambda: list(Path("job").glob("out/*/rank-1/hang.json")))
        wait_for_another_judgement(*Path("job").glob("out/*/rank-1/hang.json"))
        jobs[1].communicate("go on\n", timeout=60)
        Path("job/released").touch()
        assert [job.wait(60) for job in jobs] == [0, 0]
