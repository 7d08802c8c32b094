"""The ranks that hold up a job with tensor, expert, pipeline and data groups, from the Flight
Recorder dumps of simulated jobs."""

import os
import pickle
import random
import shutil
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from harness.product import ROOT, analyze, assert_one_line, cutriage, flat, summary

sys.path.append(str(ROOT / "bench"))
from parallel_jobs import Job, Step, Style, random_style
from stopped_ranks import ALLOWED, TIMEOUT, hung_job, outcomes
from twin_jobs import ALONE

HARD_SEEDS = {
    "cpu": "57 81 84 92 494 1010 1300 3244 5002 5692 5732 6699",
    "error": "17 18 29 36 81 272 338 358 369 410 494 689 859 1017 1155 1168 1212 1334 1385 2050 "
    "2215 2316 2317 3000 3013 3165 3658 3722 3862 4355 5448 5721 5821 5853 6089 6474 8141 "
    "40493 40897",
    "gpu": "64 82 172 483 3034 3105 3335 5396 5915 20056 20127 20541 30166 30781",
}
DUMPS = Path("dumps")


def report_of(job, without=None, as_json=False, log=TIMEOUT):
    shutil.rmtree(DUMPS, ignore_errors=True)
    job.write(DUMPS, without, as_json)
    if log:
        (DUMPS / "job.log").write_text(log)
    return analyze(DUMPS)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["cpu", "error", "gpu"])
def test_a_stopped_rank_is_named_unless_a_job_in_which_it_runs_writes_the_same_dumps(how):
    counts, twins = Counter(), Counter()
    for seed in [*range(16), *map(int, HARD_SEEDS[how].split())]:
        job, stopped = hung_job(seed, [how])
        report = report_of(job, as_json=seed % 5 == 0)
        assert set(report["odd_ranks"]) <= stopped, seed
        assert report["odd_ranks"] or "do not tell which" in summary(report), seed
        for rank, (twin, place) in outcomes(job, stopped, report).items():
            assert place in ALLOWED[twin], (seed, rank, twin)
            twins[twin] += 1
        counts[len(report["odd_ranks"])] += 1
    assert set(counts) >= {1, 2, 3}
    assert twins[ALONE] > 5


def not_waiting(job, ranks):
    """A rank that stopped with unfinished work of its own can look just like its waiting peers."""
    return {rank for rank in ranks if not job.ranks[rank].unfinished}


@pytest.mark.parametrize(
    ("hows", "settings"),
    [(["cpu"], {}), (["cpu", "gpu"], {"timing": True, "new_backend": False})],
    ids=["on-the-cpu", "on-timed-gpus"],
)
def test_the_ranks_that_stopped_are_named_and_no_other(hows, settings):
    counts = Counter()
    for seed in range(30):
        job, stopped = hung_job(seed, hows, **settings)
        odd = set(report_of(job, as_json=seed % 5 == 0)["odd_ranks"])
        assert not_waiting(job, stopped) <= odd <= stopped, seed
        counts[len(odd)] += 1
    assert set(counts) == {1, 2, 3}


def test_where_a_gpu_stopped_unseen_the_rank_is_at_least_a_suspect():
    rules = Counter()
    for seed in range(30):
        job, stopped = hung_job(seed, ["gpu", "error"], most=1, timing=False)
        report = report_of(job)
        odd = set(report["odd_ranks"])
        assert odd <= stopped <= odd | set(report["suspect_ranks"]), seed
        assert odd or "do not tell which" in summary(report)
        rules[report["diagnoses"][0]["rule"]] += 1
    assert set(rules) == {"ranks-stopped", "waits-lead-to-no-rank"}


def test_a_network_that_fails_makes_suspects_and_no_odd_rank():
    for seed in range(20):
        chance = random.Random(seed)
        job = Job(random_style(chance))
        rank = chance.choice(job.ranks)
        steps = [step for step in rank.program if step.group and step.name != "broadcast"]
        chance.choice(steps).is_cut = True
        job.run()
        report = report_of(job)
        assert (report["odd_ranks"], rank.number in report["suspect_ranks"]) == ([], True), seed


def test_finished_batches_are_not_taken_for_open_ones_in_the_dumps_that_are_read_first():
    # The first stage's active entries are a few of finished batches, and none that closes one.
    job, _ = hung_job(5721, ["error"])
    report = report_of(job)
    assert (report["odd_ranks"], report["suspect_ranks"]) == ([], list(range(8)))


