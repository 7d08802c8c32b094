"""triage as a gate: neither unreadable input nor a known failure lets a new failure pass."""

import gzip
import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from harness.launchers import srun
from harness.product import CRASHER, PROGRAMS, cutriage, execute, supervised
from harness.triaging import HEALTHY, traceback, triage, write

KNOWN = ("--known", "known.yaml")
PYTEST = f"{shlex.quote(sys.executable)} -m pytest -p no:cacheprovider"
GOOGLETEST = f"{PROGRAMS / 'googletest_job'} --gtest_filter=Failing.Sum"
FAILING = "def test_known():\n    assert 1 == 2\n"


@pytest.fixture(autouse=True)
def _plain_pytest(monkeypatch):
    for name in ("PYTEST_XDIST_WORKER", "PYTEST_ADDOPTS", "CI"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def accept(path):
    triage(*KNOWN, "--update-known", path, status=0)


def only(pattern):
    (path,) = Path().glob(pattern)
    return path


def set_in_summary(path, **values):
    path.write_text(json.dumps({**json.loads(path.read_text()), **values}))


def assert_not_passed(path, words):
    write({"healthy.log": HEALTHY})
    done = cutriage("triage", "--format", "json", *KNOWN, path, "healthy.log")
    report = json.loads(done.stdout)
    assert done.returncode == (2 if all(each["known"] for each in report["groups"]) else 1)
    assert (report["complete"], report["no_longer_seen"]) == (False, [])
    assert words in " ".join(report["errors"])


DAMAGE = {
    "cut": (lambda file: os.truncate(file, 100), "run.json is damaged"),
    "emptied": (lambda file: os.truncate(file, 0), "run.json is damaged"),
    "missing": (Path.unlink, "run.json: No such file"),
    "foreign": (lambda file: file.write_text("{}"), "run.json is damaged"),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("command", [("sh", "-c", "echo step 1; exit 3"), (CRASHER, "null_write")])
def test_a_job_that_lost_its_summary_does_not_pass(command, damage):
    supervised(*command)
    accept("out")
    harm, words = DAMAGE[damage]
    harm(only("out/*/run.json"))
    shutil.make_archive("runs", "tar", base_dir="out")
    for path in ("out", only("out/*"), "runs.tar"):
        assert_not_passed(path, words)


def test_another_tools_run_json_is_no_damage():
    write({"logs/run.json": '{"seed": 1}\n', "logs/stdout.log": HEALTHY})
    assert triage("logs", status=0)["complete"] is True


def test_a_damaged_recording_of_a_process_does_not_pass():
    supervised(CRASHER, "null_write")
    accept("out")
    only("out/*/*.rec").write_bytes(b"\0" * 64)
    assert_not_passed("out", ".rec")


def test_a_job_whose_end_was_never_recorded_does_not_pass():
    supervised("true")
    accept("out")
    set_in_summary(only("out/*/run.json"), ended_ns=0)
    assert_not_passed("out", "has no recorded end")


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda part: os.truncate(part / "run.json", 100), "rank-1/run.json is damaged"),
        (lambda part: (part / "run.json").unlink(), "rank-1/run.json: No such file"),
        (lambda part: set_in_summary(part / "run.json", ended_ns=0), "rank-1 has no recorded end"),
        (shutil.rmtree, "only 1 of its 2 parts"),
    ],
    ids=["cut", "missing", "no end", "lost"],
)
@pytest.mark.parametrize("first", ["true", GOOGLETEST], ids=["healthy", "known test"])
def test_one_unreadable_rank_keeps_its_job_from_passing(first, harm, words):
    for rank, script in enumerate((first, "true")):
        supervised("sh", "-c", script, env=srun(rank, 2, None))
    accept("out")
    harm(only("out/*/rank-1"))
    assert_not_passed("out", words)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("job.log", bytes(range(256)) * 16),
        ("job.log.gz", gzip.compress(os.urandom(9000).hex().encode())[:5000]),
        ("tests.xml", b""),
        ("logs.zip", b""),
        ("logs.tar.gz", b"\0" * 512),
        ("ranks/rank1.log", b"\0" * 4096),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_in_a_folder_or_an_archive_does_not_pass(name, content):
    write({"known.yaml": "[]", "night/ranks/rank0.log": HEALTHY, f"night/{name}": content})
    shutil.make_archive("night", "zip", base_dir="night")
    for path in ("night", "night.zip"):
        assert_not_passed(path, name)


