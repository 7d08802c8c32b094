"""Each way to install, tried by a user without root, under a path with a space, on a real crash."""

import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest

from harness import conda, installs
from harness.installs import succeed
from harness.product import (
    BUILD,
    INJECTOR,
    PROGRAMS,
    ROOT,
    SAMPLES,
    cutriage,
    execute,
    flat,
    outcome,
)
from harness.scenarios import SCENARIOS

VERSION = re.search(r"cutriage VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
GLIBC = re.compile(r"ld-linux.*|ld64.*|lib(c|m|dl|rt|pthread)\.so\.\d")
NOTEBOOK = """
import os, sys
from jupyter_client.manager import KernelManager
manager = KernelManager(kernel_name=sys.argv[1], transport="ipc", ip=os.environ["TMPDIR"] + "/k")
manager.start_kernel()
try:
    client = manager.client()
    client.start_channels(hb=False)
    client.wait_for_ready(120)
    for cell in ("1 / 0", "%cutriage"):
        client.execute_interactive(cell, stop_on_error=False, timeout=120)
    client.stop_channels()
finally:
    manager.shutdown_kernel(now=True)
"""


@pytest.fixture
def wheel(run_folder):
    return installs.release_files(run_folder)[0]


@pytest.fixture
def unpacked(user, run_folder):
    _, tarball = installs.release_files(run_folder)
    user.succeed("tar", "xzf", user.given(tarball))
    return (user.home / tarball.name.removesuffix(".tar.gz")).rename(user.home / "moved here")


def dynamic(file, tag):
    return re.findall(rf"^ +{tag} +(\S+)$", succeed("objdump", "-p", file), re.MULTILINE)


def assert_diagnoses_a_crash(user, folder, **options):
    """Under the supervisor, and with the bare preload."""
    sample = user.given(SAMPLES / "inlined_fault")
    options["env"] = {"PATH": f"{folder}:/usr/bin:/bin", **options.get("env", {})}
    assert user.succeed("cutriage", "--version", **options) == f"cutriage {VERSION}\n"
    for script in (
        'exec cutriage run -- "$0"',
        'LD_PRELOAD=$(cutriage preload-path) CUTRIAGE_OUT=out exec "$0"',
    ):
        done = user.run("sh", "-c", script, sample, **options)
        assert done.returncode in (-signal.SIGSEGV, 128 + signal.SIGSEGV), done.stderr
        assert "loader::weight_of (inlined_fault.cc:" in flat(done.stderr)


def test_preload_path_prints_the_injector():
    assert outcome(cutriage("preload-path")) == (0, f"{INJECTOR.resolve()}\n", "")


def test_cmake_installs_what_a_user_can_run(user):
    prefix = user.home / "my tools"
    succeed("cmake", "--install", BUILD, "--prefix", prefix)
    assert_diagnoses_a_crash(user, prefix / "bin")
    assert "MIT License" in (prefix / "share/doc/cutriage/LICENSE").read_text()
    assert not dynamic(prefix / "lib/libcutriage.so", "R(?:UN)?PATH")


def assert_gives_a_watched_kernel(user, program):
    user.succeed(program, "kernel", "install", "--python", "/usr/bin/python3")
    (spec,) = user.home.glob(".local/share/jupyter/kernels/cutriage-*/kernel.json")
    assert str(program) in spec.read_text()
    shown = user.succeed("/usr/bin/python3", "-c", NOTEBOOK, spec.parent.name, timeout=600)
    assert "ZeroDivisionError in <module> (In[1], line 1)" in flat(shown)


@pytest.mark.slow
def test_a_user_can_register_a_kernel_from_the_tarball(user, unpacked):
    assert_gives_a_watched_kernel(user, unpacked / "bin/cutriage")


@pytest.mark.slow
def test_a_user_can_register_a_kernel_from_the_wheel(user, wheel):
    install = ["python3", "-m", "pip", "install", "--user", "--no-index", user.given(wheel)]
    user.succeed(*install, env={"PIP_BREAK_SYSTEM_PACKAGES": 1}, timeout=installs.LONG)
    assert_gives_a_watched_kernel(user, user.home / ".local/bin/cutriage")


@pytest.mark.slow
def test_a_user_can_register_a_kernel_from_an_install(user):
    prefix = user.home / "my tools"
    succeed("cmake", "--install", BUILD, "--prefix", prefix)
    assert_gives_a_watched_kernel(user, prefix / "bin/cutriage")


def test_quick_exit_does_the_same_when_watched(watched):
    assert outcome(watched(PROGRAMS / "quick_exit"))[:2] == (3, "")
    assert "exit" in cutriage("analyze", "out").stdout


@pytest.mark.slow
def test_the_tarball_works_wherever_it_is_moved_and_through_a_link(user, unpacked):
    (user.home / "bin").mkdir()
    (user.home / "bin/cutriage").symlink_to(unpacked / "bin/cutriage")
    assert_diagnoses_a_crash(user, user.home / "bin", reading=[SAMPLES])


@pytest.mark.slow
def test_the_wheel_puts_the_program_itself_on_the_path(user, wheel):
    assert re.fullmatch(rf"cutriage-{VERSION}-py3-none-.*manylinux_2_17_.*\.whl", wheel.name)
    folder = user.home / "my env/bin"
    user.succeed("python3", "-m", "venv", folder.parent, timeout=installs.LONG)
    pip = [folder / "python", "-m", "pip"]
    user.succeed(*pip, "install", "--no-index", user.given(wheel), timeout=installs.LONG)
    assert (folder / "cutriage").read_bytes().startswith(b"\x7fELF")
    assert_diagnoses_a_crash(user, folder, reading=[SAMPLES])

    signals = ["grep", "^Sig[IB]", "/proc/self/status"]
    assert user.succeed(folder / "cutriage", "run", *signals) == user.succeed(*signals)

    user.succeed(*pip, "uninstall", "--yes", "cutriage")
    assert [path for path in folder.parent.rglob("*cutriage*") if path.is_file()] == []


@pytest.mark.slow
def test_the_wheel_installs_for_one_user_with_no_environment(user, wheel):
    install = ["python3", "-m", "pip", "install", "--user", "--no-index", user.given(wheel)]
    user.succeed(*install, env={"PIP_BREAK_SYSTEM_PACKAGES": 1}, timeout=installs.LONG)
    assert_diagnoses_a_crash(user, user.home / ".local/bin", reading=[SAMPLES])


@pytest.mark.slow
def test_pip_builds_from_git_on_a_system_without_the_development_packages(user, run_folder):
    # ccache serves this build from that one, if the same CMake puts the flags in the same order.
    settings = (installs.quick_release(run_folder) / "CMakeCache.txt").read_text()
    cmake = Path(re.search("CMAKE_COMMAND:INTERNAL=(.*)", settings)[1])
    clone = user.home / "a clone"
    files = succeed("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).split("\0")
    for name in filter(lambda name: (ROOT / name).is_file(), files):
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, clone / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], [*identity, "commit", "--message", "All"]):
        succeed("git", *step, cwd=clone)
    succeed("chown", "-R", f"--reference={user.home}", clone)

    folder = user.home / "my env/bin"
    user.succeed("python3", "-m", "venv", folder.parent, timeout=installs.LONG)
    ccache = Path(succeed("ccache", "--get-config", "cache_dir").strip())
    install = shlex.join([str(folder / "python"), "-m", "pip", "install", f"git+{clone.as_uri()}"])
    on_terminal = user.succeed(
        *("script", "--quiet", "--return", "--command", install, "/dev/null"),
        env={
            "PKG_CONFIG_LIBDIR": "/nonexistent",
            "CMAKE_ARGS": "-DCUTRIAGE_QUICK=ON",
            "CMAKE_EXECUTABLE": cmake,
            "XDG_CACHE_HOME": conda.CACHE.parent,
            "PIP_NO_CACHE_DIR": 1,
            "CCACHE_DIR": ccache,
            "CCACHE_TEMPDIR": user.temporary,
            "CCACHE_BASEDIR": user.temporary,
            **dict.fromkeys(("CCACHE_NOHASHDIR", "CCACHE_READONLY", "CCACHE_NOSTATS"), 1),
        },
        reading=[installs.toolchain(), cmake.parents[1], ccache],
        timeout=installs.LONG,
    )
    told = r"takes about \d+ minutes.*libraries of conda-forge.*Successfully installed"
    assert re.search(told, on_terminal, re.DOTALL), on_terminal
    assert_diagnoses_a_crash(user, folder, reading=[SAMPLES])