def test_with_no_log_a_stall_that_a_running_job_could_show_is_only_noted():
    job, _ = hung_job(15, ["gpu"])
    report = report_of(job, log="")
    assert not report["failed"]
    assert "If the job was stuck, analyze its log" in report["notes"][0]


def test_a_lost_dump_does_not_make_its_rank_odd():
    for seed in range(15):
        job, stopped = hung_job(seed, ["cpu"])
        lost = set(random.Random(seed).sample(sorted(set(range(len(job.ranks))) - stopped), 2))
        report = report_of(job, without=lost)
        assert set() < set(report["odd_ranks"]) <= stopped, seed
        assert lost <= set(report["suspect_ranks"])


def test_stopped_ranks_that_wrote_no_dump_are_named_as_probable():
    for seed in range(15):
        job, stopped = hung_job(seed, ["cpu"])
        report = report_of(job, without=stopped)
        assert set() < set(report["odd_ranks"]) <= stopped, seed
        assert stopped <= set(report["odd_ranks"] + report["suspect_ranks"])
        assert "probably" in str(report["ranks"])


def two_stages(**settings):
    plain = dict.fromkeys(["interleaves", "overlaps", "syncs_after_recv", "leader_syncs"], False)
    dumps = dict.fromkeys(["new_backend", "timing", "only_active", "hashed_names"], False)
    shape = {"tensor": 4, "data": 2, "stages": 2, "experts": 2, "ring": 2000}
    return Job(Style(**(plain | dumps | shape | settings)))


def stopped_before_experts(*ranks, **settings):
    job = two_stages(**settings)
    for rank in ranks:
        program = job.ranks[rank].program
        job.ranks[rank].cpu_stop = [step.name for step in program].index("all_to_all", 100)
    job.run()
    return job


def test_the_report_has_the_chain_with_the_names_of_the_groups():
    report = report_of(stopped_before_experts(10, 13, only_active=True), log="")
    assert report["odd_ranks"] == [10, 13]
    assert summary(report).startswith("Ranks 10,13 never entered all_to_all number 27 of EXPERT")
    assert [tuple(link.values()) for link in report["waits"]] == [
        ("8-9,11-12,14-15", "10,13", "all_to_all", 27, "EXPERT"),
        ("2,5", "10,13", "send", None, "PIPELINE"),
        ("0-1,3-4,6-7", "8-9,11-12,14-15", "send", None, "PIPELINE"),
    ]
    link = "ranks 2,5 wait for ranks 10,13 in send of PIPELINE"
    assert link in flat(cutriage("analyze", DUMPS).stdout)
    page = cutriage("analyze", "--format", "html", DUMPS).stdout
    assert '<main><section id="ranks">' in page
    assert page.index(link) < page.index('<section id="fixes">')


def all_sending_to_all(new_backend):
    job = two_stages(data=8, interleaves=True, new_backend=new_backend, timing=not new_backend)
    for rank in job.ranks:
        world = rank.groups["default_pg"]
        peers = [each for each in world.ranks if each != rank.number]
        moves = tuple((way, peer) for peer in peers for way in ("send", "recv"))
        rank.program = [Step("p2p", world, moves, lacks=len(moves)) for _ in range(4)]
    return job


@pytest.mark.parametrize("new_backend", [False, True])
def test_a_rank_that_stays_away_from_a_large_batch_is_the_only_one_named(new_backend):
    job = all_sending_to_all(new_backend)
    job.ranks[20].cpu_stop = 1
    job.run()
    report = report_of(job)
    assert (report["odd_ranks"], report["suspect_ranks"]) == ([20], [])
    assert [(link["ranks"], link["waits_for"]) for link in report["waits"]] == [
        ("0-19,21-63", "20")
    ]


@pytest.mark.parametrize("new_backend", [False, True])
def test_all_ranks_of_a_large_batch_that_stalls_are_suspects_and_found_quickly(new_backend):
    job = all_sending_to_all(new_backend)
    job.ranks[3].program[0].is_cut = True
    job.run()
    before = os.times()
    report = report_of(job)
    assert (report["odd_ranks"], report["suspect_ranks"]) == ([], list(range(64)))
    assert os.times().children_user - before.children_user < 1


