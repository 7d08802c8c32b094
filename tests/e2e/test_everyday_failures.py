"""Limits, downloads, damaged files and missing compilers, as real programs report them."""

import http.server
import json
import socket
import sys
import threading
from pathlib import Path

import pytest

from harness import frameworks
from harness.product import analyze, analyze_text, cause, cutriage, execute, summary, supervised

LOCAL = {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}


def script(text, python=sys.executable):
    Path("job.py").write_text(text)
    return python, "job.py"


def limited(descriptors, *command):
    return "sh", "-c", f'ulimit -n {descriptors} && exec "$@"', "sh", *command


def quotes(report):
    return "\n".join(each["text"] for each in report["diagnoses"][0]["evidence"])


def cause_and_retry(report):
    return cause(report), report["diagnoses"][0]["retry"]


@pytest.fixture
def hub():
    """The URL of a server that answers /ANY/sSTATUS[ERROR-CODE]/… with that status."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.split("/")[2]
            self.send_response(int(name[1:4]))
            self.send_header("Content-Length", "0")
            self.send_header("X-Error-Code", name[4:])
            self.end_headers()

        do_HEAD = do_GET

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("leak", "name"),
    [
        ("open('job.py')", "{here}/job.py"),
        ("open(f'shard-{len(kept)}.tar', 'w')", "/*.tar"),
        ("socket.socket()", "socket"),
    ],
)
def test_a_leak_of_descriptors_is_named_although_it_ends_the_job_at_once(leak, name):
    supervised(*limited(200, *script(f"import socket\nkept = []\nwhile True: kept.append({leak})")))
    report = analyze()
    assert cause_and_retry(report) == ("job.limit", False)
    assert "limit of 200 open files" in summary(report)
    assert "had 200 of its 200 descriptors open: 197 of " in quotes(report)
    assert name.format(here=Path.cwd()) in report["diagnoses"][0]["fixes"][0]
    assert cutriage("clean", "--older-than", "0s", "out").returncode == 0
    assert not list(Path("out").glob("*/run.json"))


def test_the_monitor_sees_a_leak_that_the_process_does_not_report():
    job = """
import glob, os, sys, time
kept = [os.pipe() for _ in range(85)]
while not glob.glob("out/*/open-files.json"): time.sleep(0.01)
print("RuntimeError: received 0 items of ancdata", file=sys.stderr, flush=True)
os.closerange(3, 200)
sys.exit(1)
"""
    supervised(*limited(200, *script(job)))
    assert "had 173 of its 200 descriptors open: " in quotes(analyze())
    assert "of pipe" in quotes(analyze())


def test_a_large_limit_is_sampled():
    supervised(*limited(9000, *script("import os\nwhile True: os.open('job.py', os.O_RDONLY)")))
    assert "had about 9000 of its 9000 descriptors" in quotes(analyze())


def test_a_job_that_lives_at_its_limit_sees_what_it_would_see_bare():
    job = """
import os
kept, errors = [], set()
for _ in range(20000):
    try: kept.append(os.open("job.py", os.O_RDONLY))
    except OSError as error: errors.add(str(error))
print(kept, errors)
"""
    command = limited(64, *script(job))
    done = cutriage("run", "--", *command)
    assert (done.returncode, done.stdout, done.stderr) == (0, execute(*command).stdout, "")
    assert not list(Path().rglob("*open-files*"))


def test_a_job_far_from_its_limit_leaves_no_summary():
    supervised(*script("import os\nraise OSError(24, os.strerror(24))"))
    assert cause(analyze()) == "job.limit"
    assert not list(Path().rglob("*open-files*"))


@pytest.mark.parametrize(
    ("status", "retry"), [(503, True), (429, True), (401, False), (404, False)]
)
def test_only_an_outage_is_retried(hub, status, retry):
    job = f"import urllib.request\nurllib.request.urlopen('{hub}/a/s{status}')"
    supervised(*script(job), env=LOCAL)
    assert cause_and_retry(analyze()) == ("job.download", retry)
    assert f"HTTP {status}" in summary(analyze())


def test_a_server_that_does_not_listen_is_an_outage():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/"
        supervised(*script(f"import urllib.request\nurllib.request.urlopen('{url}')"), env=LOCAL)
    assert cause_and_retry(analyze()) == ("job.download", True)


@pytest.mark.parametrize(("error", "retry"), [("EIO", True), ("ESTALE", True), ("EROFS", False)])
def test_a_failed_file_system_is_named_by_the_path(error, retry):
    job = f"import errno, os\nraise OSError(errno.{error}, os.strerror(errno.{error}), '/data/a')"
    report = analyze_text(execute(*script(job)).stderr)
    assert cause_and_retry(report) == ("job.storage", retry)
    assert "/data/a" in summary(report)


# Prints, as a JSON list, the traceback of each attempt.
ATTEMPTS = """
import json, traceback
tracebacks = []
for attempt in attempts:
    try: attempt()
    except Exception: tracebacks.append(traceback.format_exc())
assert len(tracebacks) == len(attempts)
print(json.dumps(tracebacks))
"""


def reports_of_attempts(job, **variables):
    done = execute(*script(job + ATTEMPTS, frameworks.python()), env=variables)
    assert done.returncode == 0, done.stderr
    return [analyze_text(text) for text in json.loads(done.stdout)]


@pytest.mark.slow
def test_real_readers_of_cut_files_report_a_corrupt_file():
    job = """