@pytest.mark.slow
def test_the_release_uses_only_its_own_libraries_whatever_the_job_has(user, unpacked):
    bundled = {path.name for path in (unpacked / "lib/cutriage").iterdir()}
    for file in [unpacked / "bin/cutriage", *unpacked.rglob("*.so*")]:
        assert not dynamic(file, "RUNPATH")
        assert all(path.startswith("$ORIGIN") for path in dynamic(file, "RPATH"))
        needed = {name for name in dynamic(file, "NEEDED") if not GLIBC.fullmatch(name)}
        in_job = file.name.startswith("libcutriage") or file.name.startswith("libunwind")
        assert needed <= (set() if in_job else bundled), file
        assert not (file.name.startswith("libcutriage") and dynamic(file, "RPATH"))

    (user.home / "lib").mkdir()
    for name in bundled:
        (user.home / "lib" / name).write_text("Not a library.")
    check = [unpacked / "bin/cutriage", "rules", "check"]
    user.succeed(*check, env={"LD_LIBRARY_PATH": user.home / "lib"}, timeout=installs.LONG)


@pytest.mark.slow
def test_the_release_injector_exports_what_the_tested_one_does(unpacked):
    def exports(library):
        lines = succeed("nm", "-D", "--defined-only", library).splitlines()
        return {line.split()[-1] for line in lines}

    assert exports(unpacked / "lib/libcutriage.so") == exports(INJECTOR)