def test_one_rank_with_no_dump_may_only_have_lost_it():
    report = report_of(stopped_before_experts(10), without={10})
    assert summary(report).startswith("Rank 10 probably never entered")
    assert "If its dump or its log was lost" in str(report["diagnoses"][0]["evidence"])


def test_a_cut_dump_is_told_from_a_missing_one():
    job = stopped_before_experts(10)
    job.write(DUMPS, without={10})
    cut = DUMPS / "comm_lib_trace_rank_12"
    cut.write_bytes(cut.read_bytes()[:5000])
    report = analyze(*DUMPS.iterdir())
    assert (report["odd_ranks"], report["suspect_ranks"]) == ([10], [12])
    assert "none for rank 10. Writing was cut short for rank 12." in report["notes"][0]
    assert_one_line(cutriage("analyze", cut), 2, "cut short")


def test_a_ring_that_is_too_small_is_noted_and_the_status_still_names_the_rank():
    report = report_of(stopped_before_experts(10, ring=1, overlaps=True))
    assert report["odd_ranks"] == [10]
    assert "raise TORCH_FR_BUFFER_SIZE" in report["notes"][0]


@pytest.mark.parametrize("only_active", [False, True])
def test_a_rank_that_waits_for_a_collective_which_its_ring_has_lost_is_not_blamed(only_active):
    job = two_stages(overlaps=True, timing=True, ring=12, only_active=only_active)
    rank = job.ranks[0]
    next(step for step in rank.program if step.group is rank.groups["DATA"]).is_cut = True
    job.run()
    report = report_of(job)
    assert (report["odd_ranks"], report["suspect_ranks"]) == ([], [0, 4])


def test_a_collective_that_one_ring_has_lost_is_not_taken_for_finished():
    job = two_stages(overlaps=True, ring=12)
    rank = job.ranks[0]
    next(step for step in rank.program if step.group is rank.groups["DATA"]).is_cut = True
    job.run()
    job.write(DUMPS)
    (DUMPS / "job.log").write_text(TIMEOUT)
    job.style = replace(job.style, ring=2000)
    rewrite(4, job, 0)
    report = analyze(DUMPS)
    assert (report["odd_ranks"], report["suspect_ranks"]) == ([], [0, 4])


def rewrite(rank, job, seconds, start=0):
    """Replaces a rank's dump with that from another job, its later entries shifted in time."""
    dump = job.dump(job.ranks[rank])
    for entry in dump["entries"][start:]:
        entry["time_created_ns"] += seconds * 10**9
    (DUMPS / f"comm_lib_trace_rank_{rank}").write_bytes(pickle.dumps(dump))


def test_a_dump_that_an_earlier_job_left_is_set_aside():
    stopped_before_experts(10).write(DUMPS)
    finished = two_stages(ring=50)
    finished.run()
    rewrite(10, finished, -86_400)
    report = analyze(DUMPS)
    assert report["odd_ranks"] == [10]
    assert "for rank 10 is from an earlier moment or job" in report["notes"][0]


def test_a_rank_that_went_on_after_the_timeout_is_the_odd_one():
    job = stopped_before_experts(10)
    job.write(DUMPS)
    before = len(job.dump(job.ranks[10])["entries"])
    job.ranks[10].cpu_stop += 1
    job.run()
    rewrite(10, job, 610, start=before)
    assert summary(analyze(DUMPS)).startswith("Rank 10 went on only after the others had timed out")


def test_dumps_that_were_taken_while_the_job_ran_show_no_failure():
    for seed in range(10):
        chance = random.Random(seed)
        job = Job(random_style(chance))
        shutil.rmtree(DUMPS, ignore_errors=True)
        # Each half of the ranks writes at another moment.
        for moment, half in [(0.4, job.ranks[::2]), (0.7, job.ranks[1::2])]:
            for rank in job.ranks:
                rank.gpu_stop = int(moment * len(rank.program))
            job.run()
            job.write(DUMPS, without={rank.number for rank in half})
        report = analyze(DUMPS)
        assert (report["failed"], report["odd_ranks"]) == (False, []), seed
        # Active entries alone do not say whether what finished meanwhile needed every rank.
        assert job.style.only_active or "a job that was running" in report["notes"][0]
