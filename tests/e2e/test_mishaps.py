"""What befalls the watcher, or its disk, does not befall the job."""

import contextlib
import os
import shutil
import signal
from pathlib import Path

import pytest

from harness.processes import children_of, name_of, started
from harness.product import CUTRIAGE, INJECTOR, PROGRAMS, execute

JOB = [PROGRAMS / "habits", "obey"]
WRAPPERS = {
    "supervised": [CUTRIAGE, "run", "--out", "disk/out", "--"],
    "with no run folder": [CUTRIAGE, "run", "--"],
    "preloaded": ["env", f"LD_PRELOAD={INJECTOR}", "CUTRIAGE_OUT=disk/out"],
}
ENDINGS = {"quit": 0, "exit": 3, "crash": -signal.SIGSEGV}
NAMESPACE = ["unshare", "--user", "--map-root-user", "--mount"]


def work(job):
    print("work", file=job.stdin, flush=True)
    assert job.stdout.readline() == "worked: 0\n"


def finish(job, ending):
    """Returns what was written to stderr, all of which is the watcher's."""
    work(job)
    output, errors = job.communicate("" if ending == "quit" else f"{ending}\n", timeout=60)
    assert (job.returncode, output) == (ENDINGS[ending], "got through\n" * (ending == "quit"))
    return errors


def assert_told(errors, ending):
    if ending == "crash":
        assert "obey" in errors
        assert "crash.native" in errors
    assert "analysis did not finish" not in errors


def fill(job):
    with contextlib.suppress(OSError), Path(f"/proc/{job.pid}/cwd/filler").open("wb", 0) as filler:
        for _ in range((16 << 20) // 4096):
            filler.write(bytes(4096))


@pytest.mark.parametrize("ending", ["quit", "crash"])
@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize(
    "disk", ["size=4k", "size=2800k", "size=16m,nr_inodes=6", "size=16m"], ids=str
)
def test_the_job_survives_a_full_disk_and_its_crash_is_still_reported(disk, wrapper, ending):
    """The disk has the run folder, the working folder and the temporary files. The smaller ones
    run out by themselves, and each is filled up once the job is at work."""
    Path("small").mkdir()
    mount = f'mount -t tmpfs -o {disk} none small && cd small && TMPDIR=$PWD exec "$@"'
    on_small_disk = [*NAMESPACE, "sh", "-c", mount, "sh"]
    if execute(*on_small_disk, "true").returncode != 0:
        pytest.skip("this user may not mount a file system in a namespace")
    with started(*on_small_disk, *WRAPPERS[wrapper], *JOB) as job:
        work(job)
        fill(job)
        errors = finish(job, ending)
    if "running the command without recording" not in errors:
        assert_told(errors, ending)
    if ending == "quit":
        assert len(errors.splitlines()) <= 1, errors


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_the_job_survives_its_run_folder_being_deleted(wrapper, ending):
    with started(*WRAPPERS[wrapper], *JOB) as job:
        work(job)
        temporary = wrapper == "with no run folder"
        (folder,) = Path(os.environ["TMPDIR"]).iterdir() if temporary else [Path("disk")]
        shutil.rmtree(folder)
        assert_told(finish(job, ending), ending)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_child_of_the_job_survives_a_killed_supervisor_and_is_still_recorded(ending):
    tell_ending = ["sh", "-c", '("$@"; echo $?); :', "sh"]
    with started(*WRAPPERS["supervised"], *tell_ending, *JOB) as job:
        work(job)
        job.kill()
        job.wait()
        work(job)
        output = job.communicate("" if ending == "quit" else f"{ending}\n", timeout=60)[0]
    assert output == {"quit": "got through\n0\n", "exit": "3\n", "crash": "139\n"}[ending]
    assert_told(execute(CUTRIAGE, "analyze", "disk/out").stdout, ending)


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_job_and_its_ending_survive_the_supervisors_other_processes_being_killed(ending):
    with started(*WRAPPERS["supervised"], *JOB) as job:
        work(job)
        others = [pid for pid in children_of(job.pid) if name_of(pid) != "habits"]
        assert others
        for pid in others:
            os.kill(pid, signal.SIGKILL)
        assert_told(finish(job, ending), ending)
