"""The variables of run's options, the one that turns all off, and folders that a group can read."""

import grp
import json
import os
import re
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from harness.launchers import finish, namespaces, srun, start
from harness.processes import GROUP, wait_until
from harness.product import (
    CRASHER,
    CUTRIAGE,
    ROOT,
    analyze,
    assert_one_line,
    cause,
    cutriage,
    execute,
    preloaded,
)

# These mean something else, so no option may ever have their names.
TAKEN = {"DEBUG_DIRS", "DISABLE", "JOB", "JOB_FOLDER", "OFF", "SOCKET", "TERMINALS", "TRACER"}


def variable_of(option):
    return "CUTRIAGE_" + option.upper().replace("-", "_")


def options_of_run():
    listing = cutriage("run", "--help").stdout.partition("Examples:")[0]
    return set(re.findall(r"^  (?:-\w,)?--([\w-]+)", listing, re.M)) - {"help"}


def test_each_option_has_a_variable_that_is_read_and_is_in_the_manual():
    options = options_of_run()
    assert {"out", "hang-timeout", "output", "anonymize"} < options
    manual = (ROOT / "docs/reference/commands.md").read_text()
    # Nothing can use this value, so each must complain of it. Two apply only to a failure.
    wrong = "/dev/null/wrong"
    for option in options:
        variable = variable_of(option)
        assert variable.removeprefix("CUTRIAGE_") not in TAKEN
        assert f"`{variable}`" in manual
        command = "false" if option in ("output", "on-failure") else "true"
        done = cutriage("run", "--", command, env={variable: wrong})
        assert wrong in done.stderr, option
        assert done.returncode != 125 or variable in done.stderr or option == "rules"


def test_a_flag_beats_its_variable_and_an_empty_variable_is_none():
    env = {"CUTRIAGE_OUT": "lost", "CUTRIAGE_TRACE": "", "CUTRIAGE_FORMAT": "json"}
    done = cutriage("run", "--out", "out", "--", "false", env=env)
    assert json.loads(done.stderr)["failed"] is True
    assert [path.name for path in Path().iterdir()] == ["out"]
    assert cutriage("analyze", "out", env=env).stdout.startswith("cutriage: ")


@pytest.mark.parametrize(("value", "seen"), [("1", "1\n"), ("true", "1\n"), ("0", "\n")])
def test_the_injector_gets_a_flags_variable_in_the_form_that_it_reads(value, seen):
    done = cutriage("run", "--", "sh", "-c", "echo $CUTRIAGE_CUPTI", env={"CUTRIAGE_CUPTI": value})
    assert (done.stdout, done.stderr) == (seen, "")


def test_a_sites_default_action_needs_no_timeout_and_a_flag_can_take_it_from_a_variable():
    assert cutriage("run", "true", env={"CUTRIAGE_HANG_ACTION": "report"}).returncode == 0
    done = cutriage("run", "--hang-action", "end", "true", env={"CUTRIAGE_HANG_TIMEOUT": "1h"})
    assert done.returncode == 0


def test_an_inner_wrapper_shares_the_run_folder_and_leaves_the_ending_to_the_outer():
    Path("elsewhere").mkdir()
    inner = f"cd elsewhere; {CUTRIAGE} run -- sh -c 'kill $$'; echo $?"
    env = {"CUTRIAGE_OUT": "out", "CUTRIAGE_SUMMARY_FILE": "end", "CUTRIAGE_RETRY_EXIT_CODE": 75}
    done = cutriage("run", "--", "sh", "-c", inner, env=env)
    assert (done.returncode, done.stdout) == (0, "143\n")
    assert (len(list(Path("out").iterdir())), list(Path("elsewhere").iterdir())) == (2, [])
    assert json.loads(Path("end").read_text())["failed"] is False


def test_turned_off_the_command_takes_cutriages_place():
    env = {"CUTRIAGE_OFF": 1, "CUTRIAGE_TRACE": "wrong", "CUTRIAGE_SUMMARY_FILE": "end"}
    script = 'echo $PPID "$LD_PRELOAD$CUTRIAGE_JOB_FOLDER"; exit 3'
    done = cutriage("run", "--out", "out", "--rules", "none", "sh", "-c", script, env=env)
    assert (done.returncode, done.stdout, done.stderr) == (3, f"{os.getpid()} \n", "")
    done = preloaded(CRASHER, "null_write", env=env)
    assert (done.returncode, done.stderr, list(Path().iterdir())) == (-11, "", [])
    for no in ("0", "False", "NO"):
        assert "cutriage: " in cutriage("run", "false", env={"CUTRIAGE_OFF": no}).stderr


