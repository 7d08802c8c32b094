"""The first failure among ranks, from logs alone."""

from pathlib import Path

from harness.launchers import LOST_PEER, stories
from harness.product import analyze, analyze_text, cause_and_rank

TIMEOUT = (
    "Watchdog caught collective operation timeout: "
    "WorkNCCL(SeqNum=9, OpType=ALLREDUCE, Timeout(ms)=600000) ran for 600010 milliseconds"
)


def traceback(error, prefix=""):
    lines = ["Traceback (most recent call last):", '  File "train.py", line 9, in main', error]
    return "".join(f"{prefix}{line}\n" for line in lines)


def complaints(ranks):
    return "".join(traceback(LOST_PEER, f"[rank{rank}]: ") for rank in ranks)


def write(files):
    for name, text in files.items():
        Path("logs", name).parent.mkdir(parents=True, exist_ok=True)
        Path("logs", name).write_text(text)
    return analyze("logs")


def test_hundreds_of_bystanders_fold_into_one_line():
    killed = "srun: error: gpu05: task 37: Killed\n"
    report = analyze_text(complaints(set(range(512)) - {37}) + killed)
    assert cause_and_rank(report) == ("host-oom.killed", 37)
    assert report["first_failure"]["host"] == "gpu05"
    assert stories(report) == {
        "37": "failed first",
        "0-36,38-511": "lost its connection to another rank",
    }


def test_what_a_rank_raises_after_losing_a_peer_is_a_follow_on():
    log = complaints([0]) + traceback("KeyError: 'loss'", "[rank0]: ")
    report = analyze_text(log + traceback("ValueError: bad shard", "[rank1]: "))
    assert (cause_and_rank(report), len(report["diagnoses"])) == (("app.error", 1), 1)
    assert "bad shard" in report["diagnoses"][0]["summary"]


def test_the_rank_that_says_nothing_is_named_with_its_host():
    hello = "gpu{0}:8:9 [0] NCCL INFO comm 0x1 rank {0} nranks {1} cudaDev 0 - Init COMPLETE\n"
    log = "".join(hello.format(rank, 4) for rank in range(4)) + "gpu9" + hello.format(1, 2)[4:]
    report = analyze_text(log + complaints([0, 2, 3]))
    assert cause_and_rank(report) == ("dist.peer-died", 1)
    assert report["first_failure"]["host"] == "gpu1"
    assert report["diagnoses"][0]["confidence"] == "possible"


def test_a_witness_is_not_called_the_first_failure():
    assert cause_and_rank(analyze_text(complaints([0, 1]))) == ("dist.peer-died", None)


def test_torchruns_local_rank_gives_way_to_the_rank():
    report = analyze_text(
        "E0101 10:00:00.000000 7 api.py:869] "
        "failed (exitcode: -11) local_rank: 1 (pid: 70) of binary: python\n"
        "Root Cause (first observed failure):\n"
        "  host      : gpu02\n  rank      : 9 (local_rank: 1)\n  exitcode  : -11 (pid: 70)\n"
    )
    assert cause_and_rank(report) == ("crash.native", 9)
    assert report["first_failure"]["host"] == "gpu02"


def test_in_a_folder_a_logs_name_gives_its_rank():
    files = {f"1/rank.{rank}/stderr": TIMEOUT + "\n" for rank in (0, 1, 10)}
    files |= {"1/rank.2/stderr": "Segmentation fault (core dumped)\n", "1/rank.3/stderr": ""}
    report = write(files)
    assert cause_and_rank(report) == ("crash.native", 2)
    assert stories(report) == {
        "2": "failed first",
        "3": "no output or recording was found",
        "0-1,10": "timed out in ALLREDUCE",
    }


def test_the_rank_of_an_adapter_is_no_rank():
    report = write({"lora_rank8.log": traceback("KeyError: 1"), "lora_rank4.log": "fine\n"})
    assert (cause_and_rank(report), report["ranks"]) == (("app.error", None), [])


def test_torchruns_log_folder_is_read_by_attempt_and_by_global_rank():
    report = write(
        {
            "run/attempt_0/0/stderr.log": traceback("KeyError: 1"),
            "run/attempt_1/0/stderr.log": "Fatal Python error: Segmentation fault\n",
            "run/attempt_1/1/stderr.log": complaints([9]),
        }
    )
    assert cause_and_rank(report) == ("crash.native", 8)
    assert [run["cause"] for run in report["history"]] == ["app.error", "crash.native"]