class OldSystem:
    """Has an old glibc, the release, and the folders in `visible`. It has no other file."""

    def __init__(self, version, user, prefix, programs):
        self.version, self.user, self.prefix, self.programs = version, user, prefix, programs
        self.cutriage = prefix / "bin/cutriage"
        self.root = installs.glibc(version)
        # The test programs bring their own C++ runtime, which the release must not need.
        self.runtime = user.home / "runtime"
        self.runtime.mkdir()
        for name in ("libstdc++.so.6", "libgcc_s.so.1"):
            shutil.copy(prefix / "lib/cutriage" / name, self.runtime)

    def run(self, *command, env=None, visible=()):
        visible = [self.programs, *visible]
        mounts = ["--ro-bind", self.root / "lib64", "/lib64", "--symlink", "lib64", "/lib"]
        mounts += [
            "--ro-bind",
            self.root / "usr/bin",
            "/usr/bin",
            "--proc",
            "/proc",
            "--dev",
            "/dev",
        ]
        mounts += ["--bind", self.user.home.parent, self.user.home.parent, *installs.shown(visible)]
        variables = [word for item in (env or {}).items() for word in ("--setenv", *item)]
        return self.user.run("bwrap", *mounts, *variables, *command, reading=[self.root, *visible])

    def program(self, how, name, *arguments, env=None):
        env = {"LD_LIBRARY_PATH": self.runtime, **(env or {})}
        return self.watch(how, self.programs / name, *arguments, env=env)

    def watch(self, how, *command, env=None, **options):
        if how == "supervised":
            command = (self.cutriage, "run", "--", *command)
        if how == "preloaded":
            library = self.run(self.cutriage, "preload-path").stdout.strip()
            env = {"LD_PRELOAD": library, "CUTRIAGE_OUT": "out", **(env or {})}
        return self.run(*command, env=env, **options)


@pytest.fixture(params=["2.17", "2.28"])
def old(request, user, unpacked, run_folder):
    return OldSystem(request.param, user, unpacked, installs.old_programs(run_folder))


WATCHES = ["supervised", "preloaded"]


