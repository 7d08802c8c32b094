"""Bad usage and bad input each get one clear line."""

import os
import re
import shlex
from pathlib import Path

import pytest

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

TRACEBACK = 'Traceback (most recent call last):\n  File "train.py", line 7, in main\n'


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "no command given"),
        (["analyse", "x"], 2, "unknown command 'analyse'"),
        (["--frob"], 2, "unknown option '--frob'"),
        (["run"], 125, "needs a command"),
        (["run", "--"], 125, "needs a command"),
        (["run", "--out", "--", "true"], 125, "--out"),
        (["run", "--frob", "--", "true"], 125, "unknown option '--frob'"),
        (["run", "--rules", "none", "--", "true"], 125, "none is not a folder"),
        (["run", "--", "no-such-command"], 127, "'no-such-command': command not found"),
        (["run", "--", "./empty.log"], 126, "Permission denied"),
        (["analyze"], 2, "no failure is recorded in cutriage-runs or "),
        (["analyze", "--frob", "good.log"], 2, "unknown option '--frob'"),
        (["analyze", "--format", "pdf", "good.log"], 2, "pdf"),
        (["analyze", "missing.log"], 2, "missing.log: No such file"),
        (["analyze", "empty.log"], 2, "empty.log is empty"),
        (["analyze", "-"], 2, "standard input is empty"),
        (["analyze", "noise.bin"], 2, "noise.bin is binary"),
        (["analyze", "zeros.bin"], 2, "zeros.bin is binary"),
        (["analyze", CUTRIAGE], 2, "is binary"),
        (["analyze", "folder"], 2, "folder holds no"),
        (["analyze", "--fact", "colour=red", "good.log"], 2, "unknown fact 'colour'"),
        (["analyze", "--fact", "device.memory=32", "good.log"], 2, "such as 32GiB"),
        (["analyze", "--fact", "command", "good.log"], 2, "KEY=VALUE"),
        (["analyze", "-o", "folder/no/report", "good.log"], 2, "cannot write folder/no/report"),
        (["analyze", "-o", "./good.log", "good.log"], 2, "would overwrite its input"),
        (["rules"], 2, "subcommand"),
        (["rules", "show", "nothing"], 2, "'nothing'"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(arguments, status, words):
    Path("empty.log").touch()
    Path("good.log").write_text("step 1\n")
    Path("noise.bin").write_bytes(os.urandom(5000))
    Path("zeros.bin").write_bytes(bytes(5000))
    Path("folder").mkdir()
    done = cutriage(*arguments)
    assert_one_line(done, status, words)
    assert done.stdout == ""
    assert not Path("cutriage-runs").exists()
    assert Path("good.log").read_text() == "step 1\n"


def help_texts(*command):
    done = cutriage(*command, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    yield " ".join(["cutriage", *command]), done.stdout
    listed = re.search(r"^Subcommands:\n(.*?)\n\n", done.stdout, re.M | re.S | re.I)
    for name in re.findall(r"^  (\S+)", listed[1], re.M) if listed else []:
        yield from help_texts(*command, name)


def test_every_command_has_help_with_examples_that_use_its_own_options():
    texts = dict(help_texts())
    assert {"cutriage run", "cutriage rules show", "cutriage preload-path"} < set(texts)
    for command, text in texts.items():
        examples = text.partition("Examples:\n")[2].strip().splitlines()
        assert examples, command
        for example in examples:
            assert command in example
            used = max((name for name in texts if name in example), key=len)
            words = shlex.split(example.partition(used)[2].partition(" -- ")[0])
            for option in filter(re.compile(r"--?[\w-]+").fullmatch, words):
                assert re.search(rf"[ ,]{option}\b", texts[used].partition("Examples:")[0]), example


def test_the_report_can_go_to_a_file_and_the_log_can_come_from_stdin():
    done = cutriage("analyze", "-o", "report.txt", "-", input="Killed\n")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert "host-oom.killed" in Path("report.txt").read_text()


def test_a_healthy_log_gives_no_diagnosis():
    report = analyze_text("epoch 1 loss 0.5\ndone\n")
    assert (report["failed"], report["diagnoses"], report["signature"]) == (False, [], None)
    assert cutriage("analyze", "job.log").stdout == (
        "cutriage: no failure found\n  reached    epoch 1, last finite loss 0.5, finished\n"
    )


def test_a_jobs_text_stays_text():
    report = analyze_text(TRACEBACK.encode() + b"ValueError: {1+1} %s \x07 \xff\xc2\x9b2J\n")
    assert "{1+1} %s" in report["diagnoses"][0]["summary"]
    for form in ("text", "json"):
        output = cutriage("analyze", "--format", form, "job.log").stdout
        assert output.replace("\n", "").isprintable()


def test_a_damaged_run_folder_gives_what_is_left_and_says_what_is_lost():
    supervised(CRASHER, "null_write")
    for name in ("run.json", "*.stacks.json"):
        next(Path("out").glob(f"*/{name}")).write_text('{"format": 1, "thr')
    report = analyze()
    assert cause(report) == "crash.native"
    assert functions(crashed_frames(report))[0] == "crash_null_write"
    assert sum("is damaged" in note for note in report["notes"]) == 2


def test_a_run_folder_of_a_newer_format_is_refused_by_name():
    supervised("false")
    next(Path("out").glob("*/run.json")).write_text('{"format": 7}')
    assert_one_line(cutriage("analyze", "out"), 2, "run.json has format 7")
