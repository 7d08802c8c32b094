"""cutriage compare, on logs and on recordings."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from harness.product import (
    CUDASIM,
    CUTRIAGE,
    INCIDENTS,
    MIB,
    ROOT,
    assert_golden,
    assert_one_line,
    cutriage,
    execute,
    flat,
    report_of,
)

RUNTIME = CUDASIM / "13/libcudart.so.13"
STEPS = [sys.executable, ROOT / "tests/programs/python/steps.py", RUNTIME]
OOM = "RuntimeError: CUDA error: out of memory\n"


def compare(*arguments):
    return report_of(cutriage("compare", "--format", "json", *(arguments or ["a", "b"])))


def compare_logs(a, b):
    Path("a").write_text(a)
    Path("b").write_text(b)
    return compare()


def record(out, *command, env=None):
    return cutriage("run", "--out", out, "--", *command, env=env)


def of_kind(report, kind):
    found = [each for each in report["differences"] if each["kind"] == kind]
    return {each["subject"]: (each["a"], each["b"]) for each in found}


def tries(report):
    return [each["try"] for each in report["suspects"]]


def table(*used, utilization=50):
    return "".join(
        f"|   {index}  NVIDIA A10          On   | 00000000:17:00.0 Off |          0 |\n"
        f"| 31%   70C    P0   101W / 150W |   {size}MiB / 23028MiB |     {utilization}% |\n"
        for index, size in enumerate(used)
    )


def test_data_parallel_ranks_each_need_as_much_as_a_single_run():
    shutil.copy(INCIDENTS / "two-gpus.log", ".")
    Path("one-gpu.log").write_text(table(7900, 3))
    report = compare("one-gpu.log", "two-gpus.log")
    assert (report["failed"], report["diagnoses"], report["suspects"]) == (False, [], [])
    assert [each["kind"] for each in report["differences"]] == [
        "gpu-count",
        "gpu-memory",
        "imbalance",
    ]
    assert of_kind(report, "imbalance") == {"the gap between GPUs": (0, 892 * MIB)}
    text = cutriage("compare", "one-gpu.log", "two-gpus.log").stdout
    assert_golden(INCIDENTS / "two-gpus-compared.txt", text)


def test_a_model_that_is_split_over_gpus_is_not_said_to_be_repeated():
    text = compare_logs(table(8000), table(4100, 4100))["differences"][0]["text"]
    assert text == "B uses 2 GPUs and A uses 1. Each holds 0.51 times as much as A's GPU."


def test_the_same_job_on_another_gpu_does_not_differ():
    assert compare_logs(table(8000, 3), table(3, 8000))["differences"] == []


def test_many_samples_give_steady_memory_and_utilization():
    report = compare_logs(
        table(9000, utilization=90) + table(5000, utilization=90) * 11,
        table(9000, utilization=30) * 12,
    )
    assert of_kind(report, "gpu-memory") == {"steady GPU memory": (5000 * MIB, 9000 * MIB)}
    assert of_kind(report, "utilization") == {"mean utilization": (90, 30)}


def test_figures_that_a_job_prints_are_compared_by_rank():
    def log(*sizes):
        return "".join(
            f"[rank{rank}]: step {step} GPU memory: {size} GiB, rss={1 + sum(sizes)}GB\n"
            for step in range(6)
            for rank, size in enumerate(sizes)
        )

    report = compare_logs(log(2, 2), log(2, 6))
    assert of_kind(report, "gpu-memory")["the peak of rank 1"] == (2 << 30, 6 << 30)
    assert of_kind(report, "host-memory")["peak host memory"] == (5 << 30, 9 << 30)
    assert "In B, rank 1 holds 4 GiB more than rank 0" in json.dumps(report)


def test_logs_give_versions_and_only_the_variables_that_both_show():
    report = compare_logs(
        "PyTorch version: 2.3.1\nNCCL version 2.20.5+cuda12.1\n+ export NCCL_P2P_DISABLE=1\n",
        "PyTorch version: 2.4.0\nNCCL version 2.20.5+cuda12.4\n+ export NCCL_P2P_DISABLE=0\n"
        "+ export NCCL_DEBUG=INFO\n" + OOM,
    )
    assert of_kind(report, "version") == {"torch": ("2.3.1", "2.4.0")}
    assert of_kind(report, "variable") == {"NCCL_P2P_DISABLE": ("1", "0")}
    assert report["suspects"][0]["test"] == (
        "env NCCL_P2P_DISABLE=0 cutriage confirm --try NCCL_P2P_DISABLE=1 -- COMMAND"
    )


@pytest.mark.parametrize(
    ("good", "bad", "changes"),
    [
        ("python t.py --lr 1 -b 8", "python t.py --lr 1 -b 16", ["-b 16 => -b 8"]),
        ("python t.py -a 1 -b 2", "python t.py -b 2 -a 1", []),
        ("python t.py -a 1 -b 2", "python t.py -a 2 -b 1", ["-a 2 => -a 1", "-b 1 => -b 2"]),
        ("python t.py", "python t.py --fp16 --size=3", ["--fp16 =>", "--size=3 =>"]),
        ("python t.py --safe", "python t.py", ["=> --safe"]),
        ("python -u -m t", "python -m t", ["python => python -u"]),
        ("python t.py", "nvprof -o x python t.py", ["nvprof -o x =>"]),
        ("srun python t.py", "python t.py", ["python => srun python"]),
        ("python t.py 1 2", "python t.py 1 1", ["1 1 => 1 2"]),
        ("python t.py lr=1 n=2", "python t.py n=2 lr=3", ["lr=3 => lr=1"]),
        ("python t.py -m 'a b'", "python t.py -m 'c d'", ["-m 'c d' => -m 'a b'"]),
        ("A=1 python t.py", "A=2 python t.py", ["A=2 => A=1"]),
    ],
)
def test_each_difference_of_the_commands_is_a_change_to_try(good, bad, changes):
    assert tries(compare_logs(f"$ {good}\n", f"$ {bad}\n{OOM}")) == changes
    assert tries(compare("b", "a")) == changes


def test_recordings_give_memory_and_the_sites_that_grew():
    record("a", *STEPS)
    record("b", *STEPS, "--batch", "4", "--cache", "200")
    report = compare()
    assert of_kind(report, "gpu-memory") == {
        "peak GPU memory": (170 * MIB, 380 * MIB),
        "steady GPU memory": (150 * MIB, 300 * MIB),
    }
    assert list(of_kind(report, "gpu-site").values()) == [(150 * MIB, 300 * MIB)]
    ((site, sizes),) = of_kind(report, "host-site").items()
    assert site.startswith("load_cache (steps.py:")
    assert sizes == pytest.approx((32 * MIB, 200 * MIB), abs=MIB)
    assert of_kind(report, "argument") == {
        "--batch": (None, "--batch 4"),
        "--cache": (None, "--cache 200"),
    }
    assert (report["suspects"], of_kind(report, "version")) == ([], {})


def test_two_runs_of_one_job_do_not_differ():
    record("a", *STEPS, env={"SLURM_JOB_ID": 1})
    record("b", *STEPS, env={"SLURM_JOB_ID": 2})
    assert [each for each in compare()["differences"] if each["kind"] != "host-memory"] == []


def test_a_site_that_an_edit_has_moved_has_not_grown():
    for name, head in ("a", ""), ("b", "\n" * 7):
        Path("steps.py").write_text(head + STEPS[1].read_text())
        record(name, sys.executable, "steps.py", RUNTIME)
    report = compare()
    assert (of_kind(report, "gpu-site"), of_kind(report, "host-site")) == ({}, {})


def test_recorded_ranks_give_their_imbalance():
    rank = shlex.join(map(str, STEPS))
    two = {"CUDASIM_GPUS": 2}
    record("a", *STEPS, env=two)
    record("b", "sh", "-c", f"RANK=0 {rank} & RANK=1 {rank}; wait", env=two)
    report = compare()
    assert [(gpu["rank"], gpu["peak"]) for gpu in report["runs"][1]["gpus"]] == [
        (0, 170 * MIB),
        (1, 220 * MIB),
    ]
    assert of_kind(report, "imbalance") == {"the gap between GPUs": (0, 50 * MIB)}


def test_variables_are_suspects_unless_the_job_sets_them_itself():
    def job(threads):
        Path("job.sh").write_text(f"OMP_NUM_THREADS={threads} {shlex.join(map(str, STEPS))}")
        return "sh", "job.sh"

    record("a", *job(1), env={"NCCL_DEBUG": "WARN"})
    record("b", *job(2), env={"CUDA_LAUNCH_BLOCKING": 1, "CUDASIM_MEMORY_MIB": 120})
    report = compare()
    assert report["diagnoses"][0]["cause"].startswith("gpu-oom")
    assert {each["name"]: each["try"] for each in report["suspects"]} == {
        "CUDA_LAUNCH_BLOCKING": "unset CUDA_LAUNCH_BLOCKING",
        "NCCL_DEBUG": "NCCL_DEBUG=WARN",
        "OMP_NUM_THREADS": None,
    }


@pytest.mark.slow
def test_the_suggested_experiments_tell_the_cause_from_what_merely_differs():
    record("a", *STEPS, "--batch", "2", "--seed", "it's 1")
    record("b", *STEPS, "--batch", "20", "--seed", "it's 2", env={"NCCL_DEBUG": "INFO"})
    verdicts = {}
    for suspect in compare()["suspects"]:
        line = suspect["test"].replace("cutriage confirm", f"{CUTRIAGE} confirm --format json")
        done = execute("sh", "-c", line, timeout=300)
        verdicts[suspect["name"]] = json.loads(done.stdout)["experiments"][0]["verdict"]
    assert verdicts == {"--batch": "confirmed", "--seed": "ruled-out", "NCCL_DEBUG": "ruled-out"}


def install(folder, driver, package):
    """A driver as its installer leaves it, and a Python package with a library."""
    packages = Path(folder, "site-packages").resolve()
    (packages / f"Some_Package-{package}.dist-info").mkdir(parents=True)
    shutil.copy(CUDASIM / "libcuda.so.1", f"{folder}/libcuda.so.{driver}")
    Path(folder, "libcuda.so.1").symlink_to(f"libcuda.so.{driver}")
    shutil.copy(RUNTIME, packages)
    return packages / RUNTIME.name, {"LD_PRELOAD": packages.parent / "libcuda.so.1"}


def test_versions_are_those_of_the_machine_where_the_job_ran():
    for name, driver, package in ("a", "550.54.15", "1.2"), ("b", "570.86", "1.3rc1"):
        runtime, env = install("software", driver, package)
        record(name, *STEPS[:2], runtime, env=env)
        shutil.rmtree("software")
    assert of_kind(compare(), "version") == {
        "libcuda.so": ("550.54.15", "570.86"),
        "some-package": ("1.2", "1.3rc1"),
    }
    assert "The driver is 570.86 in B, and 550.54.15 in A." in cutriage("compare", "a", "b").stdout


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html"])
def test_secrets_and_markup_in_a_command_are_harmless(form):
    Path("a").write_text("$ python t.py --token hunter2hunter2 --data /home/ada/x\n")
    Path("b").write_text(f"$ python t.py --token swordfish1234 --data '<img src=x>$(id)'\n{OOM}")
    text = cutriage("compare", "--anonymize", "--format", form, "a", "b").stdout
    assert not any(word in text for word in ("hunter2", "swordfish", "ada"))
    assert "$(id)" in text
    assert form != "html" or "<img" not in text


def test_a_suggested_command_is_whole_and_a_shell_takes_it_as_it_is():
    odd = "it's $(touch ran) " + "long " * 30
    report = compare_logs("$ python t.py\n", f"$ python t.py {shlex.quote(odd)}\n{OOM}")
    test = report["suspects"][0]["test"]
    assert test in cutriage("compare", "a", "b").stdout
    words = execute("sh", "-c", f"printf '%s\\n' {test}").stdout.splitlines()
    assert words[4:] == ["--", "python", "t.py", odd]
    assert not Path("ran").exists()


def test_what_only_one_run_shows_is_said_not_to_be_compared():
    compare_logs(table(8000), "Training complete.\n")
    assert "Only A shows GPU memory." in flat(cutriage("compare", "a", "b").stdout)


def test_bad_usage_gets_one_line():
    Path("a").write_text("text\n")
    assert_one_line(cutriage("compare", "a"), 2, "two runs")
    assert_one_line(cutriage("compare", "a", "missing"), 2, "missing")
    assert_one_line(cutriage("compare", "-", "-"), 2, "standard input")
    assert_one_line(cutriage("compare", "a", "a", "-o", "a"), 2, "overwrite")
