"""How a file's bytes become text, and run folders that arrive in an archive."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from harness.product import (
    analyze,
    analyze_text,
    assert_one_line,
    cause,
    cutriage,
    execute,
    supervised,
)

LOG = "größe 3\nRuntimeError: CUDA error: device-side assert triggered\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_names_the_encoding(encoding):
    assert analyze_text(("\ufeff" + LOG).encode(encoding)) == analyze_text(LOG)


@pytest.mark.parametrize("encoding", ["UTF-16LE", "UTF-16BE"])
def test_utf_16_without_a_mark_is_refused_with_a_command_that_converts_it(encoding):
    Path("FILE").write_bytes(LOG.encode(encoding))
    done = cutriage("analyze", "FILE")
    command = f"iconv -f {encoding} -t UTF-8 FILE"
    assert_one_line(done, 2, "UTF-16 without a byte-order mark", command)
    assert done.stdout == ""
    assert cause(analyze_text(execute(*command.split(), text=False).stdout)) == "kernel.assert"


@pytest.mark.parametrize("path", ["logs", "logs.zip"])
def test_a_healthy_log_beside_an_unreadable_one_is_no_success(path):
    Path("logs").mkdir()
    Path("logs/first.log").write_text("step 1\n")
    Path("logs/second.log").write_bytes(LOG.encode("utf-16-le"))
    shutil.make_archive("logs", "zip", "logs")
    done = cutriage("analyze", path)
    assert_one_line(done, 2, "second.log is probably UTF-16")
    assert done.stdout == ""
    done = cutriage("triage", path)
    assert_one_line(done, 2, "second.log is probably UTF-16")
    assert "1 input could not be read" in done.stdout


def test_a_path_without_logs_is_not_blamed_for_the_files_of_an_earlier_path():
    for folder in ("logs", "nothing"):
        Path(folder).mkdir()
    Path("logs/job.log").write_text("step 1\n")
    Path("logs/model.pt").write_bytes(bytes(range(256)))
    done = cutriage("analyze", "logs", "nothing")
    assert (done.returncode, done.stderr) == (2, "cutriage: nothing holds no log or recording\n")


def crashed_python():
    supervised(sys.executable, "-c", "import ctypes; ctypes.string_at(0)")
    (folder,) = (path for path in Path("out").iterdir() if path.is_dir())
    return folder


@pytest.mark.parametrize("of_notebook", [False, True])
def test_an_archived_run_folder_gives_the_same_report_as_the_folder(of_notebook):
    folder = crashed_python()
    assert (folder / "software.json").exists()
    if of_notebook:
        activity = {"is_running": True, "cell": 4, "first_line": "model.fit()"}
        state = {"format": 1, "name": "fit.ipynb", "activity": activity}
        (folder / "notebook.json").write_text(json.dumps(state))
        (folder / "last-cell.txt").write_text("epoch 3\n")
    (folder / "report.html").unlink(missing_ok=True)
    shutil.make_archive("run", "gztar", ".", folder)
    expected = analyze(folder)
    assert any("fit.ipynb" in note for note in expected["notes"]) == of_notebook
    unpacked = json.dumps(analyze("run.tar.gz")).replace("run.tar.gz/", "")
    assert json.loads(unpacked) == expected
    pages = [
        cutriage("analyze", "--format", "html", path).stdout for path in (folder, "run.tar.gz")
    ]
    assert pages[1].replace("run.tar.gz/", "") == pages[0]
    assert list(Path(os.environ["TMPDIR"]).iterdir()) == []


def test_an_archived_run_folder_keeps_its_software():
    folder = crashed_python()
    shutil.copytree(folder, "upgraded")
    for place, version in ((folder, "1.0"), (Path("upgraded"), "2.0")):
        stored = json.loads((place / "software.json").read_text())
        stored["software"][0].update(kind="package", name="solver", version=version)
        (place / "software.json").write_text(json.dumps(stored))
    shutil.make_archive("upgraded", "zip", ".", "upgraded")
    for path in ("upgraded", "upgraded.zip"):
        lines = cutriage("compare", folder, path).stdout.splitlines()
        assert any(all(word in line for word in ("solver", "1.0", "2.0")) for line in lines), path


def test_an_archived_run_folder_with_nowhere_to_unpack_names_tmpdir():
    shutil.make_archive("run", "gztar", ".", crashed_python())
    done = cutriage("analyze", "run.tar.gz", env={"TMPDIR": "/nowhere"})
    assert_one_line(done, 2, "run.tar.gz", "TMPDIR=/nowhere")
