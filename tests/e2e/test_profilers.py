"""Profilers in and around the job, and our own CUPTI back end, on the simulator."""

import shutil
from pathlib import Path

import pytest

from harness.gpus import JOB, PROFILER, built, failed_process, machine, suspects, words
from harness.product import BUILD, INJECTOR, PROGRAMS, analyze, cause, cutriage, execute, supervised

DRIVER_FAULT = {"CUDASIM_FAULT": "cuStreamSynchronize:1:segv"}


def calls(report):
    return [(c["action"], c["result"]) for p in report["processes"] for c in p["profiler_calls"]]


def tool(name):
    """A launcher with a profiler's name, which only starts its command."""
    shutil.copy("/bin/sh", name)
    return [f"./{name}", "-c", '"$@"; exit $?', "sh"]


def with_cupti(*command, env=None):
    built(BUILD / "lib/libcutriage_cupti.so")
    return cutriage("run", "--cupti", "--out", "out", "--", *command, env=env)


def test_a_mapped_libcupti_is_no_profiler():
    supervised(JOB, "forward", env=DRIVER_FAULT)
    report = analyze()
    assert cause(report) == "crash.driver"
    assert "profiler" not in suspects(report)


def test_a_crash_in_the_driver_is_the_profilers_only_while_it_is_subscribed(watched):
    watched(JOB, "try_to_profile", "forward", env=DRIVER_FAULT)
    best = analyze()["diagnoses"][0]
    assert best["cause"] == "profiler.crash"
    assert "PyTorch's profiler was attached" in best["summary"]
    watched(JOB, "try_to_profile", "stop_profiling", "forward", env=DRIVER_FAULT)
    assert cause(analyze()) == "crash.driver"


def test_who_subscribed_and_who_was_refused_is_recorded():
    done = supervised(JOB, "forward", "try_to_profile", "profile_a_range", env=PROFILER)
    assert (done.returncode, done.stderr) == (0, "")
    report = analyze()
    assert calls(report) == [
        ("subscribe", 0),
        ("subscribe", 39),
        ("start-range", 0),
        ("stop-range", 0),
    ]
    assert any(
        "refused PyTorch's profiler" in n and "libstandin.so had it" in n for n in report["notes"]
    )
    assert any("began after" in note and "ended after" in note for note in report["notes"])


def test_a_refusal_that_ends_the_job_is_a_conflict(watched):
    watched(JOB, "forward", "insist_on_profiling", env=PROFILER)
    best = analyze()["diagnoses"][0]
    assert best["cause"] == "profiler.conflict"
    assert "refused PyTorch's profiler, and was held by libstandin.so" in words(best)


def test_a_refusal_does_not_explain_a_later_failure_of_another_kind():
    supervised(JOB, "forward", "try_to_profile", "fill", env=PROFILER)
    assert [each["cause"] for each in analyze()["diagnoses"]] == ["gpu-oom"]


@pytest.mark.parametrize(
    ("error", "expected"),
    [(35, "profiler.permission"), (27, "profiler.unsupported"), (15, "profiler")],
)
def test_cuptis_reason_decides_the_cause(error, expected):
    supervised(JOB, "insist_on_profiling", env={"CUDASIM_CUPTI_ERROR": error})
    assert cause(analyze()) == expected


def test_two_versions_of_cupti_are_blamed_only_when_the_profiler_fails():
    env = {**PROFILER, **machine()}
    supervised(JOB, "load_other_cupti", "forward", "crash", env=env)
    assert cause(analyze()) == "crash.native"
    supervised(JOB, "load_other_cupti", "forward", env={**env, "CUDASIM_PROFILER_FAULT": 1})
    best = analyze()["diagnoses"][0]
    assert best["cause"] == "profiler.unsupported"
    assert "libcupti.so.13 and libcupti.so.12" in best["summary"]


@pytest.mark.parametrize("name", ["nvprof", "nsys", "ncu", "compute-sanitizer", "cuda-gdb"])
def test_a_tool_is_known_as_an_ancestor(name):
    execute(
        *tool(name),
        BUILD / "bin/cutriage",
        "run",
        "--out",
        "out",
        "--",
        JOB,
        "forward",
        env=DRIVER_FAULT,
    )
    assert f"while {name} was attached" in analyze()["diagnoses"][0]["summary"]


def test_an_nvbit_tool_is_known_whatever_its_name():
    supervised(JOB, "forward", env={**DRIVER_FAULT, "LD_PRELOAD": PROGRAMS / "libmem_trace.so"})
    assert "while NVBit was attached" in analyze()["diagnoses"][0]["summary"]


