"""Programs run bare and watched, and must print the same and end in the same way."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from harness import conda
from harness.gpus import JOB
from harness.host_memory import LIBRARIES, allocator_path, install
from harness.processes import state_of, wait_until
from harness.product import (
    CRASHER,
    CUTRIAGE,
    INJECTOR,
    PROGRAMS,
    ROOT,
    analyze,
    analyze_text,
    cause,
    crashed_frames,
    execute,
    functions,
    summary,
    supervised,
    threads,
)

SOURCES = ROOT / "tests/programs/no_harm"
HABITS = PROGRAMS / "habits"
PLUGINS = [PROGRAMS / f"lib{name}.so" for name in ("plugin_200", "plugin_400", "cuda_plugin_12")]
SCENARIOS = [
    "fork_in_threads",
    "raw_fork_in_threads",
    "vfork_in_threads",
    "spawn_in_threads",
    "exec_from_a_thread",
    "become_a_daemon",
    "close_all_descriptors",
    "write_to_closed_stdout",
    "terminate_a_stopped_child",
    "load_and_unload",
    "keep_dlerror",
    "run_thousands_of_threads",
    "run_on_the_smallest_stack",
    "run_on_a_stack_of_its_own",
    "work_with_a_cancellation_pending",
    "work_in_destructors_of_threads",
    "outlive_the_main_thread",
    "exit_while_threads_work",
]
SANITIZED = r"""
#include <cstdio>
#include <cstdlib>
#include <thread>
char* volatile block;
int main(int, char** words) {
  std::thread([] { block = static_cast<char*>(std::malloc(1 << 20)); }).join();
  std::puts("ran");
  std::fflush(stdout);
#ifdef __SANITIZE_ADDRESS__
  if (*words[1] == 'o') block[1 << 20] = 1;
#endif
  if (*words[1] != 'l') std::free(block);
  block = nullptr;
  if (*words[1] == 'n') *block = 1;
}
"""


def assert_same(watched, *command, **options):
    """A job that fails may have a report after its own words. Returns how it went."""
    bare = execute(*command, **options)
    done = watched(*command, **options)
    assert (done.returncode, done.stdout) == (bare.returncode, bare.stdout), done.stderr
    own_words = done.stderr if bare.returncode == 0 else done.stderr.split("cutriage: ")[0]
    assert own_words.rstrip() == bare.stderr.rstrip()
    return done


def recordings():
    return list(Path("out").glob("**/*.rec"))


def program_from(package, name):
    if not shutil.which(name):
        install(package)
    return shutil.which(name) or pytest.skip(f"needs the package {package}")


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_habit_of_real_jobs_goes_as_it_does_bare(watched, scenario):
    done = assert_same(watched, HABITS, scenario, *(PLUGINS if "load" in scenario else []))
    assert (done.returncode, done.stderr) == (0, "")
    assert recordings()


@pytest.mark.slow
@pytest.mark.parametrize("allocator", LIBRARIES)
@pytest.mark.parametrize("order", ["{ours}:{other}", "{other}:{ours}"])
def test_and_so_it_does_with_another_allocator(allocator, order):
    other = allocator_path(allocator)
    both = {"LD_PRELOAD": order.format(ours=INJECTOR, other=other), "CUTRIAGE_OUT": "out"}
    for scenario in SCENARIOS:
        command = [HABITS, scenario, *(PLUGINS if "load" in scenario else [])]
        bare, done = execute(*command, env={"LD_PRELOAD": other}), execute(*command, env=both)
        assert (done.returncode, done.stdout) == (bare.returncode, bare.stdout), scenario
        shutil.rmtree("out", ignore_errors=True)


def test_a_hook_takes_little_of_the_stack_that_it_is_called_on(watched):
    bare, done = (run(HABITS, "run_on_a_stack_of_its_own", "tell") for run in (execute, watched))
    assert int(done.stderr) - int(bare.stderr) < 1024


def test_with_tracing_off_sigterm_ends_even_a_wait_that_no_handler_can():
    def untraced(*command):
        return execute(CUTRIAGE, "run", "--trace", "never", "--", *command)

    assert assert_same(untraced, HABITS, "terminate_a_child_in_vfork").returncode == 0


def test_a_job_with_no_descriptor_left_goes_on():
    assert assert_same(supervised, HABITS, "run_out_of_descriptors").returncode == 0


def test_a_library_still_finds_its_parts_on_its_own_search_path(watched):
    done = assert_same(watched, PROGRAMS / "plugin_host", PROGRAMS / "libopens_by_name.so")
    assert done.stdout == "found its part\n"


def test_the_process_that_reports_a_crash_is_no_child_that_the_job_could_wait_for(watched):
    done = assert_same(watched, HABITS, "crash_while_waiting_for_children")
    assert done.returncode == -signal.SIGSEGV
    assert "crash_while_waiting_for_children" in done.stderr


def test_the_one_slot_of_cupti_stays_free_for_the_job(watched):
    assert assert_same(watched, JOB, "forward", "try_to_profile").stdout == "subscribing gave 0\n"


def test_a_crash_does_not_wait_for_a_debuginfod_server(watched):
    assert execute("strip", CRASHER, "-o", "stripped").returncode == 0
    with socket.create_server(("127.0.0.1", 0)) as silent:
        server = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        assert_same(watched, "./stripped", "null_write", env=server)
        assert cause(analyze(env=server)) == "crash.native"
        silent.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent.accept()


@pytest.mark.parametrize("redirection", [">&-", "2>&-", "<&- >&- 2>&-", ">/dev/full"])
@pytest.mark.parametrize("ending", ["work", "crash"])
def test_an_output_that_is_closed_or_full_from_the_start_changes_nothing(redirection, ending):
    Path("orders").write_text(f"{ending}\n")
    job = f'"$@" sh -c \'echo first; exec "$0" obey <orders\' {HABITS} {redirection}'
    wrappers = [
        [],
        [CUTRIAGE, "run", "--"],
        ["env", f"LD_PRELOAD={INJECTOR}", "CUTRIAGE_OUT=out"],
    ]
    runs = [execute("bash", "-c", f"exec {job}", "bash", *wrapper) for wrapper in wrappers]
    assert len({(done.returncode, done.stdout) for done in runs}) == 1


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_multiprocessing_goes_as_it_does_bare(watched, method):
    done = assert_same(watched, sys.executable, SOURCES / "workers.py", method)
    assert (done.returncode, done.stdout.split()[-2:]) == (0, ["-15", "-9"])
    assert recordings()


@pytest.mark.parametrize("ending", [[], ["crash"]])
def test_a_static_program_ends_as_it_does_bare(watched, ending):
    done = assert_same(watched, PROGRAMS / "identity_static", *ending)
    assert done.returncode == (-signal.SIGSEGV if ending else 5)


@pytest.mark.parametrize("trace", ["never", "auto", "always"])
def test_a_setuid_program_keeps_its_rights(trace):
    if os.geteuid() != 0:
        pytest.skip("only root can make a program that is another user's")
    # Neither user has an account or any file. pytest's folders, and perhaps the build, are closed
    # to them.
    user, owner = 61001, 61002
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chdir(folder)
        for program in (CUTRIAGE, INJECTOR, PROGRAMS / "identity"):
            shutil.copy(program, ".")
        os.chown(".", user, user)
        os.chown("identity", owner, owner)
        Path("identity").chmod(0o4755)
        as_user = {"user": user, "group": user, "extra_groups": [], "env": {"TMPDIR": folder}}
        job = ["sh", "-c", "sleep 0.3; ./identity; exit 0"]
        bare = execute(*job, **as_user)
        if bare.stdout != f"user {user}, acting as {owner}\n":
            pytest.skip("setuid has no effect here")
        for wrapper in (
            ["./cutriage", "run", "--trace", trace, "--"],
            ["env", f"LD_PRELOAD={folder}/libcutriage.so", "CUTRIAGE_OUT=out"],
        ):
            done = execute(*wrapper, *job, **as_user)
            assert (done.returncode, done.stdout, done.stderr) == (0, bare.stdout, "")


@pytest.fixture(scope="module", params=["address", "leak"])
def sanitized(request, tmp_path_factory):
    program = tmp_path_factory.mktemp("sanitized") / request.param
    options = [f"-fsanitize={request.param}", "-pthread", "-xc++", "-", "-o", program]
    if execute("g++", *options, input=SANITIZED).returncode or execute(program, "sound").returncode:
        pytest.skip(f"-fsanitize={request.param} does not work on this machine")
    return program


@pytest.mark.parametrize("mistake", ["sound", "overflow", "leak", "null"])
def test_a_sanitizer_finds_what_it_finds_bare(watched, sanitized, mistake):
    def outcome(done):
        return done.returncode, done.stdout, re.findall(r"(?m)^SUMMARY: .*", done.stderr)

    bare = execute(sanitized, mistake)
    assert bare.returncode != 0 or mistake in ("sound", "overflow")
    assert outcome(watched(sanitized, mistake)) == outcome(bare)


@pytest.fixture(scope="module")
def java_classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    compiler = program_from("default-jdk-headless", "javac")
    assert execute(compiler, "-d", folder, SOURCES / "Faults.java", timeout=300).returncode == 0
    return folder


@pytest.mark.slow
def test_the_faults_that_a_jvm_recovers_from_are_no_crash(watched, java_classes):
    # -Xcheck:jni makes it complain of any signal handler that is not its own.
    done = assert_same(watched, "java", "-Xcheck:jni", "-cp", java_classes, "Faults")
    assert (done.returncode, done.stdout) == (4, "[100, 20, 1]\n" * 2 + "3\n")
    assert recordings()
    assert not any(thread["crashed"] for thread in threads(analyze()))


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    program = tmp_path_factory.mktemp("go") / "faults"
    cache = {"GOCACHE": conda.CACHE / "go-build", "CGO_ENABLED": 1}
    build = [program_from("golang-go", "go"), "build", "-o", program, SOURCES / "faults.go"]
    assert execute(*build, env=cache, timeout=300).returncode == 0
    return program


@pytest.mark.slow
@pytest.mark.parametrize(("ending", "status"), [("recover", 0), ("panic", 2), ("terminate", -15)])
def test_go_recovers_and_ends_as_it_does_bare(watched, go_program, ending, status):
    done = assert_same(watched, go_program, ending, env={"GOTRACEBACK": "none"})
    assert done.returncode == status
    assert "nil pointer dereference:200" in done.stdout
    assert not any(thread["crashed"] for thread in threads(analyze()))


def attach_with_gdb(pid):
    return execute("gdb", "-nx", "-batch", "-readnever", "-ex", "bt", "-p", pid), "read"


def attach_with_py_spy(pid):
    py_spy = conda.environment("py-spy", "py-spy") / "bin/py-spy"
    dump = execute(py_spy, "dump", "--pid", pid)
    assert "py-spy found a thread in wait_for_input" in summary(analyze_text(dump.stdout))
    return dump, "wait_for_input"


@pytest.mark.parametrize(
    "attach", [attach_with_gdb, pytest.param(attach_with_py_spy, marks=pytest.mark.slow)]
)
def test_a_debugger_can_attach_and_a_later_crash_is_still_captured(attach):
    source = (
        "import ctypes, os\n"
        "def wait_for_input(): print(os.getpid(), flush=True); print(input(), flush=True)\n"
        "kept = bytearray(40 << 20); wait_for_input(); ctypes.string_at(0)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    command = [CUTRIAGE, "run", "--out", "out", "--", sys.executable, "-c", source]
    with subprocess.Popen(command, text=True, **pipes) as job:
        pid = job.stdout.readline().strip()
        wait_until(lambda: state_of(pid) == "S")
        seen, function = attach(pid)
        assert job.communicate("went on\n", timeout=60)[0] == "went on\n"
    yama = Path("/proc/sys/kernel/yama/ptrace_scope")
    if os.geteuid() != 0 and yama.exists() and yama.read_text() != "0\n":
        pytest.skip("Yama lets no debugger attach here")
    assert function in seen.stdout, seen.stderr
    assert job.returncode == -signal.SIGSEGV
    assert "string_at" in functions(crashed_frames(analyze()))


@pytest.mark.parametrize("order", ["{ours}:{strict}", "{strict}:{ours}"])
@pytest.mark.parametrize("crash", ["null_write", "overflow", "abort", "exception", "python"])
def test_the_crash_path_does_not_allocate(crash, order):
    extension = (
        f"import ctypes; ctypes.CDLL('{PROGRAMS}/libthrowing_extension.so').throw_uncaught()"
    )
    job = [sys.executable, "-c", extension] if crash == "python" else [CRASHER, crash]
    preload = order.format(ours=INJECTOR, strict=PROGRAMS / "libstrict_allocator.so")
    for run, settings in ((supervised, []), (execute, ["CUTRIAGE_OUT=out"])):
        done = run("env", f"LD_PRELOAD={preload}", *settings, *job)
        assert (done.returncode, done.stdout) == (
            execute(*job).returncode,
            "the handler has returned\n",
        )
        expected = {"python": "index 12 of 10", "exception": "shard 7"}.get(crash, f"crash_{crash}")
        assert expected in " ".join(done.stderr.split("cutriage: ")[1].split())


def test_and_the_strict_allocator_would_notice():
    job = [sys.executable, "-c", "import ctypes; ctypes.string_at(0)"]
    Path("handler.c").write_text(
        "#include <signal.h>\n#include <stdlib.h>\n"
        "static void allocate(int signal) { void* volatile block = malloc(1); }\n"
        "__attribute__((constructor)) static void start(void) { signal(SIGSEGV, allocate); }"
    )
    assert execute("gcc", "-shared", "-fPIC", "handler.c", "-o", "handler.so").returncode == 0
    done = execute(*job, env={"LD_PRELOAD": f"{PROGRAMS}/libstrict_allocator.so:./handler.so"})
    assert (done.returncode, done.stdout) == (97, "the crash path allocates\n")
