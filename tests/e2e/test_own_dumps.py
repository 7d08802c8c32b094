"""`run` keeps the Flight Recorder dumps that its own job wrote, and no others."""

import shutil
import sys
from pathlib import Path

import pytest

from harness import frameworks
from harness.hangs import as_ranks, script
from harness.processes import supervising
from harness.product import analyze, cutriage, summary, supervised

# Writes a dump with those of PyTorch's keys that tell whose it is.
WRITER = """
    import os, pickle, sys, threading, time
    memory = b"x" * (64 << 20)  # so that the process has a recording
    entry = {"time_created_ns": time.time_ns(), "thread_id": str(threading.get_ident())}
    dump = {"pg_config": {}, "entries": [entry], "padding": "x" * int(sys.argv[1])}
    with open("dump_0", "wb") as file: pickle.dump(dump, file, protocol=2)
    print("written", flush=True); sys.stdin.read(); sys.exit(1)
"""
AS_RANK = {"RANK": 0, "TORCH_FR_DUMP_TEMP_FILE": "dump_"}


def kept(folder: str = "out") -> list[str]:
    return sorted(file.name for file in Path(folder).glob("*/flight_recorder_*"))


def test_of_two_jobs_with_one_path_only_the_last_writer_keeps_the_dump() -> None:
    command = [*script(WRITER), 0]
    with supervising("run", "--out", "first", "--", *command, env=AS_RANK) as first:
        first.stdout.readline()
        supervised(*command, env=AS_RANK)
        first.communicate(timeout=60)
    assert (kept("first"), kept()) == ([], ["flight_recorder_rank_0"])
    assert next(Path("out").glob("*/flight_*")).read_bytes() == Path("dump_0").read_bytes()

    later = [sys.executable, "-c", "memory = b'x' * (64 << 20); exit(1)"]
    cutriage("run", "--out", "later", "--", *later, env=AS_RANK)
    assert kept("later") == []


def test_dumps_over_the_budget_are_pointed_at() -> None:
    done = supervised(*script(WRITER), 17 << 20, env=AS_RANK)
    assert (done.returncode, kept()) == (1, [])
    assert "were not copied (they take over 16 MiB); give dump_0 and" in done.stderr


@pytest.mark.slow
def test_the_real_dumps_at_the_default_path_are_kept_and_read() -> None:
    script("""
        import os, pathlib, pickle, time, torch, torch.distributed as dist
        rank = int(os.environ["RANK"])
        dist.init_process_group("gloo", f"file://{os.getcwd()}/store", rank=rank, world_size=2)
        for step in range(2 if rank == 1 else 3):
            dist.all_reduce(torch.ones(4), async_op=step == 2)
        # Gloo's thread marks an entry as finished only after the call has returned.
        def entries(): return pickle.loads(torch._C._distributed_c10d._dump_fr_trace())["entries"]
        while sum(each["retired"] for each in entries()) < 2: time.sleep(0.01)
        torch._C._distributed_c10d._dump_fr_trace_file(rank)
        pathlib.Path(f"done-{rank}").touch()
        while len(list(pathlib.Path().glob("done-*"))) < 2: time.sleep(0.05)
        os._exit(0)
    """)
    ranks = as_ranks(2, frameworks.python(), "job.py")
    env = {"XDG_CACHE_HOME": Path("cache").resolve(), **frameworks.OFFLINE}
    done = supervised("sh", "-c", '"$@"; exit 1', "-", *ranks, env=env, timeout=300)
    assert kept() == ["flight_recorder_rank_0", "flight_recorder_rank_1"], done.stderr
    assert len(list(Path("cache/torch").glob("comm_lib_trace_rank_*"))) == 2
    shutil.rmtree("cache")
    assert summary(analyze()).startswith("Rank 1 never entered all_reduce number 3")