def test_a_link_to_a_lost_log_does_not_pass_but_a_checkpoint_and_an_empty_stream_do():
    write(
        {"known.yaml": "[]", "night/a.out": HEALTHY, "night/a.err": "", "night/net.pt": b"\0" * 9}
    )
    assert triage("night", status=0)["complete"] is True
    Path("night/b.log").symlink_to("gone.log")
    assert_not_passed("night", "b.log is a link")


def test_an_archive_that_is_cut_between_two_members_does_not_pass():
    write({"known.yaml": "[]", "a.log": HEALTHY, "b.log": traceback()})
    with tarfile.open("logs.tar", "w") as tar, zipfile.ZipFile("logs.zip", "w") as packed:
        tar.add("a.log")
        packed.write("a.log")
        ends = {"logs.tar": tar.offset, "logs.zip": packed.start_dir}
        tar.add("b.log")
        packed.write("b.log")
    for name, end in ends.items():
        assert triage(name)["complete"] is True
        os.truncate(name, end)
        assert_not_passed(name, f"{name} is damaged")


@pytest.mark.parametrize("form", ["text", "markdown", "html", "json", "junit", "sarif", "github"])
def test_no_format_gives_an_all_clear_beside_unreadable_input(form):
    write({"healthy.log": HEALTHY, "lost.log": ""})
    done = cutriage("triage", "--format", form, "healthy.log", "lost.log")
    assert done.returncode == 2
    assert "no failure" not in done.stdout.lower()
    assert "lost.log is empty" in done.stdout.replace("\\", "")


def new_summaries(script, status):
    """Of the problems that `script` has besides the one failed test of each runner."""
    write({"test_a.py": FAILING})
    write({"known.log": execute("sh", "-c", f"{PYTEST} test_a.py; {GOOGLETEST}").stdout})
    accept("known.log")
    supervised("sh", "-c", script)
    groups = triage(*KNOWN, "out", status=status)["groups"]
    return [each["summary"] for each in groups if not each["known"]]


UNITTEST = "import unittest\nclass T(unittest.TestCase):\n    def test_u(self): self.fail()\n"
GATE = "FAIL Required test coverage of 80% not reached. Total coverage: 12.00%"
FILES = {
    "exit/test_b.py": "import pytest\ndef test_x(): pytest.exit('no data', 1)\n",
    "plain/test_g.py": "import pytest\ndef test_x(): pytest.exit('no GPU')\n",
    "stop/test_c.py": "def test_x(): raise KeyboardInterrupt\n",
    "broken/test_d.py": "def test_known(:\n",
    "inside.py": "def pytest_runtest_logfinish(): raise OSError('no pipe')\n",
    "gate.py": f"def pytest_terminal_summary(terminalreporter): terminalreporter.line({GATE!r})\n",
    "quiet/test_e.py": "def test_x(): assert 0\n",
    "errors/test_f.py": "def test_x(no_such_fixture): pass\n",
    "unit.py": UNITTEST,
}
ONE = f"{PYTEST} test_a.py"


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (f"{ONE} exit", "stopped before it had run all tests: _pytest.outcomes.Exit: no data"),
        (f"{ONE} -q plain", "Exit: no GPU"),
        (f"{ONE} stop", "KeyboardInterrupt"),
        (f"{ONE}; {PYTEST} broken; exit 1", "1 error during collection"),
        (f"{ONE}; {ONE} -p inside; exit 1", "no pipe"),
        (f"{ONE} -p gate", "cover less than is required"),
        (f"{ONE}; echo '{GATE}'; exit 1", "cover less than is required"),
        (f"{ONE} errors --tb=no -rf", "1 failed, 1 error"),
        (f"{PYTEST} -q --tb=no -rN quiet; {ONE}", "could not be told apart"),
        (f"{sys.executable} -m unittest unit; {ONE}", "FAILED (failures=1)"),
        (f"{ONE}; s=$?; echo 'error: no wheel was built'; exit $s", "no wheel was built"),
        (f"{ONE} -qq; s=$?; echo 'error: no wheel was built'; exit $s", "no wheel was built"),
        (f"{ONE}; echo '1 file would be reformatted.'; exit 1", "would be reformatted"),
        (f"{ONE} || cp missing here", "cannot stat"),
        (f"{GOOGLETEST} || cp missing here", "cannot stat"),
        (f"{ONE}; test -f model.pt", "command after its tests: test -f model.pt"),
        (f"{ONE} || exit 2", "exited with code 2"),
        (f"{GOOGLETEST} || exit 8", "exited with code 8"),
    ],
    ids=lambda value: value.replace(PYTEST, "pytest").replace(GOOGLETEST, "gtest")[-45:],
)
def test_a_known_test_failure_hides_no_other(script, words):
    write(FILES)
    assert words in " ".join(new_summaries(script, status=1))
    accept("out")
    triage(*KNOWN, "out", status=0)


