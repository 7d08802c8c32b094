"""cutriage triage: its inputs, its file of known failures, its exit status, and its speed."""

import gzip
import json
import os
import re
import resource
import signal
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pexpect
import pytest

from harness.product import CUTRIAGE, SAMPLES, analyze, assert_one_line, cutriage, flat, supervised
from harness.triaging import HEALTHY, PORT_IN_USE, jobs_by_group, traceback, triage, write

NIGHT = {
    "night/a.log": traceback(),
    "night/b.log": traceback(line=44),
    "night/more/c.log": PORT_IN_USE,
    "night/d.log": HEALTHY,
}
KNOWN = Path("known.yaml")
GONE = "v1:0123456789ab"


def test_groups_come_largest_first_with_cause_count_example_and_retry():
    write({**NIGHT, "night/empty.log": "", "night/train.py": traceback("OSError: no")})
    report = triage("night", "night/a.log")
    assert [
        (g["cause"], g["count"], g["retry"], g["known"], g["jobs"]) for g in report["groups"]
    ] == [
        ("app.error", 2, False, False, ["night/a.log", "night/b.log"]),
        ("dist.network", 1, True, False, ["night/more/c.log"]),
    ]
    assert (report["job_count"], report["failed_job_count"], report["notes"]) == (4, 3, [])
    assert report["groups"][0]["signature"] == analyze("night/a.log")["signature"]
    assert triage("--threads", 1, "night") == triage("--threads", 7, "night") == report

    text = cutriage("triage", "night").stdout
    assert text.startswith("cutriage: 3 of 4 jobs failed, with 2 distinct problems\n")
    assert re.search(
        r"2 . app.error.*night/a.log:6.*will not help.*1 . dist.network.*can help", flat(text)
    )
    assert max(map(len, text.splitlines())) <= 100


def test_jobs_that_went_well_give_no_group_and_status_0():
    report = triage("-", input=HEALTHY, status=0)
    assert (report["failed"], report["retry"], report["groups"]) == (False, False, [])


