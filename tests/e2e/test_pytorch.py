"""pip's newest PyTorch, on the simulated GPU."""

from pathlib import Path

import pytest

from harness import frameworks
from harness.frameworks import simulated
from harness.gpus import built, failed_process, held, pending, suspects, words
from harness.product import BUILD, ROOT, analyze, cause, cuda_calls, cutriage, flat

pytestmark = pytest.mark.slow
SAMPLE = ROOT / "samples/gpu_memory.py"


@pytest.fixture(params=["", "expandable_segments:True"], ids=["blocks", "expandable"])
def gpu(request):
    return {**simulated(), "PYTORCH_ALLOC_CONF": request.param}


def run(job, env, *options):
    command = [frameworks.python(), *([SAMPLE, job] if job.isidentifier() else ["-c", job])]
    done = cutriage("run", *options, "--out", "out", "--", *command, env=env, timeout=300)
    return done, analyze()


def own_frame(stack):
    return next(frame for frame in stack if frame["file"] == str(SAMPLE))


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        ("capacity", "gpu-oom.capacity"),
        ("huge_request", "gpu-oom.huge-request"),
        ("leak", "gpu-oom.leak"),
        ("cap", "gpu-oom.pool-limit"),
    ],
)
def test_each_way_to_run_out_gets_its_cause(gpu, job, expected):
    done, report = run(job, gpu)
    assert done.returncode == 1
    assert [each["cause"] for each in report["diagnoses"]] == [expected]
    assert own_frame(report["diagnoses"][0]["stack"])["line"] > 0
    site = failed_process(report)["devices"][0]["sites"][0]
    assert site["kind"] == ("virtual" if gpu["PYTORCH_ALLOC_CONF"] else "plain")
    assert own_frame(site["stack"])["function"] in ("share_of_gpu", "huge_request")
    if job != "huge_request":
        setting = " (PYTORCH_ALLOC_CONF=expandable_segments:True)" * bool(gpu["PYTORCH_ALLOC_CONF"])
        assert f"is in PyTorch's pool{setting}." in words(report["diagnoses"][0])


def test_fragmentation_is_found_and_its_fix_works(gpu):
    done, report = run("fragmentation", gpu)
    if gpu["PYTORCH_ALLOC_CONF"]:
        assert (done.returncode, report["diagnoses"]) == (0, [])
    else:
        assert cause(report) == "gpu-oom.fragmentation"
        assert "expandable_segments:True" in report["diagnoses"][0]["fixes"][0]


def test_another_process_is_named(gpu):
    with held(gpu, [frameworks.python(), SAMPLE, "hold"]) as holder:
        done, report = run("modest", gpu)
    assert cause(report) == "gpu-oom.other-process"
    assert f"pid {holder.pid}, holds 820 MiB" in report["diagnoses"][0]["summary"]
    assert f"pid {holder.pid} of" in flat(done.stderr)


def test_an_illegal_address_comes_with_its_fp16_kernel(gpu):
    _, report = run("half_precision", {**gpu, "CUDASIM_BAD_KERNEL": "700:addIN3c104Half"})
    best = report["diagnoses"][0]
    assert (best["cause"], best["confidence"]) == ("kernel.illegal-address", "certain")
    name, precision, _ = pending(report)[0]
    assert ("add<c10::Half>" in name, precision, len(pending(report))) == (True, "fp16", 3)
    assert own_frame(best["stack"])["function"] == "half_precision"
    assert set(suspects(report)) == {"fp16", "pool"}


def test_an_oom_that_the_script_catches_is_no_failure(gpu):
    done, report = run("recover", gpu)
    assert (done.returncode, "cutriage" in done.stderr) == (0, False)
    assert (report["failed"], report["diagnoses"]) == (False, [])
    assert {call["function"] for call in cuda_calls(report)} & {"cudaMalloc", "cuMemSetAccess"}


def test_nor_is_it_why_the_script_fails_later():
    Path("jobs.py").symlink_to(SAMPLE)
    _, report = run("import jobs; jobs.recover(); {}['loss']", simulated())
    assert [each["cause"] for each in report["diagnoses"]] == ["app.error"]


def test_kineto_gets_cupti_from_our_back_end():
    built(BUILD / "lib/libcutriage_cupti.so")
    done, report = run("profile", simulated(), "--cupti")
    assert done.returncode == 0
    calls = [call for process in report["processes"] for call in process["profiler_calls"]]
    assert [(call["action"], call["result"]) for call in calls][:2] == [("start", 0), ("stop", 0)]
    assert "GPU events: 4\nTheir times are sane: True\n" in done.stdout
    assert "--cupti gave way to another profiler." in report["notes"]
    assert any(note.startswith("Profiling by PyTorch's profiler") for note in report["notes"])
