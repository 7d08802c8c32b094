"""Tab, typed into real shells on a terminal."""

import os
import re
import shutil
from pathlib import Path

import pexpect
import pytest

from harness.installs import succeed
from harness.product import BUILD, CUTRIAGE, assert_one_line, cutriage

# What is typed before Tab, and what the line is then.
LINES = {
    "an": "analyze",
    "kernel-": "kernel-",  # hidden commands are not offered
    "rules ch": "rules check",
    "completion z": "completion zsh",
    "--vers": "--version",
    "run --hang-t": "run --hang-timeout",
    "run --cupti --trace al": "run --cupti --trace always",
    "analyze --format=sa": "analyze --format=sarif",
    "analyze --fact a=b:c --format ht": "analyze --fact a=b:c --format html",
    "analyze a.log nig": "analyze a.log nightly.log",
    "analyze my": "analyze my run.log",
    "analyze --output=nig": "analyze --output=nightly.log",
    "analyze --rules site": "analyze --rules site-rules",
    "analyze --slurm nig": "analyze --slurm nig",
    "doctor --python odd-tr": "doctor --python odd-trainer",
    "run odd-tr": "run odd-trainer",
    "run --on-failure 'a=b c' -- odd-tr": "run --on-failure a=b c -- odd-trainer",
    "confirm -- odd-trainer nig": "confirm -- odd-trainer nightly.log",
    "run -- odd-trainer --hang-t": "run -- odd-trainer --hang-t",
}
NESTED = {"run -- cutriage rules li": "run -- cutriage rules list"}
# The shell, and how it loads the installed script or the printed one.
SHELLS = {
    "bash, installed": ("bash --norc", ". /usr/share/bash-completion/bash_completion"),
    "bash, printed": ("bash --norc", "source <(cutriage completion bash)"),
    "zsh, installed": (
        "zsh -f",
        "fpath=($XDG_DATA_DIRS/zsh/site-functions $fpath); autoload compinit; compinit -u -D",
    ),
    "zsh, printed": (
        "zsh -f",
        "autoload compinit; compinit -u -D; source <(cutriage completion zsh)",
    ),
    "fish, installed": ("fish", "true"),
    "fish, printed": ("fish", "cutriage completion fish | source"),
}


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes_commands_options_values_and_the_job(name):
    command, load = SHELLS[name]
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{name} is missing")
    home = Path.cwd()
    if name.endswith("installed"):
        succeed("cmake", "--install", BUILD, "--prefix", home, "--component", "completion")
    for folder in ("bin", "site-rules", ".local/share/fish/generated_completions"):
        Path(folder).mkdir(parents=True)  # fish would fill the last from all the man pages
    for file in ("nightly.log", "my run.log", "site-notes.txt"):
        Path(file).touch()
    Path("bin/odd-trainer").write_text('#!/bin/sh\necho "$*" >>typed\n')
    Path("bin/odd-trainer").chmod(0o755)
    lines = LINES if name == "bash, printed" else LINES | NESTED
    env = {
        "PATH": f"{home}/bin:{CUTRIAGE.parent}:{os.defpath}",
        "HOME": str(home),
        "TERM": "xterm",
        "XDG_DATA_DIRS": f"{home}/share",
    }
    with pexpect.spawn(command, env=env, timeout=120, dimensions=(24, 200)) as shell:
        shell.delaybeforesend = None
        # Each line waits for the one before, or the terminal would take its keys for itself.
        prompt = "\x1b[?2004h"  # a shell asks for bracketed paste once its line editor reads
        for number, keys in enumerate(
            [load, *(f"cutriage {line}\t\x01odd-trainer " for line in lines)]
        ):
            shell.expect_exact(prompt)
            shell.send(f"{keys}\x05; echo done-''{number}\r")
            shell.expect_exact(f"done-{number}")
    typed = [line.rstrip("/ ") for line in Path("typed").read_text().splitlines()]
    assert typed == [f"cutriage {line}" for line in lines.values()]


def offered(*words):
    return [line.split("\t")[0] for line in cutriage("complete-words", *words).stdout.splitlines()]


def test_all_that_the_help_lists_is_offered():
    commands = [()]
    for command in commands:
        text = cutriage(*command, "--help").stdout
        options = re.findall(r"^ {2,10}(?:(-\w), ?)? *(--[\w-]+)", text, re.M)
        assert set(offered(*command, "-")[1:]) == {*sum(options, ())} - {"", "-h"}, command
        if listed := re.search(r"^Subcommands:\n(.*?)\n\n", text, re.M | re.S | re.I):
            names = re.findall(r"^  (\S+)", listed[1], re.M)
            assert offered(*command, "") == ["words", *names]
            commands += [(*command, name) for name in names]
    assert ("kernel", "install") in commands


def test_a_line_that_makes_no_sense_gets_nothing():
    for words in ([], ["nonsense", ""], ["analyze", "--nonsense=x"], ["analyze", "--explain="]):
        assert offered(*words) == ["words"]
    assert_one_line(cutriage("completion", "tcsh"), 2, "bash,zsh,fish")