def closed_to_the_group(folder):
    def is_open(path):
        status = path.stat()
        wanted = 0o050 if path.is_dir() else 0o040
        return (status.st_gid, status.st_mode & 0o077) == (GROUP, wanted)

    paths = [Path(folder), *Path(folder).rglob("*")]
    return [path for path in paths if not path.name.startswith(".") and not is_open(path)]


@pytest.fixture(params=[0o077, 0o007])
def _umask(request):
    before = os.umask(request.param)
    yield
    os.umask(before)


@pytest.mark.usefixtures("_umask")
@pytest.mark.parametrize(
    ("options", "env", "folder"),
    [
        ([], {}, "cutriage-runs"),
        (["--out", "new/out"], {}, "new"),
        (["--out", "out", "--spool", "local"], srun(0, 2), "out"),
    ],
)
def test_a_group_can_read_all_of_a_recording_and_write_none(options, env, folder):
    done = cutriage("run", "--group", GROUP, *options, CRASHER, "null_write", env=env)
    assert done.returncode == -11
    assert list(Path(folder).rglob("report.html"))
    assert closed_to_the_group(folder) == []


@pytest.mark.usefixtures("_umask")
def test_so_it_can_while_the_job_runs_but_no_file_that_the_job_links_to():
    Path("secret").touch(0o600)
    grow = f"{sys.executable} -c 'bytearray(64 << 20)'"
    links = (
        'ln secret "$CUTRIAGE_JOB_FOLDER/.hard"; ln -s "$PWD/secret" "$CUTRIAGE_JOB_FOLDER/.soft"'
    )
    job = start(f"{links}; {grow}; echo; read go", {"CUTRIAGE_GROUP": GROUP})
    job.stdout.readline()
    wait_until(lambda: list(Path("out").glob("*/*.rec")) and not closed_to_the_group("out"))
    finish([job])
    assert stat.S_IMODE(Path("secret").stat().st_mode) == 0o600


def test_a_member_of_the_group_can_analyze_it_and_nobody_else():
    if os.geteuid() != 0 or not shutil.which("setpriv"):
        pytest.skip("only root can be another user")
    Path().chmod(0o755)
    shutil.copy(CUTRIAGE, "cutriage")
    group = grp.getgrgid(1)
    cutriage("run", "--out", "out", "--group", group.gr_name, CRASHER, "null_write")
    as_other = ["setpriv", "--reuid", 4711, "--regid", 4711]
    done = execute(*as_other, "--groups", group.gr_gid, "./cutriage", "analyze", "out")
    assert done.stdout == cutriage("analyze", "out").stdout
    assert execute(*as_other, "--clear-groups", "./cutriage", "analyze", "out").returncode == 2


def test_a_group_that_cannot_be_served_costs_one_line():
    done = cutriage("run", "--out", "out", "--group", "no-such-group", "true")
    assert_one_line(done, 0, "no group 'no-such-group'", "private")
    assert stat.S_IMODE(next(Path("out").iterdir()).stat().st_mode) == 0o700
    Path("out").chmod(0o700)
    assert_one_line(cutriage("run", "--out", "out", "--group", GROUP, "true"), 0, "may enter out")
    assert stat.S_IMODE(Path("out").stat().st_mode) == 0o700
    assert cause(analyze()) is None


def with_stalled_groups(*kinds):
    os.mkfifo("groups")
    script = 'mount --bind groups /etc/group && exec "$@"'
    return [*namespaces("--mount", *kinds), "sh", "-c", script, "-", CUTRIAGE, "run", "--group"]


@pytest.mark.slow
def test_a_directory_that_never_answers_costs_a_name_one_line_and_a_number_nothing():
    run = with_stalled_groups()
    assert_one_line(execute(*run, "staff", "true"), 0, "'staff' got no answer", "private")
    done = execute(*run, 0, "true")
    assert (done.returncode, done.stderr) == (0, "")


def test_pid_1_can_be_ended_before_its_job_starts():
    run = with_stalled_groups("--pid", "--fork", "--mount-proc")
    command = [*run, "staff", "--summary-file", "end", "sleep", "30"]
    with subprocess.Popen(command) as outer:
        wait_until(Path("end").exists)
        first = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text()
        os.kill(int(first), signal.SIGTERM)
    assert outer.returncode == 128 + signal.SIGTERM