@pytest.mark.parametrize(
    ("capability", "expected"), [(60, "profiler.crash"), (90, "profiler.unsupported")]
)
def test_nvprof_on_a_new_gpu_is_warned_of_and_then_blamed(capability, expected):
    done = supervised(
        *tool("nvprof"), JOB, "forward", env={**machine(capability=capability), **DRIVER_FAULT}
    )
    assert done.stderr.startswith("cutriage: warning: nvprof does not support") == (
        capability == 90
    )
    assert cause(analyze()) == expected


def test_two_tools_at_once_are_warned_of_and_the_job_still_runs():
    done = supervised(*tool("ncu"), "echo", "ran", env={"NSYS_PROFILING_SESSION_ID": 7})
    assert (done.returncode, done.stdout) == (0, "ran\n")
    assert (
        done.stderr
        == "cutriage: warning: ncu and nsys cannot both attach to one process. Use one at a time.\n"
    )


def test_a_sound_set_up_gets_no_warning_even_if_nvml_blocks():
    done = supervised(*tool("ncu"), "true", env=machine(nvml="hang"))
    assert (done.returncode, done.stderr) == (0, "")


def test_the_back_end_tells_which_kernels_finished():
    with_cupti(JOB, "forward", env={"CUDASIM_BAD_KERNEL": "700:scatter"})
    report = analyze()
    kernels = failed_process(report)["pending_kernels"]
    assert [(kernel["launches"], kernel["finished"]) for kernel in kernels] == [
        (1, 0),
        (2, 2),
        (1, 1),
    ]
    assert report["diagnoses"][0]["summary"].startswith("Kernel scatter accessed")
    assert (calls(report), report["notes"], suspects(report)) == ([], [], {})


def test_the_back_end_sees_a_launch_that_no_hook_does():
    # Bound to its own libraries first, the plugin's calls pass every preload by.
    code = (
        "import ctypes, os\n"
        f"ctypes.CDLL('{BUILD}/cudasim/libcuda.so.1').cuInit(0)\n"
        f"ctypes.CDLL('{PROGRAMS}/libdeep_launch.so', os.RTLD_NOW | os.RTLD_DEEPBIND).run()"
    )
    with_cupti(
        "/usr/bin/python3", "-c", code, env={**machine(), "CUDASIM_BAD_KERNEL": "700:hidden"}
    )
    assert analyze()["diagnoses"][0]["summary"].startswith("Kernel hidden accessed")


def test_the_back_end_gives_way_to_a_later_subscriber():
    done = with_cupti(JOB, "forward", "try_to_profile", "forward")
    assert (done.returncode, done.stdout, done.stderr) == (0, "subscribing gave 0\n", "")
    assert analyze()["notes"] == ["--cupti gave way to another profiler."]


@pytest.mark.parametrize(
    ("scenarios", "env", "note"),
    [
        (["try_to_profile", "forward"], {}, "gave way"),
        (["forward"], PROFILER, "gave way"),
        (["forward"], {"CUDASIM_CUPTI_ERROR": 35}, "refused it (INSUFFICIENT_PRIVILEGES)"),
        (["probe"], {"CUDA_VISIBLE_DEVICES": "-1"}, "CUDA did not start"),
    ],
)
def test_a_back_end_that_cannot_run_costs_one_note(scenarios, env, note):
    done = with_cupti(JOB, *scenarios, env=env)
    warning = (
        "cutriage: warning: --cupti stays off under libstandin.so, since CUPTI allows one client. "
        "Use one at a time.\n"
    )
    assert (done.returncode, done.stdout, done.stderr) == (
        0,
        execute(JOB, *scenarios, env=env).stdout,
        warning if env == PROFILER else "",
    )
    (said,) = [each for each in analyze()["notes"] if "--cupti" in each]
    assert note in said


def test_the_real_libcupti_refusing_the_back_end_costs_one_note():
    # It finds no device behind the simulated driver.
    done = with_cupti(built(BUILD / "samples/kernel_faults"))
    assert (done.returncode, done.stderr) == (0, "")
    (note,) = analyze()["notes"]
    assert note.startswith("--cupti did nothing: CUPTI refused it")


def test_a_missing_back_end_costs_one_note():
    shutil.copy(INJECTOR, "libcutriage.so")
    env = {
        "LD_PRELOAD": Path("libcutriage.so").resolve(),
        "CUTRIAGE_OUT": "out",
        "CUTRIAGE_CUPTI": 1,
    }
    assert execute(JOB, "forward", env=env).returncode == 0
    assert "is not installed" in analyze()["notes"][0]