@pytest.mark.slow
def test_on_an_old_system_healthy_programs_do_the_same_when_watched(old):
    for how in WATCHES:
        version = old.watch(how, "/usr/bin/getconf", "GNU_LIBC_VERSION")
        assert outcome(version) == (0, f"glibc {old.version}\n", "")
    for scenario in SCENARIOS:
        bare = old.program("bare", "tests/programs/survivor", scenario)
        assert bare.returncode == 0
        for how in WATCHES:
            assert outcome(old.program(how, "tests/programs/survivor", scenario)) == outcome(bare)


@pytest.mark.slow
def test_on_an_old_system_crashes_are_diagnosed(old):
    for how in WATCHES:
        for crash, place, expected in (
            ("null_write", "main", "crash.native"),
            ("overflow", "thread", "crash.stack-overflow"),
            ("exception", "thread", "shard 7 is unreadable"),
            ("double_free", "child", "allocator.heap-corruption"),
            ("after_refusal", "main", "host-oom.alloc-failed"),
        ):
            command = ("tests/programs/crasher", crash, "none", place)
            done = old.program(how, *command)
            assert done.returncode == old.program("bare", *command).returncode
            report = flat(done.stderr[done.stderr.index("cutriage: ") :])
            assert expected in report
            assert f"crash_{crash}" in report


@pytest.mark.slow
def test_on_an_old_system_the_bundled_libunwind_is_loaded_at_a_crash(old):
    done = old.program(
        "preloaded", "tests/programs/crasher", "null_write", env={"LD_DEBUG": "files"}
    )
    assert f"opening file={old.prefix}/lib/cutriage/libunwind.so.8" in done.stderr


@pytest.mark.slow
def test_on_an_old_system_cuda_calls_are_recorded(old):
    profiler = old.programs / "cudasim/libstandin.so"
    env = {"CUDA_INJECTION64_PATH": profiler, "CUDASIM_PROFILER_FAULT": 3}
    for how in WATCHES:
        report = flat(old.program(how, "samples/training_loop", env=env).stderr)
        assert "profiler.crash" in report
        assert "in flight cudaStreamSynchronize" in report


@pytest.mark.slow
def test_on_an_old_system_an_old_conda_python_is_watched(old):
    folder = conda.environment("python3.8", "python=3.8")
    python, script = folder / "bin/python", old.user.given(ROOT / "samples/null_string.py")
    healthy = "import lzma, ssl, multiprocessing.dummy as m; print(m.Pool(2).map(abs, [-1, -2]))"
    for how in WATCHES:
        done = old.watch(how, python, "-c", healthy, visible=[folder])
        assert outcome(done) == (0, "[1, 2]\n", "")
        done = old.watch(how, python, script, visible=[folder])
        assert done.returncode == 128 + signal.SIGSEGV
        assert "null_string.py:5" in done.stderr


@pytest.mark.slow
def test_on_an_old_system_packed_logs_are_read_and_bad_rules_refused(old):
    log = old.user.home / "job.log"
    log.write_text("step 1\nKilled\n", encoding="utf-16")
    shutil.make_archive(old.user.home / "job", "zip", log.parent, log.name)
    succeed("tar", "caf", "job.tar.xz", log.name, cwd=log.parent)
    succeed("zstd", log)
    for name in ("job.log", "job.zip", "job.tar.xz", "job.log.zst"):
        assert "host-oom.killed" in old.run(old.cutriage, "analyze", name).stdout

    (old.user.home / "rules").mkdir()
    (old.user.home / "rules/bad.yaml").write_text("rules: [\n")
    done = old.run(old.cutriage, "analyze", "--rules", "rules", "job.log")
    assert (done.returncode, "bad.yaml:" in done.stderr) == (2, True)


@pytest.mark.slow
def test_a_program_built_for_an_old_glibc_keeps_that_ones_quick_exit(watched, run_folder):
    program = installs.old_programs(run_folder) / "tests/programs/quick_exit"
    assert watched(program).stdout == execute(program).stdout == "destroyed\n"