@pytest.mark.parametrize(
    "script",
    [
        ONE,
        f"{ONE} -qq",
        f"{ONE} -x",
        f"set -x; echo 'ERROR: no cache, building anew'; {ONE}",
        f"{ONE}; s=$?; echo 'Uploaded, with 0 errors'; exit $s",
        f"set -e; {ONE}; false",
        "make",
        GOOGLETEST,
    ],
    ids=lambda value: value.replace(PYTEST, "pytest")[-45:],
)
def test_a_known_test_failure_alone_passes(script):
    write({"Makefile": f"test:\n\t{ONE}\n"})
    assert new_summaries(script, status=0) == []


def test_a_rank_that_fails_without_tests_is_not_hidden_by_anothers_known_test():
    supervised("sh", "-c", GOOGLETEST)
    accept("out")
    shutil.rmtree("out")
    for rank, script in enumerate((GOOGLETEST, "exit 1")):
        supervised("sh", "-c", script, env=srun(rank, 2, None))
    assert [each["known"] for each in triage(*KNOWN, "out")["groups"]].count(False) == 1


STEP_FAILED = "##[error]Process completed with exit code 1.\n"


@pytest.mark.parametrize(
    ("log", "status"),
    [
        ("{tests}" + STEP_FAILED + "Post job cleanup.\nError: no cache to save\nDone\n", 0),
        ("{tests}Uploading artifacts for failed job\nERROR: No files to upload\n", 0),
        ("{tests}" + STEP_FAILED + "1 file would be reformatted.\n" + STEP_FAILED, 1),
        ("1 file would be reformatted.\n" + STEP_FAILED + "{tests}" + STEP_FAILED, 1),
        ("{tests}Found 3 errors.\n" + STEP_FAILED, 1),
        ("{tests}test result: FAILED. 2 passed; 1 failed; 0 ignored\n", 1),
        ("{tests}{cut}", 1),
        ("{tests}env.cc:4: Failure\nno GPU\n[==========] 3 tests from 1 test suite ran.\n", 1),
        ("{tests}[==========] 3 tests from 1 test suite ran.\n[  FAILED  ] Net.Lost\n", 1),
    ],
)
def test_in_a_log_a_known_test_failure_hides_no_other(log, status):
    write({"test_a.py": FAILING})
    tests = execute("sh", "-c", ONE, stderr=subprocess.STDOUT).stdout
    text = log.format(tests=tests, cut=tests.partition("= short test")[0].rpartition("\n")[0])
    stamped = "".join(f"2026-03-04T10:15:02.1234567Z {line}\n" for line in text.splitlines())
    write({"known.log": tests, "job.log": text, "stamped.log": stamped})
    accept("known.log")
    for path in ("job.log", "stamped.log"):
        triage(*KNOWN, path, status=status)
