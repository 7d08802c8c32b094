"""GPU memory by call site, NVML, and each gpu-oom cause from a run folder."""

import getpass
import json
from pathlib import Path

import pytest

from harness.gpus import JOB, failed_process, held, machine, words
from harness.product import MIB, analyze, cause, flat, functions, preloaded, supervised


def diagnose(*scenarios, env=None):
    done = supervised(JOB, *scenarios, env=env or machine())
    assert done.returncode != 0
    report = analyze()
    assert report["diagnoses"][0]["cause"] in done.stderr
    return report, report["diagnoses"][0]


def devices():
    return analyze()["processes"][0]["devices"]


def test_each_kind_of_memory_is_counted_on_its_device(watched):
    assert watched(JOB, "allocate_every_kind", env={"CUDASIM_GPUS": 2}).returncode == 0
    first, second = devices()
    kinds = [[(s["kind"], s["bytes"] / MIB) for s in each["sites"]] for each in (first, second)]
    assert kinds == [
        [
            ("plain", 8),
            ("pinned", 5),
            ("managed", 4),
            ("stream-ordered", 3),
            ("plain", 2),
            ("plain", 1),
        ],
        [("plain", 7), ("virtual", 6)],
    ]
    assert (first["live"], first["peak"], second["live"]) == (14 * MIB, 65 * MIB, 13 * MIB)
    assert any(
        "allocate_every_kind" in frame["function"] for frame in second["sites"][1]["stack"][:1]
    )


def test_threads_that_allocate_and_free_at_once_keep_the_sum_right():
    assert preloaded(JOB, "churn_in_threads").returncode == 0
    assert devices()[0]["live"] == 4 * 4096


def test_a_reset_frees_the_devices_blocks():
    preloaded(JOB, "need_half", "reset")
    assert (devices()[0]["live"], devices()[0]["sites"]) == (0, [])


def test_the_timeline_is_bounded_and_keeps_the_peak():
    preloaded(JOB, "train_steadily")
    timeline = devices()[0]["timeline"]
    assert 64 <= len(timeline) <= 256
    assert max(point["bytes"] for point in timeline) == 306 * MIB
    assert [point["time"] for point in timeline] == sorted(point["time"] for point in timeline)


@pytest.mark.parametrize(
    ("scenarios", "expected", "said"),
    [
        (["fill"], "gpu-oom.capacity", "900 MiB of 1 GiB is allocated, and 150 MiB more"),
        (["train_steadily", "fill"], "gpu-oom.capacity", "950 MiB of 1 GiB is allocated"),
        (["load_weights"], "gpu-oom.capacity", "1020 MiB of 1 GiB is allocated"),
        (["ask_too_much"], "gpu-oom.huge-request", "4 GiB"),
        (["leak"], "gpu-oom.leak", "(about 4."),
        (["preallocate", "need_half"], "gpu-oom.pool-conflict", "TF_FORCE_GPU_ALLOW_GROWTH"),
    ],
)
def test_hooks_and_nvml_decide_the_cause(scenarios, expected, said):
    _, best = diagnose(*scenarios)
    assert best["cause"] == expected
    assert said in words(best)
    assert functions(best["stack"])[0] == "allocate"


def test_a_refusal_on_a_gpu_with_room_points_to_a_cap():
    _, best = diagnose("need_half", env=machine(fault="cuMemAlloc:2:2"))
    assert (best["cause"], best["confidence"]) == ("gpu-oom.pool-limit", "possible")


def test_without_nvml_only_what_the_job_asked_can_decide(watched):
    watched(JOB, "fill")
    best = analyze()["diagnoses"][0]
    assert best["cause"] == "gpu-oom"
    assert "had 900 MiB allocated" in words(best)
    watched(JOB, "fill_and_ask")
    assert cause(analyze()) == "gpu-oom.capacity"


@pytest.mark.parametrize(
    ("pool", "name"),
    [
        ("bfc", "the BFC pool (TF_FORCE_GPU_ALLOW_GROWTH=true)"),
        ("cnmem", "cnmem"),
        ("cub", "cub's pool"),
        ("rmm", "RMM's pool"),
        ("cupy", "CuPy's pool"),
    ],
)
def test_a_silent_pool_is_named_and_leaves_the_cause_open(pool, name):
    _, best = diagnose(f"fill_{pool}", env={**machine(), "TF_FORCE_GPU_ALLOW_GROWTH": "true"})
    assert best["cause"] == "gpu-oom"
    assert f"900 MiB is in {name}." in words(best)


def test_the_stream_ordered_pool_is_named_with_its_threshold():
    _, best = diagnose("fill_stream_ordered")
    assert best["cause"] == "gpu-oom.capacity"
    assert "the stream-ordered pool (release threshold 512 MiB)" in words(best)


@pytest.mark.parametrize("way", ["", "old", "mig"])
def test_another_process_is_named_with_its_owner_age_and_share(way):
    env = machine(gpus=1 if way == "mig" else 2, nvml=way)
    with held(env) as holder:
        report, best = diagnose("need_half", env=env)
    assert (best["cause"], best["retry"]) == ("gpu-oom.other-process", True)
    assert f"pid {holder.pid}, holds 800 MiB of the 1 GiB of GPU 0 (78%)" in best["summary"]
    assert "is yours" in words(best)
    assert ("CUDA_VISIBLE_DEVICES=1" in best["fixes"][0]) == (way != "mig")
    (other,) = failed_process(report)["devices"][0]["other_processes"]
    assert (other["command"], other["owner"]) == (f"{JOB} hold", getpass.getuser())
    assert 0 <= other["age"] < 600
    looks = json.loads(next(Path("out").glob("*/gpus.json")).read_text())["looks"]
    assert looks[0]["gpus"][0]["holders"][0]["pid"] == holder.pid
    assert len(looks) >= 2


