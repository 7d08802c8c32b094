"""Who never entered which collective, or entered another: from the injector, from the lines of
PyTorch's watchdog, and from its Flight Recorder."""

import json
import os
import pickle
import random
import tarfile
from pathlib import Path

import pytest

from harness import frameworks
from harness.cuda_headers import SIZES, assert_compiles, has_sizes, rows
from harness.gpus import toolkit_headers
from harness.hangs import as_ranks, leaves, script, watched_for_hang
from harness.processes import started
from harness.product import (
    CUTRIAGE,
    PROGRAMS,
    analyze,
    analyze_text,
    assert_one_line,
    cause,
    cause_and_rank,
    cutriage,
    execute,
    functions,
    summary,
    supervised,
)

JOB = PROGRAMS / "collectives"


@pytest.mark.parametrize(
    ("mistake", "rank", "words"),
    [
        (
            "gather",
            2,
            "Rank 2 entered all_gather as collective number 4, where ranks 0-1 entered all_reduce.",
        ),
        ("configured", 1, "Rank 1 entered broadcast as collective number 4, where ranks 0,2"),
        pytest.param(
            "size",
            0,
            "Rank 0 entered all_reduce of 512 float32 as collective number 4, "
            "where ranks 1-2 entered all_reduce of 1024 float32.",
            marks=pytest.mark.slow,
        ),
        # Rank 0 has not entered the fourth of all either, since it waits for rank 1 in their pair.
        (
            "stall",
            1,
            "Rank 1 never entered all_reduce number 3, in which rank 0 waited. "
            "It was asleep, in load_batch",
        ),
        pytest.param(
            "exit",
            2,
            "Rank 2 never entered all_reduce number 4, in which ranks 0-1 waited.",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "extra",
            1,
            "Rank 1 entered all_reduce number 5, which ranks 0,2 never entered.",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_mismatch_on_the_simulated_nccl_names_the_rank(mistake, rank, words):
    assert watched_for_hang(*as_ranks(3, JOB, mistake, rank)).returncode == 124
    report = analyze()
    assert cause_and_rank(report) == ("dist.timeout", rank)
    assert summary(report).replace("(anonymous namespace)::", "").startswith(words)
    assert report["odd_ranks"] == [rank]
    assert report["diagnoses"][0]["retry"] == (mistake == "stall")


@pytest.mark.slow
def test_communicators_that_may_share_an_id_are_not_compared():
    watched_for_hang(*as_ranks(2, JOB, "stall", 1), env={"NCCL_COMM_ID": "127.0.0.1:1"})
    assert cause_and_rank(analyze()) == ("job.hang", 1)


def test_two_communicators_in_another_order_are_a_deadlock():
    watched_for_hang(*as_ranks(2, JOB, "order", 1))
    report = analyze()
    assert cause(report) == "dist.timeout"
    assert "of another communicator" in summary(report)


def test_ranks_that_spin_inside_nccl_wait_for_the_one_that_never_joined():
    assert watched_for_hang(*as_ranks(2, JOB, "late", 1)).returncode == 124
    report = analyze()
    assert cause_and_rank(report) == ("job.hang", 1)
    assert leaves(report)[(0,)][0] == "waiting in ncclCommInitRank"


def test_collectives_are_among_the_calls_and_so_is_what_nccl_allocates():
    assert supervised(*as_ranks(2, JOB, "refused", 1)).returncode == 0
    report = analyze()
    assert not report["failed"]
    (process,) = [each for each in report["processes"] if each["rank"] == 1]
    calls = [(call["function"], call["result"]) for call in process["cuda_calls"]]
    assert calls[1:3] == [("ncclCommInitRank", 0), ("cuMemAlloc_v2", 0)]
    assert [call for call in calls if "cast" in call[0]] == [("ncclBcast", 0), ("ncclBcast", 4)]
    assert process["devices"][0]["peak"] > 8 << 20


def test_a_refused_collective_has_no_number():
    supervised("sh", "-c", '"$@"; exit 1', "-", *as_ranks(2, JOB, "refused", 1))
    assert cause(analyze()) == "unknown"


@pytest.mark.slow
def test_the_rows_agree_with_the_header_of_the_real_nccl():
    folder = frameworks.packages() / "nvidia/nccl"
    checks = [
        has_sizes(
            f"decltype(&{symbol})",
            [*sizes[:3], "4", *sizes[4:]] if symbol.startswith("ncclAllGather") else sizes,
        )
        for symbol, _, _, sizes in rows()
        if symbol.startswith("nccl")
    ]
    assert len(checks) == 28
    assert_compiles(["#include <nccl.h>", SIZES, *checks], folder / "include", toolkit_headers())


def timeout(rank, number=9, operation="ALLREDUCE", group=0, member=None, enqueued=None):
    member = rank if member is None else member
    head = f"[rank{rank}]:[E1225 10:00:00.000000000 ProcessGroupNCCL.cpp:632]"
    work = (
        f"WorkNCCL(SeqNum={number}, OpType={operation}, NumelIn=4, NumelOut=4, Timeout(ms)=600000)"
    )
    return (
        f"{head} [Rank {member}] Watchdog caught collective operation timeout: {work} "
        "ran for 600010 milliseconds before timing out.\n"
        f"{head} [PG ID {group} PG GUID {group}(undefined) Rank {member}]  "
        f"failure detected by watchdog at work sequence id: {number} "
        f"PG status: last enqueued work: {enqueued or number}, last completed work: {number - 1}\n"
    )


def bystander(rank, number):
    return (
        f"[rank{rank}]:[E1225 10:00:01.000000000 ProcessGroupNCCL.cpp:1746] "
        f"[PG ID 0 PG GUID 0(default_pg) Rank {rank}] "
        "Received a dump signal due to a collective timeout from rank 0 "
        "and we will try our best to dump the debug info. "
        f"Last enqueued NCCL work: {number}, last completed NCCL work: {number}.\n"
    )


ABORT = "failed (exitcode: -6) local_rank: 0 (pid: 70) of binary: python\n"


@pytest.mark.parametrize(
    ("lines", "rank", "words"),
    [
        (
            [timeout(0), timeout(1, enqueued=12), bystander(2, 8), timeout(3), ABORT],
            2,
            "Rank 2 never entered all_reduce number 9, in which ranks 0-1,3 waited.",
        ),
        (
            [timeout(0), timeout(1, operation="BROADCAST"), timeout(2), ABORT],
            1,
            "Rank 1 entered broadcast as collective number 9, where ranks 0,2 entered all_reduce.",
        ),
        (
            [timeout(4 + each, group=1, member=each) for each in (0, 1)]
            + [timeout(6, 9, "REDUCE", 1, 2)],
            6,
            "Rank 6 entered reduce as collective number 9, where ranks 4-5 entered all_reduce.",
        ),
        (
            [timeout(0), timeout(1), timeout(3)],
            2,
            "Rank 2 probably never entered all_reduce number 9",
        ),
        (
            [timeout(rank, 1) for rank in (0, 2)] + [bystander(1, -1)],
            1,
            "Rank 1 never entered all_reduce number 1",
        ),
        (
            [bystander(r, 8) if r == 2037 else timeout(r) for r in range(4096)],
            2037,
            "Rank 2037 never entered all_reduce number 9, in which ranks 0-2036,2038-4095 waited.",
        ),
    ],
    ids=["behind", "another", "subgroup", "silent", "first", "many"],
)
def test_the_watchdogs_lines_give_the_same_verdicts(lines, rank, words):
    report = analyze_text("".join(lines))
    assert cause_and_rank(report) == ("dist.timeout", rank)
    assert summary(report).startswith(words)


@pytest.mark.parametrize(
    "lines",
    [
        [timeout(0), timeout(1, enqueued=12), timeout(2, enqueued=11)],
        [timeout(1)],
        [timeout(0), timeout(7)],
        [timeout(0, 5, "SEND"), timeout(1, 5, "RECV"), timeout(2, 7, "RECV")],
        [timeout(0, 9, group=1), timeout(1, 4, "BROADCAST", group=2, member=0)],
    ],
    ids=["all-entered", "one-line", "most-were-ended", "peers", "two-groups"],
)
def test_no_rank_is_blamed_where_the_lines_do_not_single_one_out(lines):
    assert analyze_text("".join(lines))["diagnoses"][0]["rule"] == "collective-timed-out"


def entry(number, operation="all_reduce", state="completed", size=4):
    return {
        "frames": [
            {
                "name": operation,
                "filename": "/env/site-packages/torch/distributed/distributed_c10d.py",
                "line": 9,
            },
            {"name": f"do_{operation}", "filename": "/net/train.py", "line": 41},
        ],
        "record_id": number - 1,
        "pg_id": 0,
        "process_group": ("0", "default_pg"),
        "collective_seq_id": number,
        "profiling_name": f"nccl:{operation}",
        "time_created_ns": 1_700_000_000_000_000_000,
        "duration_ms": 0.5,
        "input_sizes": [[size]],
        "input_dtypes": ["Float"],
        "state": state,
        "time_discovered_started_ns": None,
        "is_p2p": False,
    }


def write_dumps(last_entries, form="pickle", size=None):
    Path("dumps").mkdir(exist_ok=True)
    config = {"0": {"name": "0", "ranks": str(list(range(size or len(last_entries))))}}
    for rank, last in enumerate(last_entries):
        dump = {"version": "2.10", "pg_config": config, "entries": [entry(1), entry(2), *last]}
        data = json.dumps(dump).encode() if form == "json" else pickle.dumps(dump, 2 + rank % 4)
        Path(f"dumps/nccl_trace_rank_{rank}").write_bytes(data)


WAITING = [entry(3, state="scheduled")]


@pytest.mark.parametrize("form", ["pickle", "json"])
def test_the_flight_recorders_dumps_give_the_same_verdicts(form):
    write_dumps([WAITING, WAITING, [], WAITING], form)
    report = analyze("dumps")
    assert cause_and_rank(report) == ("dist.timeout", 2)
    assert (
        summary(report) == "Rank 2 never entered all_reduce number 3, in which ranks 0-1,3 waited."
    )
    assert "do_all_reduce (train.py:41)" in str(report["diagnoses"][0]["evidence"])

    write_dumps([WAITING, [entry(3, "broadcast", "started")], WAITING, WAITING], form)
    with tarfile.open("dumps.tar.gz", "w:gz") as archive:
        archive.add("dumps")
    report = analyze("dumps.tar.gz")
    assert cause_and_rank(report) == ("dist.timeout", 1)
    assert functions(report["diagnoses"][0]["stack"]) == ["broadcast", "do_broadcast"]


def test_a_rank_with_no_dump_is_the_suspect_where_all_others_wait():
    write_dumps([WAITING] * 3, size=4)
    assert cause_and_rank(analyze("dumps")) == ("dist.timeout", 3)


def test_one_dump_of_two_only_makes_the_other_rank_possible():
    write_dumps([WAITING], size=2)
    assert analyze("dumps")["diagnoses"][0]["confidence"] == "possible"


def test_the_stacks_of_all_dumps_share_one_limit():
    Path("dumps").mkdir()
    long = {"name": "f" * 512, "filename": "g" * 512}
    for rank in range(12):
        entries = [
            {**entry(n, state="started"), "frames": [{**long, "line": n + 1000 * rank}] * 48}
            for n in range(1, 256)
        ]
        Path(f"dumps/trace_{rank}").write_bytes(pickle.dumps({"pg_config": {}, "entries": entries}))
    with started(CUTRIAGE, "analyze", "dumps") as job:
        assert os.wait4(job.pid, 0)[2].ru_maxrss < 200 << 10


def test_dumps_of_a_healthy_job_show_no_failure():
    write_dumps([[entry(3)], [], [entry(3)]])
    assert not analyze("dumps")["failed"]


class Command:
    def __reduce__(self):
        return open, ("ran", "w")


def test_a_pickle_is_never_executed():
    Path("trace_0").write_bytes(pickle.dumps({"pg_config": {}, "entries": [Command()]}))
    assert_one_line(cutriage("analyze", "trace_0"), 2, "trace_0", "never unpickles")
    assert not Path("ran").exists()


def test_a_dump_must_have_its_rank_in_its_name():
    Path("trace").write_bytes(pickle.dumps({"pg_config": {}}))
    assert_one_line(cutriage("analyze", "trace"), 2, "must end with its rank")


def test_damaged_and_explosive_dumps_cost_only_a_note():
    write_dumps([WAITING, WAITING, []])
    sound = Path("dumps/nccl_trace_rank_0").read_bytes()
    Path("more").mkdir()
    chance = random.Random(1)
    for number in range(200):
        data = bytearray(sound[: chance.randrange(60, 2 * len(sound))])
        data[chance.randrange(40, len(data))] = chance.randrange(256)
        Path(f"more/{number}_trace_0").write_bytes(data)
    doubled = []
    for _ in range(100):
        doubled = [doubled, doubled]
    Path("more/doubled_0").write_bytes(
        pickle.dumps({"pg_config": doubled, "entries": [doubled] * 1000})
    )
    Path("more/deep_0").write_text('{"pg_config": {}, "entries": ' + "[" * 100_000)
    assert any("files were not read" in note for note in analyze("more")["notes"])


@pytest.mark.slow
def test_the_dumps_of_the_real_flight_recorder_are_read():
    script("""
        import os, pathlib, pickle, time, torch, torch.distributed as dist
        from torch._C._distributed_c10d import _dump_fr_trace, _dump_fr_trace_json
        rank = int(os.environ["RANK"])
        dist.init_process_group("gloo", f"file://{os.getcwd()}/store", rank=rank, world_size=2)
        for step in range(2 if rank == 1 else 3):
            dist.all_reduce(torch.ones(4), async_op=step == 2)
        # Gloo's thread records the end of a collective after the call has returned.
        while not all(each["retired"] for each in pickle.loads(_dump_fr_trace())["entries"][:2]):
            time.sleep(0.01)
        for form, dump in [("pickle", _dump_fr_trace), ("json", _dump_fr_trace_json)]:
            os.makedirs(form, exist_ok=True)
            pathlib.Path(f"{form}/trace_rank_{rank}").write_bytes(dump())
        pathlib.Path(f"done-{rank}").touch()
        while len(list(pathlib.Path().glob("done-*"))) < 2: time.sleep(0.05)
        os._exit(0)
    """)
    env = {"TORCH_FR_BUFFER_SIZE": 100, "GLOO_SOCKET_IFNAME": "lo"}
    done = execute(*as_ranks(2, frameworks.python(), "job.py"), env=env, timeout=300)
    for form in ("pickle", "json"):
        assert Path(form).exists(), done.stderr
        assert (
            summary(analyze(form))
            == "Rank 1 never entered all_reduce number 3, in which rank 0 waited."
        )