def test_every_job_of_a_run_folder_is_read_also_from_an_archive():
    for command in ([SAMPLES / "inlined_fault"], [SAMPLES / "inlined_fault"], ["true"]):
        supervised(*command)
    write({"out/beside.log": traceback()})
    report = triage("out")
    assert [(g["cause"], g["count"]) for g in report["groups"]] == [
        ("crash.native", 2),
        ("app.error", 1),
    ]
    assert report["job_count"] == 4
    with tarfile.open("runs.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add("out")
    packed = triage("runs.tar.gz")
    assert jobs_by_group(packed) == [
        [f"runs.tar.gz/{job}" for job in jobs] for jobs in jobs_by_group(report)
    ]
    assert packed["groups"][0]["example"]["evidence"][0]["source"].startswith("runs.tar.gz/out/")
    assert not list(Path(os.environ["TMPDIR"]).iterdir())


def test_each_member_of_an_archive_is_a_job():
    with zipfile.ZipFile("inner.zip", "w") as archive:
        archive.writestr("a/output.log", traceback())
        archive.writestr("b/output.log", PORT_IN_USE)
        archive.writestr("long.log", ("." * 999 + "\n") * 2200 + PORT_IN_USE)
        archive.writestr("c.log.gz", gzip.compress(traceback().encode()))
        archive.writestr("model.bin", bytes(range(256)))
    with tarfile.open("ci.tar", "w") as archive:
        archive.add("inner.zip")
    report = triage("ci.tar")
    assert jobs_by_group(report) == [
        ["ci.tar/inner.zip/a/output.log", "ci.tar/inner.zip/c.log.gz"],
        ["ci.tar/inner.zip/b/output.log", "ci.tar/inner.zip/long.log"],
    ]
    assert "model.bin is binary" in report["notes"][0]
    limited = cutriage("triage", "--max-unpacked", "1MiB", "inner.zip")
    assert "--max-unpacked raises the limit" in limited.stderr


def test_the_streams_and_ranks_of_one_job_are_read_together():
    peer = "RuntimeError: Connection closed by peer [10.0.0.1]:4711\n"
    write(
        {
            "logs/slurm-7.out": HEALTHY,
            "logs/slurm-7.err": traceback(),
            "logs/mpi/rank0.log": peer,
            "logs/mpi/rank1.log": traceback(),
            "logs/torchrun/attempt_0/0/stderr.log": peer,
            "logs/torchrun/attempt_0/1/stderr.log": traceback(),
        }
    )
    report = triage("logs")
    assert jobs_by_group(report) == [["logs/mpi", "logs/slurm-7.err", "logs/torchrun"]]
    assert report["job_count"] == 3


def test_a_job_with_no_recorded_end_is_not_passed_over_in_silence():
    report = json.loads(supervised(CUTRIAGE, "triage", "--format", "json", "out").stdout)
    assert "no recorded end" in report["notes"][0]
    assert "no recorded end" in report["errors"][0]


def test_a_job_that_github_stores_whole_and_by_steps_counts_once():
    ending = "##[error]Process completed with exit code 1.\n"
    with zipfile.ZipFile("logs.zip", "w") as archive:
        archive.writestr("gpu tests/1_Set up job.txt", "Runner version 2\n")
        archive.writestr("gpu tests/2_Run.txt", traceback() + ending)
        archive.writestr("0_gpu tests.txt", "Runner version 2\n" + traceback() + ending)
        archive.writestr("1_lint.txt", HEALTHY)
    report = triage("logs.zip")
    assert (report["job_count"], jobs_by_group(report)) == (2, [["logs.zip/0_gpu tests.txt"]])


def test_a_failure_is_kept_where_names_only_look_like_githubs():
    write({"logs/1_train.txt": HEALTHY, "logs/train/2_epoch.txt": traceback()})
    assert jobs_by_group(triage("logs")) == [["logs/train/2_epoch.txt"]]


def test_a_file_that_is_cut_after_a_known_failure_is_an_error():
    write({"cut.xml": '<testsuite><testcase name="b"><failure message="no"/></testcase><testc'})
    assert "damaged" in triage("--known", KNOWN, "--update-known", "cut.xml", status=2)["errors"][0]


def test_input_that_cannot_be_read_is_never_a_success():
    write(
        {**NIGHT, "empty.log": "", "cut.gz": gzip.compress(os.urandom(9000).hex().encode())[:5000]}
    )
    Path("nothing").mkdir()
    assert_one_line(cutriage("triage", "night", "missing.log"), 2, "missing.log")
    assert_one_line(cutriage("triage", "nothing"), 2, "nothing holds no log")
    assert_one_line(cutriage("triage", "empty.log"), 2, "empty.log is empty")
    assert triage("night/d.log", "empty.log", status=2)["errors"] == ["empty.log is empty"]
    assert "cut.gz is damaged" in triage("night/d.log", "cut.gz", status=2)["errors"][0]
    assert len(triage("night", "empty.log", status=1)["groups"]) == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--update-known"], "--known"),
        (["--known", "missing.yaml"], "missing.yaml"),
        (["--also", "pdf=a.pdf"], "FORM=FILE"),
        (["--threads", "0"], "--threads"),
        (["-o", "night/a.log"], "overwrite"),
        (["--also", "json=night/a.log"], "overwrite"),
        (["--known", "k.yaml", "--update-known", "-o", "./k.yaml"], "overwrite"),
    ],
)
def test_bad_usage_is_one_line(arguments, words):
    write(NIGHT)
    assert_one_line(cutriage("triage", *arguments, "night/a.log"), 2, words)
    assert Path("night/a.log").read_text() == traceback()


def test_its_own_reports_are_not_read_as_jobs():
    write(NIGHT)
    arguments = ("--also", "junit=night/report.xml", "--also", "text=night/report.txt", "night")
    assert triage(*arguments) == triage(*arguments)


def test_the_report_splits_new_known_and_no_longer_seen():
    write(NIGHT)
    key, port = (group["signature"] for group in triage("night")["groups"])
    KNOWN.write_text(
        f"- {{signature: '{key}', note: Ada is on it, link: 'https://example.org/7'}}\n"
        f"- signature: {GONE}\n  note: the old driver\n"
    )
    report = triage("--known", KNOWN, "night", status=1)
    assert [(g["known"], g["note"], g["link"]) for g in report["groups"]] == [
        (True, "Ada is on it", "https://example.org/7"),
        (False, None, None),
    ]
    assert [each["signature"] for each in report["no_longer_seen"]] == [GONE]
    text = flat(cutriage("triage", "--known", KNOWN, "night").stdout)
    assert re.search(f"1 new, 1 known New .*{port} Known .*Ada.* No longer seen .*old driver", text)
    triage("--known", KNOWN, "night/a.log", status=0)


