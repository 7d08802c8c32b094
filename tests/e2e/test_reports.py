"""The forms of a report: text on a terminal, Markdown, and the HTML page."""

import json
import os
import re
import sys
import tarfile
from pathlib import Path

import pexpect
import pytest

from harness.product import CRASHER, CUTRIAGE, INCIDENTS, assert_golden, cutriage, supervised

COLOUR = re.compile(r"\x1b\[[\d;]*m")


def on_terminal(*arguments, **variables):
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    child = pexpect.spawn(str(CUTRIAGE), [str(each) for each in arguments], env=env)
    return child.read().decode().replace("\r\n", "\n")


def page_of(*arguments, **options):
    return cutriage("analyze", "--format", "html", *arguments, **options).stdout


def sections(page):
    return re.findall(r'<section id="(\w+)"', page)


def marked(page):
    return re.findall(r"<mark>(.*?)</mark>", page)


def test_a_terminal_gets_the_same_text_in_colour():
    arguments = ["analyze", INCIDENTS / "power8.log"]
    plain, coloured = cutriage(*arguments).stdout, on_terminal(*arguments)
    assert "\x1b[1;31mcrash.driver, likely\x1b[0m" in coloured
    assert COLOUR.sub("", coloured) == plain
    assert on_terminal(*arguments, NO_COLOR="1") == plain
    assert on_terminal(*arguments, TERM="dumb") == plain
    on_terminal(*arguments, "-o", "saved")
    assert Path("saved").read_text() == plain
    assert COLOUR.search(on_terminal("run", "--", CRASHER, "null_call"))


def test_text_fits_100_columns_whatever_its_script():
    trace = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\nValueError: '
    for message in ("批次 " * 90, "批" * 200, "x" * 300):
        text = cutriage("analyze", "-", input=f"{trace}{message}\n").stdout
        assert (
            max(len(line) + line.count("批") + line.count("次") for line in text.split("\n")) == 100
        )


@pytest.mark.parametrize("incident", ["held", "power8"])
def test_the_markdown_is_the_expected_one(incident):
    done = cutriage("analyze", "--format", "markdown", INCIDENTS / f"{incident}.log")
    assert_golden(INCIDENTS / f"{incident}.md", done.stdout)


def test_a_failed_run_leaves_a_page_and_names_it(watched):
    done = watched(CRASHER, "null_call")
    page = Path(re.search(r"details +(.*)", done.stderr)[1])
    assert page.name == "report.html"
    assert "crash.native" in page.read_text()
    assert "report.html" in cutriage("analyze", "out").stdout


def test_a_healthy_run_leaves_no_page():
    assert cutriage("run", "--out", "out", "-o", "report", "--", "true").stderr == ""
    assert [*Path().glob("out/*/*.html"), *Path().glob("report")] == []


def test_run_writes_its_format_to_a_file_and_text_to_the_terminal():
    done = cutriage("run", "--format", "json", "-o", "report", "--", "sh", "-c", "exit 3")
    assert (done.returncode, done.stdout) == (3, "")
    assert done.stderr.startswith("\ncutriage: ")
    assert json.loads(Path("report").read_text())["failed"]


def test_a_report_that_cannot_be_written_does_not_change_the_status():
    done = cutriage("run", "-o", "missing/report", "--", "sh", "-c", "exit 3")
    assert done.returncode == 3
    assert "cannot write missing/report" in done.stderr


def test_only_what_has_data_is_shown():
    assert sections(page_of(INCIDENTS / "killed.log")) == [
        "fixes",
        "evidence",
        "logs",
        "environment",
    ]
    assert sections(page_of("-", input="all is well\n")) == []


def test_evidence_is_marked_among_its_neighbours_even_from_a_pipe():
    steps = [f"step {number}\n" for number in range(50_000)]
    log = "".join([*steps, "RuntimeError: CUDA error: out of memory\n", *["bye\n"] * 500])
    page = page_of("-", input=log)
    assert marked(page) == ["RuntimeError: CUDA error: out of memory"]
    assert re.search(r'href="#log0-50001".*data-line="50000">step 49999<', page, re.DOTALL)
    assert "step 49000" not in page


def test_source_lines_travel_with_the_folder():
    Path("job.py").write_text("import ctypes\n\nctypes.string_at(1)  # here\n")
    supervised(sys.executable, "job.py")
    Path("job.py").unlink()
    with tarfile.open("out.tar", "w") as archive:
        archive.add("out")
    for path in ("out", "out.tar"):
        assert marked(page_of(path)) == ["ctypes.string_at(1)  # here"]


def test_a_source_that_changed_during_the_run_is_not_shown():
    Path("job.py").write_text(
        "import ctypes, os, time\nos.utime(__file__, (time.time() + 1,) * 2)\nctypes.string_at(1)\n"
    )
    supervised(sys.executable, "job.py")
    assert "job.py:3" in page_of("out")
    assert marked(page_of("out")) == []
