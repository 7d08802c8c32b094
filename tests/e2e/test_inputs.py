"""Folders, archives and large logs, and the limits on them."""

import gzip
import os
import subprocess
from pathlib import Path

import pexpect

from harness.dressings import tar, zipped
from harness.product import (
    CRASHER,
    CUTRIAGE,
    analyze,
    analyze_text,
    assert_one_line,
    cause,
    crashed_frames,
    cutriage,
    functions,
    supervised,
)

ASSERT = b"RuntimeError: CUDA error: device-side assert triggered\n"
STEPS = b"".join(b"[rank0]: step %d | loss 0.%d | mem 11.2GB\n" % (n, n) for n in range(20000))


def test_a_folder_of_logs_is_one_job_and_its_code_is_no_evidence():
    Path("logs/1").mkdir(parents=True)
    Path("logs/0.log").write_text("RuntimeError: Connection closed by peer [10.0.0.1]:9\n")
    Path("logs/1/stderr.log.gz").write_bytes(gzip.compress(b"KeyError: 'label'\n"))
    Path("logs/1/stdout.log").touch()
    Path("logs/fit.py").write_bytes(ASSERT)
    Path("logs/model.pt").write_bytes(bytes(range(256)))
    report = analyze("logs")
    assert cause(report) == "app.error"
    assert report["diagnoses"][0]["evidence"][0]["source"] == "logs/1/stderr.log.gz"
    assert report["notes"] == [
        "One file was not read: logs/model.pt is binary, not a log or a recording."
    ]


def test_a_packed_run_folder_is_read_as_one():
    supervised(CRASHER, "null_write")
    files = {f"../{path}": path.read_bytes() for path in Path("out").glob("*/*")}
    Path("out.tgz").write_bytes(tar(files))
    report = analyze("out.tgz")
    assert functions(crashed_frames(report))[0] == "crash_null_write"
    assert report["folder"].startswith("out.tgz/../out/")
    assert list(Path(os.environ["TMPDIR"]).iterdir()) == []


def test_a_cut_archive_is_read_as_far_as_it_goes():
    packed = gzip.compress(ASSERT + STEPS)
    report = analyze_text(packed[: len(packed) // 2])
    assert [each["cause"] for each in report["survived"]] == ["kernel.assert"]
    assert "job.log is damaged" in report["notes"][0]


def test_an_archive_with_nothing_to_read_gets_one_line():
    for content, words in (
        (b"\x1f\x8b\x08\0junk", "cannot unpack"),
        (zipped({"a.bin": bytes(range(256))}), "a.bin is binary"),
    ):
        Path("packed").write_bytes(content)
        assert_one_line(cutriage("analyze", "packed"), 2, words)


def test_the_limit_on_nesting_is_stated_when_it_is_hit():
    packed = ASSERT
    for _ in range(4):
        packed = zipped({"inner": packed})
    assert cause(analyze_text(packed)) == "kernel.assert"
    Path("deep.zip").write_bytes(zipped({"inner": packed}))
    assert_one_line(cutriage("analyze", "deep.zip"), 2, "nested more than 4 levels deep")


def test_the_limit_on_unpacked_size_is_stated_when_it_is_hit():
    report = analyze_text(
        gzip.compress(b"Killed\n" + b"reading\n" * 500_000 + ASSERT), "--max-unpacked", "1MiB"
    )
    assert cause(report) == "host-oom.killed"
    assert "unpacks to more than 1 MiB" in report["notes"][0]


def test_the_limit_on_line_length_is_stated_when_it_is_hit():
    report = analyze_text(b"start\n" + b"." * 3_000_000 + ASSERT)
    assert cause(report) == "kernel.assert"
    assert "lines of over 64 KiB, first at line 2" in report["notes"][0]
    assert "device-side assert" in report["diagnoses"][0]["evidence"][0]["text"]


def test_an_error_in_the_middle_of_a_stream_is_found_in_bounded_memory():
    repeated = b"".join(
        b'[rank%d]:   File "a.py", line 1, in f\n[rank%d]: OSError: retry %d\n' % (n, n, n)
        for n in range(3000)
    )
    with subprocess.Popen(
        [CUTRIAGE, "analyze", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as reader:
        for block in [STEPS] * 100 + [repeated, ASSERT] + [STEPS] * 100:
            reader.stdin.write(block)
        reader.stdin.flush()
        peak = Path(f"/proc/{reader.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        report = reader.communicate()[0]
    assert b"kernel.assert (standard input:2006001)" in report
    assert int(peak) < 100 * 1024


def test_a_long_read_shows_its_progress_on_a_terminal_and_then_wipes_it():
    script = f"(seq 100000; sleep 1; seq 100000; echo Killed) | {CUTRIAGE} analyze -"
    screen = pexpect.spawn("env", ["NO_COLOR=1", "sh", "-c", script]).read()
    progress, _, report = screen.rpartition(b"\r\x1b[K")
    assert b"cutriage: reading standard input: " in progress
    assert report.startswith(b"cutriage: The job was killed")
