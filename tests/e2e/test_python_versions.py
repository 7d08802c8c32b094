"""Python frames on each version of CPython, and on each architecture."""

import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest

from harness import conda, guests
from harness.product import CUDASIM, analyze, cause, crashed_frames, cutriage, supervised
from harness.python_frames import (
    MANY_STACKS,
    PYTHON_PROGRAMS,
    assert_all_threads_are_right,
    assert_holder_is_right,
    assert_refusal_is_right,
    line_of,
    places,
)

pytestmark = pytest.mark.slow

VERSIONS = ["3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.15"]
VERSIONS += ["3.13t", "3.14t", "3.15t"]


def python(version):
    number = version.removesuffix("t")
    build = "" if number == version else f".*=*_cp{version.replace('.', '')}"
    return conda.environment(f"python{version}", f"python={number}{build}") / "bin/python"


@pytest.mark.parametrize("version", VERSIONS)
def test_frames_are_what_python_itself_says(version):
    program = [python(version), MANY_STACKS]
    assert supervised(*program, "crash").returncode == -signal.SIGSEGV
    assert_all_threads_are_right()
    shutil.rmtree("out")

    assert supervised(*program, "refusal").returncode == 0
    assert_refusal_is_right()
    shutil.rmtree("out")

    assert supervised(*program, "hold").returncode == 0
    assert_holder_is_right()
    shutil.rmtree("out")

    done = cutriage("run", "--trace", "always", "--out", "out", "--", *program, "kill")
    assert done.returncode == -signal.SIGKILL
    assert_all_threads_are_right()


@pytest.mark.parametrize("version", [each for each in VERSIONS if each != "3.15t"])
def test_a_tensors_stack_is_known_again_by_its_fingerprint(version):
    script = PYTHON_PROGRAMS / "pool_reports.py"
    assert supervised(python(version), script, CUDASIM / "13/libcudart.so.13").returncode == 0
    tensors = analyze()["processes"][0]["devices"][0]["tensors"]
    held = Counter()
    for each in tensors:
        held[Path(each["stack"][1]["file"]).name, each["stack"][1]["line"]] += each["bytes"]
    assert held == {
        (script.name, line_of(script, "first")): 51200,
        (script.name, line_of(script, "second")): 102400,
        **{(f"cell{number}", 1): 2048 for number in range(3)},
    }

    assert supervised(python(version), PYTHON_PROGRAMS / "bad_pointers.py").stdout == "survived\n"


def test_an_unknown_version_gives_native_frames_and_a_note(watched):
    watched(python("3.7"), "-c", "import ctypes; ctypes.string_at(0)")
    report = analyze()
    assert cause(report) == "crash.native"
    assert len(crashed_frames(report)) > 5
    assert places(crashed_frames(report)) == []
    assert any("a Python older than 3.8, whose frames cannot" in note for note in report["notes"])


@pytest.mark.parametrize("machine", ["ppc64le", "aarch64"])
def test_frames_are_right_on_other_machines_for_a_user_under_yama(machine):
    script = """
        as-user cutriage run --out crash -- python3 job.py crash
        mv truth.json crash.json
        as-user cutriage run --trace always --out kill -- python3 job.py kill
        mv truth.json kill.json
        LD_PRELOAD=$BUILD/lib/libcutriage.so CUTRIAGE_OUT=out python3 job.py hold
        """
    guests.run(machine, script, files={"job.py": MANY_STACKS.read_text()})
    assert_holder_is_right()
    for ending in ("crash", "kill"):
        Path(f"{ending}.json").replace("truth.json")
        assert_all_threads_are_right(ending)
