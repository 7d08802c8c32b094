"""Reports and run folders are safe to share."""

import json
import os
import re
import socket
import stat
import sys
from pathlib import Path
from xml.etree import ElementTree

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options

from harness import hostile
from harness.gpus import JOB, held, machine
from harness.processes import started, wait_until
from harness.product import CRASHER, INCIDENTS, ROOT, analyze, cause, cutriage, execute, supervised

FORMS = ["text", "json", "markdown", "html"]
CI_FORMS = ["junit", "sarif", "github"]


def stored():
    return {path.name: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def assert_no_secret_is_stored():
    for path in Path("out").rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        # Stacks keep the names of functions as they are.
        has_stacks = re.search(r"\.rec$|\.stacks\.json$|hang\.json$", path.name)
        secrets = [each for each in hostile.SECRETS if not (has_stacks and each in hostile.TEXT)]
        assert [each for each in secrets if each.encode() in content] == [], path


def as_github_shows(markdown):
    """With raw HTML let through, so that any which the job got in would show."""
    return cmarkgfm.markdown_to_html_with_extensions(
        markdown, Options.CMARK_OPT_UNSAFE, ["table", "autolink", "strikethrough", "tasklist"]
    )


def assert_harmless(form, text):
    if form == "github":
        assert len(text.splitlines()) == 1, "the one annotation, and no line of the job's"
        text = text.removeprefix("::error ")
    hostile.assert_inert(text)
    if form in ("json", "sarif"):
        json.loads(text)
    elif form == "junit":
        tags = {element.tag for element in ElementTree.fromstring(text).iter()}
        assert tags == {"testsuites", "testsuite", "testcase", "failure"}
    elif form == "html":
        assert "<img src=" in hostile.assert_no_forged_markup(text).text
    elif form == "markdown":
        page = as_github_shows(text)
        assert "<img src=" in hostile.assert_no_forged_markup(page).text
        prose = re.sub(r"<code.*?</code>", "", page, flags=re.DOTALL)
        assert not re.search("@octocat|#1|:tada:|<h1", prose)
        assert prose.count("<details>") == prose.count("</details>")


@pytest.mark.parametrize("ending", ["raise", "crash"])
def test_hostile_text_is_harmless_in_every_format(ending):
    done = hostile.run(ending)
    assert hostile.TEXT in done.stderr, "the job's own output passes unchanged"
    assert_harmless("text", done.stderr[done.stderr.rindex("\ncutriage: ") :])
    assert_harmless("html", stored()["report.html"].decode())
    Path("job.log").write_text(done.stderr[: done.stderr.rindex("\ncutriage: ")])
    for path in ["out", "job.log"] if ending == "raise" else ["out"]:
        for form in FORMS:
            assert_harmless(form, cutriage("analyze", "--format", form, path).stdout)
    for form in ("junit", "sarif"):
        assert_harmless(form, cutriage("analyze", "--format", form, "out").stdout)
    also = [f"--also={form}=triage.{form}" for form in FORMS + CI_FORMS]
    assert cutriage("triage", *also, "out").returncode == 1
    for form in FORMS + CI_FORMS:
        assert_harmless(form, Path(f"triage.{form}").read_text())
    cutriage("triage", "--known", "known.yaml", "--update-known", "out")
    hostile.assert_inert(Path("known.yaml").read_text())


@pytest.mark.parametrize("form", FORMS)
def test_hostile_text_is_harmless_in_compare_and_confirm(form):
    hostile.run("raise")
    Path("good.log").write_text("all is well\n")
    assert_harmless(form, cutriage("compare", "--format", form, "good.log", "out").stdout)
    command = [*hostile.COMMAND, "crash", "--password", "open sesame"]
    options = ["--format", form, "--out", "out/runs", "--max-runs", 2]
    done = cutriage("confirm", *options, "--try", "A=<img src=x> token=hunter2", "--", *command)
    assert_harmless(form, done.stdout)
    hostile.assert_inert(done.stderr)
    assert_no_secret_is_stored()


def test_hostile_text_is_harmless_in_a_hang_and_a_dump():
    with started(*hostile.COMMAND, "hang", "--password", "open sesame") as job:
        wait_until(lambda: Path("hanging").exists() or job.poll() is not None)
        assert job.poll() is None
        for form in FORMS:
            assert_harmless(form, cutriage("dump", "--format", form, job.pid).stdout)
    assert hostile.run("hang", "--hang-timeout", 1).returncode == 124
    for form in FORMS:
        assert_harmless(form, cutriage("analyze", "--format", form, "out").stdout)
    assert_no_secret_is_stored()


def test_a_command_in_a_report_runs_as_the_same_words():
    words = ["$(touch pwned)", "it's", "a\nb\x1b", "`x`;", ""]
    supervised("sh", "-c", "exit 3", *words)
    markdown = cutriage("analyze", "--format", "markdown", "out").stdout
    shown = re.search(r"^sh -c 'exit 3' (.*)", markdown, re.MULTILINE)[1]
    assert execute("bash", "-c", f"printf '%s\\0' {shown}").stdout.split("\0")[:-1] == words
    assert not Path("pwned").exists()


def test_a_run_folder_is_private_and_holds_no_secret():
    hostile.run("raise")
    files = stored()
    assert {"run.json", "stderr.log", "report.html", "sources.json"} <= files.keys()
    for name, content in files.items():
        assert [each for each in hostile.SECRETS if each.encode() in content] == [], name
    for path in [*Path("out").glob("*"), *Path("out").glob("*/*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_the_injector_stores_no_secret(watched):
    env = {"NCCL_PROXY": "http://ada:s3cr3t@host/", "DB_URL": "hunter2"}
    watched(sys.executable, "-c", "import os; os.abort()", "--password", "open sesame", env=env)
    (recording,) = (content for name, content in stored().items() if name.endswith(".rec"))
    assert b"--password\0***\0" in recording
    assert b"NCCL_PROXY=http://***@host/\0" in recording
    assert [each for each in hostile.SECRETS if each.encode() in recording] == []


def test_another_process_on_the_gpu_keeps_its_secrets():
    Path(f"job-{hostile.TOKEN}").symlink_to(JOB)
    with held(machine(), (f"./job-{hostile.TOKEN}", "hold")):
        supervised(JOB, "need_half", env=machine())
    assert b"./job-*** hold" in stored()["gpus.json"]
    assert hostile.TOKEN.encode() not in stored()["gpus.json"]
    assert cause(analyze()) == "gpu-oom.other-process"


def test_raw_memory_is_in_no_file():
    code = "import ctypes, sys; held = sys.stdin.read(); ctypes.memmove(1, held.encode(), 9)"
    supervised(sys.executable, "-c", code, input="only-in-memory " * 20)
    assert cause(analyze()).startswith("crash")
    assert [name for name, content in stored().items() if b"only-in-memory" in content] == []


def test_masking_leaves_every_known_log_as_it_is():
    text = "\n".join(path.read_text() for path in sorted((ROOT / "tests/e2e").glob("logs/*")))
    text += "\n".join(path.read_text() for path in sorted((ROOT / "rules").glob("*.yaml")))
    Path("all").write_text(text)
    assert supervised("cat", "all").stdout == text
    assert stored()["stdout.log"].decode() == text


def test_secrets_beside_an_error_do_not_change_its_diagnosis():
    log = (INCIDENTS / "held.log").read_text()
    Path("job.log").write_text(log.replace("RuntimeError", "token=abcdef\nRuntimeError"))
    supervised("sh", "-c", "cat job.log; exit 1")
    assert b"token=***\n" in stored()["stdout.log"]
    of_log, of_folder = (analyze(path)["diagnoses"][0] for path in ("job.log", "out"))
    assert of_folder["summary"] == of_log["summary"]
    assert [each["line"] for each in of_folder["evidence"]] == [10, 16, 26]


def test_no_analysis_opens_a_file_that_a_log_names():
    Path("mine.py").write_text("private = 1\n")
    os.utime("mine.py", (0, 0))
    trace = f'Traceback (most recent call last):\n  File "{Path.cwd()}/mine.py", line 1, in f\n'
    done = cutriage("analyze", "--format", "html", "-", input=trace + "ValueError: no\n")
    assert "mine.py:1" in done.stdout
    assert "private" not in done.stdout


@pytest.mark.parametrize("form", FORMS)
def test_anonymize_replaces_users_hosts_and_home_paths(form):
    Path("job.log").write_text(
        "grace@orion7:~/work$ python /home/grace/train.py\n"
        "vega2:411:411 [0] NCCL INFO Using 10.4.0.17<0>\n"
        "Traceback (most recent call last):\n"
        '  File "/nfs/people/g42/train.py", line 3, in main\n'
        "ValueError: grace lost vega2 and orion7, see /nfs/people/g42/a and /home/grace/b\n"
    )
    arguments = ["analyze", "--format", form, "job.log"]
    env = {"HOME": "/nfs/people/g42"}
    assert "grace lost vega2" in cutriage(*arguments, env=env).stdout
    text = cutriage(*arguments, "--anonymize", env=env).stdout
    assert not re.search(r"grace|orion7|vega2|10\.4\.0\.17|g42", text)
    assert re.search(r"user\d lost host\d and host\d, see \\?~/a", " ".join(text.split()))


def test_run_anonymizes_what_it_prints_and_its_page_but_not_the_diagnosis():
    done = cutriage("run", "--anonymize", "--out", "out", "--", CRASHER, "null_call")
    host = re.compile(rf"\b{re.escape(socket.gethostname())}\b")
    if "host1" not in done.stderr and host.search(done.stderr):
        pytest.skip("this machine's name is a common word")
    assert not host.search(done.stderr + stored()["report.html"].decode())
    plain, anonymous = analyze(), analyze("--anonymize", "out")
    assert anonymous["first_failure"]["host"] == "host1"
    assert (anonymous["signature"], cause(anonymous)) == (plain["signature"], cause(plain))
