"""Whatever would start without cutriage starts with it, and finds its surroundings as they were."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from harness import installs
from harness.product import (
    CRASHER,
    CUTRIAGE,
    INJECTOR,
    PROGRAMS,
    assert_one_line,
    execute,
    supervised,
)

RUN = [CUTRIAGE, "run", "--"]
THREADS = """
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
void* idle(void* unused) { free(malloc(100)); pause(); return unused; }
int main() {
  pthread_attr_t small; pthread_t thread; int count = 0;
  pthread_attr_init(&small); pthread_attr_setstacksize(&small, 256 << 10);
  while (count < 2000 && pthread_create(&thread, &small, idle, 0) == 0) ++count;
  printf("%d", count);
}
"""


@pytest.mark.parametrize("folder", [None, "my tools"])
@pytest.mark.parametrize("wrapper", ["run", "preload"])
def test_a_musl_program_starts_and_its_glibc_children_are_still_watched(folder, wrapper):
    if not shutil.which("musl-gcc"):
        pytest.skip("needs musl-gcc")
    Path("start.c").write_text(
        "#include <unistd.h>\nint main(int n, char** w) { execv(w[1], w + 1); }"
    )
    assert execute("musl-gcc", "start.c", "-o", "start").returncode == 0
    program = CUTRIAGE
    if folder:
        shutil.copytree(INJECTOR.parent, f"{folder}/lib")
        Path(folder, "bin").mkdir()
        program = shutil.copy(CUTRIAGE, f"{folder}/bin")
    library = execute(program, "preload-path").stdout.strip()
    by_hand = ["env", f"LD_PRELOAD={library}", "CUTRIAGE_OUT=out"]
    before = [program, "run"] if wrapper == "run" else by_hand
    done = execute(*before, "sh", "-c", f"./start {CRASHER} null_write; exit $?")
    assert done.returncode == 139
    assert "crash_null_write" in done.stderr


def test_the_preload_survives_a_shell_that_expands_it_again():
    done = supervised(
        "sh", "-c", 'eval "LD_PRELOAD=$LD_PRELOAD grep -c libcutriage.so /proc/self/maps"'
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_the_injector_needs_no_symbol_that_is_newer_than_glibc_2_17():
    versions = re.findall(r"Name: (GLIBC_\S+)", execute("readelf", "-V", INJECTOR).stdout)
    assert versions
    assert [v for v in versions if not re.fullmatch(r"GLIBC_2\.(1[0-7]|\d)(\.\d+)?", v)] == []


@pytest.mark.slow
def test_a_child_on_an_older_glibc_starts_and_is_watched(run_folder):
    libraries = installs.glibc("2.17") / "lib64"
    loader = next(libraries.glob("ld-2*.so"))
    crasher = installs.old_programs(run_folder) / "tests/programs/crasher"
    path = f"{libraries}:{installs.toolchain()}/lib"
    done = supervised(loader, "--library-path", path, crasher, "null_write")
    assert "crash.native" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("version", ["2.17", "2.28"])
def test_so_does_one_that_needs_no_library_but_libc(version):
    root = installs.glibc(version)
    loader = next(root.glob("lib64/ld-2*.so"))
    program = (root / "usr/bin/getconf", "GNU_LIBC_VERSION")
    done = supervised(loader, "--library-path", root / "lib64", *program)
    assert (done.returncode, done.stdout, done.stderr) == (0, f"glibc {version}\n", "")


@pytest.mark.parametrize("limit", [1, 2, 3, 5, 40])
def test_a_tight_limit_on_processes_costs_the_recording_and_not_the_job(limit):
    if os.geteuid() != 0:
        pytest.skip("needs root, to become a user who has no other process")
    source = (
        "import os, time\nn = 1\n"
        "try:\n  while os.fork(): n += 1\n  time.sleep(0.5)\nexcept OSError: print(n)"
    )
    program = os.open(CUTRIAGE, os.O_RDONLY)

    def count(user, *wrapper):
        become = ["setpriv", "--reuid", user, "--regid", user, "--clear-groups"]
        command = [*become, "prlimit", f"--nproc={limit}", *wrapper, sys.executable, "-c", source]
        return execute(*command, pass_fds=[program], cwd="/")

    user = 3_000_000 + (os.getpid() % 10_000 * 100) + (2 * limit)
    bare, watched = count(user), count(user + 1, f"/proc/self/fd/{program}", "run", "--")
    os.close(program)
    assert watched.stdout == bare.stdout == f"{limit}\n"
    assert_one_line(watched, 0, f"ulimit -u {limit}", "without recording")


@pytest.mark.parametrize("limit", ["--as=921600000", "--data=700000000"])
def test_as_many_threads_fit_in_a_limit_on_memory(limit):
    Path("threads.c").write_text(THREADS)
    assert execute("cc", "threads.c", "-o", "threads", "-pthread").returncode == 0
    env = {"MALLOC_ARENA_MAX": 1}
    assert execute("prlimit", limit, "./threads", env=env).stdout == "2000"
    assert execute("prlimit", limit, *RUN, "./threads", env=env).stdout == "2000"


def test_under_a_limit_the_smallest_stack_still_has_room_to_record():
    command = ["prlimit", "--as=200000000", PROGRAMS / "habits", "run_on_the_smallest_stack"]
    done = supervised(*command)
    assert (done.returncode, done.stdout) == (0, execute(*command).stdout)


def test_a_tight_limit_on_memory_costs_the_injector_and_not_the_job():
    job = [sys.executable, "-c", "print(len(bytearray(50 << 20)))"]
    done = execute("prlimit", f"--data={60 << 20}", *RUN, *job)
    assert done.stdout == f"{50 << 20}\n"
    assert_one_line(done, 0, "ulimit -d 61440", "without the injector")


@pytest.mark.parametrize(
    ("wrapper", "env"),
    [
        (RUN, {}),
        (RUN, {"SLURM_JOB_ID": 5, "SLURMD_NODENAME": "n1"}),
        (RUN, {"RANK": 0, "WORLD_SIZE": 2, "TORCHELASTIC_RUN_ID": "a", "MASTER_PORT": 1}),
        ([CUTRIAGE, "run", "--out", ".", "--"], {}),
        ([CUTRIAGE, "confirm", "--max-runs", 1, "--"], {}),
        ([], {"LD_PRELOAD": INJECTOR, "CUTRIAGE_OUT": "runs/of/mine"}),
    ],
    ids=["default", "slurm", "rank", "here", "confirm", "preloaded"],
)
def test_the_jobs_git_tree_stays_clean_and_its_own_files_still_show(wrapper, env):
    assert execute("git", "init", "--quiet").returncode == 0
    job = f"git status --porcelain >.git/during; {CRASHER} null_write"
    execute(*wrapper, "sh", "-c", job, env=env)
    assert list(Path().rglob("*.rec"))
    Path("results.csv").touch()
    assert Path(".git/during").read_text() == ""
    assert execute("git", "status", "--porcelain").stdout == "?? results.csv\n"
