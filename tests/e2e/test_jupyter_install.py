"""cutriage kernel install and remove, and the kernelspec that they keep."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from harness import conda
from harness.notebooks import (
    KERNELS,
    install,
    opened,
    own_jupyter,  # noqa: F401
    recordings,
)
from harness.product import (
    CUTRIAGE,
    INJECTOR,
    assert_one_line,
    cutriage,
    execute,
)

slow = pytest.mark.slow


@slow
def test_a_damaged_kernelspec_still_gives_a_kernel_and_can_be_installed_again():
    install()
    file = KERNELS / "watched/kernel.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), "metadata": {}}))
    with opened() as notebook:
        assert "lost its metadata; run cutriage kernel install again" in notebook.run("%cutriage")
        install()
        (KERNELS / "watched/cutriage_variables.py").unlink()
        notebook.restart(now=True)
        assert (notebook.run("print(1)"), len(recordings())) == ("1", 1)


@slow
def test_a_kernel_outlasts_the_cutriage_that_installed_it():
    for folder, file in (("bin", CUTRIAGE), ("lib", INJECTOR)):
        Path("my tools", folder).mkdir(parents=True)
        shutil.copy(file, Path("my tools", folder))
    command = ["kernel", "install", "--python", sys.executable, "--name", "watched"]
    assert execute("my tools/bin/cutriage", *command).returncode == 0
    with opened() as notebook:
        assert notebook.run("%cutriage") == "cutriage: No cell of this kernel has failed."
        shutil.rmtree("my tools")
        notebook.restart()
        assert "run cutriage kernel install again" in notebook.run("%cutriage")


@slow
def test_installing_and_removing_spare_what_is_not_ours():
    def kernel(*arguments, python=sys.executable):
        return cutriage("kernel", *arguments, "--python", python)

    theirs = KERNELS / "theirs/kernel.json"
    theirs.parent.mkdir(parents=True)
    theirs.write_text('{"argv": ["R"], "display_name": "R", "language": "R"}')
    assert_one_line(kernel("install", "--name", "Theirs"), 2, "is another kernel")
    assert_one_line(kernel("install", "--name", "python3"), 2, "is another kernel")
    assert_one_line(kernel("install", "--name", "../x"), 2, "'../x'")
    assert_one_line(kernel("remove", "--name", "theirs"), 2, "leaves it alone")
    assert_one_line(kernel("install", python="no-such-python"), 2, "'no-such-python'")
    old = conda.environment("python3.7", "python=3.7") / "bin/python"
    assert_one_line(kernel("install", python=old), 2, "needs Python 3.8 or later")

    # Two environments of one name, and one without ipykernel.
    venv = [sys.executable, "-m", "venv", "--without-pip"]
    execute(*venv, "bare")
    execute(*venv, "--system-site-packages", "a/train", "b/train")
    assert_one_line(kernel("install", python="bare/bin/python"), 2, "cannot import ipykernel")
    path = {"PATH": f"{Path('a/train/bin').resolve()}:{os.environ['PATH']}"}
    assert "'cutriage-train'" in cutriage("kernel", "install", env=path).stdout
    assert "'cutriage-train-" in kernel("install", python="b/train/bin/python").stdout

    file = KERNELS / "cutriage-train/kernel.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), "env": {"MINE": "1"}}))
    assert cutriage("kernel", "install", env=path).returncode == 0
    spec = json.loads(file.read_text())
    assert (spec["env"], spec["display_name"]) == ({"MINE": "1"}, "train (cutriage)")
    assert spec["argv"][0].endswith("a/train/bin/python3")

    assert cutriage("kernel", "remove", env=path).returncode == 0
    assert kernel("remove", python="b/train/bin/python").returncode == 0
    assert_one_line(kernel("remove"), 2, "there is no kernel")
    assert list(KERNELS.rglob("*")) == [theirs.parent, theirs]
    assert "argv" in theirs.read_text()
