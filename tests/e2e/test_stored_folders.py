"""A run folder of format 1, which every later version must open, whole or damaged.

make_fixture.py made it. Never make it again: a new format gets a fixture beside it.
"""

import random
import re
import shutil
import struct
import tarfile
from pathlib import Path

import pytest

from harness.product import analyze, assert_one_line, cause, cutriage

FIXTURE = Path(__file__).parent / "fixtures/format-1.tar.xz"
# Each job's cause, and things that its report can only have from the stored files.
JOBS = {
    "python": ("crash.native", ["string_at", "train.py", "load_shard", "node01"]),
    "killed": ("job.terminated", ["SIGKILL", "load_shard"]),
    "orphaned": ("host-oom.killed", ["output.ring", "end was not recorded"]),
    "hung": ("job.hang", ["train.py"]),
    "stopped": ("job.terminated", ["SIGTERM", "train.py"]),
    "nccl": ("dist.timeout", ["Rank 2 entered all_gather as collective number 4"]),
    "gpu-oom": ("gpu-oom.capacity", ["300 MiB", "model::allocate_activations", "cudaMalloc"]),
    "kernel": ("kernel.illegal-address", ["scatter(float*, long)", "fp16"]),
    "profiler": ("profiler.crash", ["libstandin.so", "cudaStreamSynchronize(stream 3)"]),
    "bare": ("crash.native", ["shard 7 is unreadable", "crash_exception"]),
    "ranks": ("crash.native", ["SIGBUS", "'rank': 1"]),
}
# Each kind of file that has a format number, in a job that has one.
FILES = [
    ("python", "run.json"),
    ("python", "*.rec"),
    ("python", "*.stacks.json"),
    ("python", "host.mem"),
    ("python", "software.json"),
    ("killed", "*-kill.seen"),
    ("hung", "hang.json"),
    ("stopped", "stop.json"),
    ("gpu-oom", "gpus.json"),
    ("ranks", "rank-1/run.json"),
]
DAMAGE = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "overwritten": lambda content: random.Random(1).randbytes(len(content)),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fixture")
    with tarfile.open(FIXTURE) as archive:
        archive.extractall(folder)
    return folder / "runs"


def copy_of(runs, job, name):
    shutil.copytree(runs / job, "out")
    return min(Path("out").glob(f"*/{name}"))


def losses(report):
    return [note for note in report["notes"] if re.search("Left out|is cut|rule failed", note)]


@pytest.mark.parametrize("job", JOBS)
def test_a_job_of_format_1_still_tells_its_story(runs, job):
    report = analyze(runs / job)
    expected, facts = JOBS[job]
    assert (cause(report), losses(report)) == (expected, [])
    assert [fact for fact in facts if fact not in str(report)] == []


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(("job", "name"), FILES)
def test_a_damaged_file_is_named_and_the_rest_still_shows_a_failure(runs, job, name, damage):
    file = copy_of(runs, job, name)
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    report = analyze()
    assert any(file.name in note or "is cut" in note for note in losses(report)), report["notes"]
    assert report["failed"]


@pytest.mark.parametrize(("job", "name"), FILES)
def test_a_file_of_a_newer_format_is_refused_by_name(runs, job, name):
    file = copy_of(runs, job, name)
    content = file.read_bytes()
    if content.startswith(b"{"):
        file.write_bytes(re.sub(rb'"format": ?1\b', b'"format": 99', content))
    else:
        file.write_bytes(content[:8] + struct.pack("<I", 99) + content[12:])
    assert_one_line(cutriage("analyze", "out"), 2, f"{file.name} has format 99")


@pytest.mark.parametrize("seed", range(6))
def test_stacks_are_named_from_a_recording_that_the_job_has_scribbled_on(runs, seed):
    file = copy_of(runs, "python", "*.rec")
    file.with_suffix(".stacks.json").unlink()
    content = bytearray(file.read_bytes())
    used = [byte.start() for byte in re.finditer(rb"[^\0]", content)][16:]
    chance = random.Random(seed)
    for place in chance.sample(used, 20 << seed):
        content[place] = chance.randrange(256)
    file.write_bytes(content)
    assert analyze()["failed"]
