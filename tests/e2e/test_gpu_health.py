"""Whether it was the hardware: what NVML sees change on a job's GPUs while it runs."""

import contextlib
import json
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness.gpus import JOB, held, machine, words
from harness.launchers import finish, srun, start
from harness.processes import wait_until
from harness.product import CUTRIAGE, analyze, cause, environment_with, summary

SECOND_GPU = "GPU-a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1"


def stored():
    files = sorted(Path("out").rglob("gpus.json"))
    return json.loads(files[-1].read_text()) if files else {"looks": [], "xids": []}


def set_state(**facts):
    for name, value in facts.items():
        Path("gpus", name.replace("_", "-")).write_text(str(value))


def is_heard(gpu):
    return Path(f"gpus/listener-{gpu}").exists()


def raise_xid(code):
    set_state(xid_1=code)
    wait_until(lambda: code in [each["code"] for each in stored()["xids"]])


@contextlib.contextmanager
def running(error=719, ending=f"{JOB} forward", **settings):
    """A job that holds the second of three GPUs during the block, and then meets its ending."""
    env = {**machine(gpus=3, **settings), "CUDA_VISIBLE_DEVICES": 1}
    env["CUDASIM_BAD_KERNEL"] = f"{error}:scatter"
    command = [CUTRIAGE, "run", "--out", "out", "--", "sh", "-c", f"{JOB} hold; {ending}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=environment_with(env), **pipes) as job:
        assert job.stdout.readline().startswith(b"holding")
        wait_until(lambda: any(each["ended_ns"] for each in stored()["looks"]))
        wait_until(lambda: is_heard(1))
        yield job
        job.communicate(timeout=60)


def test_an_xid_names_the_gpu_and_host_to_exclude_and_the_fault_is_not_the_kernels():
    with running(error=700):
        raise_xid(31)
        raise_xid(79)
    report = analyze()
    (best,) = report["diagnoses"]
    assert (best["cause"], best["confidence"], best["retry"]) == ("hardware.lost", "likely", True)
    assert f"Xid 79 for {SECOND_GPU} of {socket.gethostname()}" in summary(report)
    assert f"leave out {SECOND_GPU} of {socket.gethostname()}" in words(best)


@pytest.mark.slow
def test_the_xids_of_a_jobs_own_bug_change_nothing():
    with running(error=700):
        for code in (13, 31, 43):
            raise_xid(code)
    report = analyze()
    assert [each["cause"] for each in report["diagnoses"]] == ["kernel.illegal-address"]
    assert not any("Xid" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("change", "expected", "said"),
    [
        ({"ecc_1": 5}, "hardware.ecc", "from 3 to 5 uncorrectable ECC errors"),
        ({"rows_1": 3}, "hardware.ecc", "from 2 to 3 rows remapped"),
        ({"remap_failed_1": 1}, "hardware.ecc", "could not remap"),
        ({"lost_1": 1}, "hardware.lost", "is lost"),
    ],
)
def test_a_change_during_the_job_is_the_cause(change, expected, said):
    machine()
    set_state(ecc_1=3, rows_1=2)
    with running():
        set_state(**change)
    report = analyze()
    assert [each["cause"] for each in report["diagnoses"]] == [expected]
    assert SECOND_GPU in summary(report)
    assert said in words(report["diagnoses"][0])
    used = {device["uuid"] for each in report["processes"] for device in each["devices"]}
    assert used == {SECOND_GPU}


def test_old_counts_and_the_trouble_of_other_gpus_are_no_evidence():
    other = {**machine(gpus=3), "CUDA_VISIBLE_DEVICES": 2}
    set_state(ecc_1=3, rows_1=2, remap_failed_1=1)
    with held(other), running():
        set_state(lost_0=1, ecc_2=9, rows_2=1, xid_2=79)
        raise_xid(43)
        assert not is_heard(2)
    assert stored()["looks"][-1]["lost"] == [0]
    report = analyze()
    assert [each["cause"] for each in report["diagnoses"]] == ["kernel.failed"]
    assert not any("During the job" in note for note in report["notes"])


def test_trouble_that_does_not_explain_the_ending_is_a_note():
    with running(ending="python3 -c '{}[1]'"):
        set_state(ecc_1=1)
    report = analyze()
    assert cause(report) == "app.error"
    assert any(f"During the job, {SECOND_GPU}" in note for note in report["notes"])


def test_cudas_own_ecc_error_keeps_its_signature_and_gains_the_uuid():
    with running(error=214, nvml="no-ecc"):
        pass
    before = analyze()
    shutil.rmtree("out")
    Path("gpus/listener-1").unlink(missing_ok=True)
    with running(error=214):
        set_state(ecc_1=1)
    after = analyze()
    assert (cause(after), after["signature"]) == ("hardware.ecc", before["signature"])
    assert SECOND_GPU in summary(after)


@pytest.mark.slow
def test_a_gpu_is_let_go_once_the_job_has_done_with_it():
    with running(ending="read line; exit 0") as job:
        raise_xid(94)
        job.stdin.write(b"\n")
        job.stdin.flush()
        wait_until(lambda: not is_heard(1))
    assert job.returncode == 0


def test_a_rank_with_its_own_supervisor_is_compared_with_the_first_ranks_sample():
    def rank(number, ending):
        env = {**srun(number, 2), **machine(gpus=2, bad_kernel="719:scatter")}
        env["CUDA_VISIBLE_DEVICES"] = number
        return start(f"{JOB} hold; {ending}", env, ("--out", "out"))

    def has_first_sample():
        files = Path("out").glob("*/rank-0/gpus.json")
        return any(json.loads(file.read_text())["looks"][0]["ended_ns"] for file in files)

    first, second = rank(0, "exit 0"), rank(1, f"{JOB} forward")
    wait_until(lambda: has_first_sample() and is_heard(1))
    set_state(ecc_1=1)
    finish([second])
    finish([first])
    report = analyze()
    assert (cause(report), report["first_failure"]["rank"]) == ("hardware.ecc", 1)
    assert SECOND_GPU in summary(report)