@pytest.mark.parametrize(
    "before",
    [
        f'# Weekly.\n\n- signature: {GONE}  # flaky\n  owner: ada\n  note: "a: b"\n# The end.',
        f"---\n  - signature: {GONE}\n    note: |\n      two\n      lines\n...\n",
        f"- {GONE}\r\n",
        f"[{{signature: '{GONE}', note: kept}}] # in one line\n",
        "# None yet.\n[]\n",
        "",
    ],
)
def test_an_update_only_adds_to_the_file(before):
    write({**NIGHT, KNOWN: before, "night/odd.log": traceback('ValueError: "a": [#b] \\ \x07 é')})
    gone = triage("--known", KNOWN, "night")["no_longer_seen"]
    triage("--known", KNOWN, "--update-known", "night", status=0)
    after = KNOWN.read_bytes()
    rest = iter(after)
    assert all(byte in rest for byte in before.replace("[]", "").encode())
    report = triage("--known", KNOWN, "--update-known", "night", status=0)
    assert [group["known"] for group in report["groups"]] == [True] * 3
    assert report["no_longer_seen"] == gone
    assert KNOWN.read_bytes() == after


def test_an_update_makes_the_file_and_keeps_its_link_and_mode():
    write(NIGHT)
    triage("--known", "real.yaml", "--update-known", "night/d.log", status=0)
    Path("real.yaml").chmod(0o664)
    KNOWN.symlink_to("real.yaml")
    with ThreadPoolExecutor() as pool:
        logs = ["night/a.log", "night/more/c.log"] * 2
        list(pool.map(lambda log: triage("--known", KNOWN, "--update-known", log, status=0), logs))
    assert KNOWN.is_symlink()
    assert KNOWN.stat().st_mode & 0o777 == 0o664
    assert KNOWN.read_text().count("signature:") == 2
    assert "KeyError in collate" in KNOWN.read_text()


def test_an_update_that_cannot_be_written_leaves_the_file():
    write({**NIGHT, KNOWN: f"- {GONE}\n"})

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))

    done = cutriage("triage", "--known", KNOWN, "--update-known", "night", preexec_fn=limit_files)
    assert_one_line(done, 2, "known.yaml")
    assert KNOWN.read_text() == f"- {GONE}\n"
    assert not list(Path().glob("*.part"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"- {GONE}\n- note: no signature\n", "known.yaml:2: an entry needs a signature"),
        (f"{GONE}: a map\n", "known.yaml:1: known failures are a list"),
        (f"- {GONE}\n- {{signature: [\n", "known.yaml:"),
        (",\n", "known.yaml:1: this character belongs to no list"),
        (f"[{GONE}]\n, [{GONE}]\n", "known.yaml:2: this character belongs to no list"),
        (f"- signature: {GONE}\n  note: [a]\n", "known.yaml:2: 'note' must be text"),
    ],
)
def test_a_mistake_in_the_file_is_named_and_the_file_is_left(text, words):
    write({**NIGHT, KNOWN: text})
    assert_one_line(cutriage("triage", "--known", KNOWN, "--update-known", "night"), 2, words)
    assert KNOWN.read_text() == text


def test_should_retry_says_yes_only_when_that_can_help():
    write(NIGHT)
    answers = [cutriage("should-retry", log) for log in (*NIGHT, "missing")]
    assert [done.returncode for done in answers] == [1, 1, 0, 1, 2]
    assert answers[2].stdout == "cutriage: a retry can help: dist.network\n"
    assert (triage("night")["retry"], triage("night/more")["retry"]) == (False, True)


def many_logs(count):
    write({f"{count}/{n}.log": traceback(function=f"step_{n % 10}", line=n) for n in range(count)})
    return str(count)


def test_many_logs_take_linear_time_and_show_progress():
    def seconds(count):
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        done = cutriage("triage", many_logs(count), timeout=600)
        assert done.stdout.count(f" {count // 10} \N{MULTIPLICATION SIGN} app.error") == 10
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before, done.stderr

    few, _ = seconds(250)
    many, progress = seconds(1000)
    assert many < 8 * few
    assert progress.endswith("cutriage: read 1000 of 1000 inputs\n")


def test_all_cores_work_and_a_terminal_shows_progress():
    cores = len(os.sched_getaffinity(0))
    os.mkfifo("slow.log")
    write(NIGHT)
    with pexpect.spawn(str(CUTRIAGE), ["triage", "slow.log", "night"], timeout=60) as child:
        child.expect(r"\x1b\[Kcutriage: read \d of 5 inputs")
        assert len(list(Path(f"/proc/{child.pid}/task").iterdir())) == 1 + cores
        Path("slow.log").write_text(traceback())
        child.expect("4 of 5 jobs failed")