import functools, gzip, os, pickle, numpy, safetensors.torch, torch
x = torch.randn(100, 100)
def cut(name, save, load, share):
    save(name)
    os.truncate(name, int(os.path.getsize(name) * share))
    load(name)
def write(data): return lambda name: open(name, "wb").write(data)
formats = [
    ("a.pt", lambda name: torch.save(x, name), torch.load),
    ("b.pt", lambda name: torch.save(x, name, _use_new_zipfile_serialization=False),
     lambda name: torch.load(name, weights_only=False)),
    ("a.st", lambda name: safetensors.torch.save_file({"x": x}, name), safetensors.torch.load_file),
    ("a.npy", lambda name: numpy.save(name, x.numpy()), numpy.load),
    ("a.npz", lambda name: numpy.savez(name, x.numpy()), numpy.load),
    ("a.pkl", write(pickle.dumps(x.numpy())), lambda name: pickle.load(open(name, "rb"))),
    ("a.gz", write(gzip.compress(x.numpy().tobytes())), lambda name: gzip.open(name).read()),
]
attempts = [functools.partial(cut, *each, share) for each in formats for share in (0.001, 0.5)]
"""
    found = [cause_and_retry(report) for report in reports_of_attempts(job)]
    assert found == [("job.corrupt-file", False)] * 14


@pytest.mark.slow
def test_transformers_is_retried_only_when_the_hub_is_down(hub):
    job = """
import functools, time
time.sleep = lambda seconds: None  # between its own retries
from transformers.utils.hub import cached_file
names = ["s503", "s429", "s401GatedRepo", "s404RepoNotFound", "s403"]
attempts = [functools.partial(cached_file, "a/" + name, "config.json") for name in names]
"""
    reports = reports_of_attempts(
        job, HF_ENDPOINT=hub, HF_HOME="hf", HF_HUB_DISABLE_TELEMETRY=1, **LOCAL
    )
    assert [cause_and_retry(report) for report in reports] == [
        ("job.download", retry) for retry in (True, True, False, False, False)
    ]
    assert all("127.0.0.1" in summary(report) for report in reports)


@pytest.mark.slow
def test_triton_and_extensions_without_their_tools_lack_a_toolchain():
    job = """
import os
from torch._inductor import cpp_builder
from torch.utils import cpp_extension
from triton.runtime import build
os.environ["PATH"] = ""
for name in ("CC", "CXX"): os.environ.pop(name, None)
attempts = [lambda: build.compile_module_from_src("int x;", "x"),
            cpp_extension.verify_ninja_availability, cpp_builder.get_cpp_compiler]
"""
    reports = reports_of_attempts(job, TRITON_CACHE_DIR=Path.cwd())
    assert [cause_and_retry(report) for report in reports] == [("setup.toolchain", False)] * 3
    lacking = [summary(report).split("lacks ")[1] for report in reports]
    assert lacking == ["a C compiler with its headers.", "ninja.", "a C++ compiler."]


def raised(function, exception):
    return (
        "Traceback (most recent call last):\n"
        '  File "train.py", line 9, in <module>\n'
        f'  File "data.py", line 4, in {function}\n{exception}\n'
    )


FROM = "\nThe above exception was the direct cause of the following exception:\n\n"
DURING = "\nDuring handling of the above exception, another exception occurred:\n\n"
REFUSED = raised("connect", "ConnectionRefusedError: [Errno 111] Connection refused")
NO_ANSWER = raised("fetch", "urllib.error.URLError: <urlopen error [Errno 111] Connection refused>")
CUT = raised("load", "EOFError: Ran out of input")

# Each was app.error, with this signature, before its cause had an id.
ONCE_APP_ERRORS = [
    (
        "job.limit",
        "v1:e12f2afff982",
        raised("read", "OSError: [Errno 24] Too many open files: 'a'"),
    ),
    ("job.storage", "v1:f24d00afc599", raised("read", "OSError: [Errno 5] Input/output error")),
    ("job.download", "v1:28ecb16fb9c7", REFUSED + DURING + NO_ANSWER),
    (
        "job.download",
        "v1:b11800668dee",
        REFUSED + FROM + NO_ANSWER + FROM + raised("get", "ValueError: no"),
    ),
    ("job.corrupt-file", "v1:755d24e91d85", CUT),
    (
        "job.corrupt-file",
        "v1:755d24e91d85",
        CUT + DURING + raised("resume", "OSError: cannot load it"),
    ),
    (
        "job.corrupt-file",
        "v1:091c3d44fa61",
        raised("main", "OSError: Caught OSError in DataLoader worker process 0.")
        + "Original "
        + raised("decode", "OSError: image file is truncated"),
    ),
    (
        "setup.toolchain",
        "v1:c5cb489db6c3",
        "main.c:5:10: fatal error: Python.h: No such file or directory\n"
        + raised("jit", "subprocess.CalledProcessError: 'gcc' returned non-zero exit status 1."),
    ),
]


@pytest.mark.parametrize(("expected", "signature", "log"), ONCE_APP_ERRORS, ids=range(8))
def test_a_failure_keeps_its_signature_now_that_it_has_a_cause(expected, signature, log):
    report = analyze_text(log)
    assert [each["cause"] for each in report["diagnoses"]] == [expected]
    assert report["signature"] == signature


def test_a_bug_in_the_handler_of_a_failed_download_is_the_programs_own():
    assert cause(analyze_text(NO_ANSWER + DURING + raised("get", "KeyError: 'a'"))) == "app.error"