def test_a_busy_holder_is_not_to_be_killed_blindly():
    with held(machine()):
        _, best = diagnose("need_half", env=machine(utilization=100))
    assert "may be a live job" in words(best)
    assert "kill" not in words(best)


def test_pids_of_another_namespace_are_not_taken_for_ours():
    with held(machine()):
        report, best = diagnose("need_half", env=machine(nvml="host-pids"))
    assert best["cause"] == "gpu-oom.other-process"
    assert "another namespace" in words(best)
    assert "kill" not in words(best)
    other = failed_process(report)["devices"][0]["other_processes"][0]
    assert (other["bytes"], other["command"], other["in_job"]) == (800 * MIB, None, None)


def test_a_job_that_is_alone_is_not_its_own_rival_under_host_pids():
    assert diagnose("fill", env=machine(nvml="host-pids"))[1]["cause"] == "gpu-oom.capacity"


def test_a_share_that_nvml_withholds_is_worked_out_and_not_invented():
    with held(machine()):
        report, best = diagnose("need_half", env=machine(nvml="no-usage"))
    assert "holds about" in best["summary"]
    assert failed_process(report)["devices"][0]["other_processes"][0]["bytes"] is None


@pytest.mark.parametrize(
    ("variables", "scenarios"),
    [
        ({"CUDA_VISIBLE_DEVICES": "2"}, []),
        ({"CUDA_VISIBLE_DEVICES": "0,2"}, ["use_second_gpu"]),
        ({"CUDA_VISIBLE_DEVICES": "GPU-a2a2"}, []),
        ({"CUDA_VISIBLE_DEVICES": "2", "CUDASIM_MIXED": 1, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, []),
    ],
)
def test_cudas_numbers_are_turned_into_nvidia_smis(variables, scenarios):
    with held({**machine(gpus=3), "CUDA_VISIBLE_DEVICES": 2}):
        report, best = diagnose(*scenarios, "need_half", env={**machine(gpus=3), **variables})
    assert "of GPU 2" in best["summary"]
    assert failed_process(report)["devices"][-1]["index"] == 2


def test_with_gpus_of_two_models_a_number_alone_names_none():
    # nvidia-smi's GPU 0 is full, but CUDA's GPU 0 is the other one.
    with held({**machine(gpus=2), "CUDA_VISIBLE_DEVICES": 0}):
        report, best = diagnose("fill", env=machine(gpus=2, mixed=1))
    assert best["cause"] in ("gpu-oom", "gpu-oom.capacity")
    assert failed_process(report)["devices"][0]["index"] in (None, 1)


@pytest.mark.parametrize("nvml", ["usual", "host-pids", None])
def test_ranks_that_pile_on_one_gpu_are_found(nvml):
    env = machine(nvml=nvml) if nvml else {"CUDASIM_STATE": machine()["CUDASIM_STATE"]}
    script = 'mkfifo in; RANK=0 "$0" hold <in | { read x; RANK=1 "$0" need_half; } 3>in'
    supervised("sh", "-c", script, JOB, env=env)
    report = analyze()
    assert (cause(report), report["first_failure"]["rank"]) == ("gpu-oom.ranks-share-device", 1)
    assert "other one holds 800 MiB" in report["diagnoses"][0]["summary"]


def test_nvml_that_blocks_for_ever_does_not_delay_the_report():
    done = supervised(JOB, "fill", env=machine(nvml="hang"), timeout=8)
    assert "NVML did not answer" in flat(done.stderr)
    assert cause(analyze()) == "gpu-oom"


def test_a_healthy_job_does_not_wait_for_nvml():
    done = supervised(JOB, "need_half", env=machine(nvml="hang"))
    assert (done.returncode, done.stderr) == (0, "")


def test_a_damaged_file_of_looks_costs_a_note():
    diagnose("fill")
    next(Path("out").glob("*/gpus.json")).write_text("{")
    report = analyze()
    assert cause(report) == "gpu-oom"
    assert "gpus.json is damaged" in report["notes"][0]


def test_an_oom_that_the_job_went_on_from_is_not_why_it_failed(watched):
    watched(JOB, "survive_oom", "fail")
    report = analyze()
    assert cause(report) == "unknown"
    assert [each["cause"].split(".")[0] for each in report["survived"]] == ["gpu-oom"]


def test_pinned_memory_is_the_hosts():
    _, best = diagnose("pin", env=machine(fault="cuMemHostAlloc:1:2"))
    assert best["cause"] == "host-oom.pinned"
    assert "64 MiB" in best["summary"]


@pytest.mark.parametrize(
    ("scenario", "said"),
    [
        ("free_twice", "already freed"),
        ("free_part", "by cnmem"),
        ("free_foreign", "never gave out"),
        ("keep_in_a_static", "after the CUDA runtime had shut down"),
    ],
)
def test_a_misused_free_is_the_pools_fault(watched, scenario, said):
    watched(JOB, scenario)
    best = analyze()["diagnoses"][0]
    assert best["cause"] == "allocator.pool"
    assert said in words(best)


def test_a_free_at_the_end_of_a_job_that_was_already_failing_is_not_the_cause(watched):
    watched(JOB, "keep_in_a_static", "fill")
    assert cause(analyze()) == "gpu-oom"
