"""The release files, and a user without root to try them."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import guests
from harness.product import BUILD, ROOT, execute, installed_by

NOBODY = 65534
LONG = 3600
OWN = os.uname().machine


def output_of(done):
    """The stdout of a command, which must have succeeded."""
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-6000:]
    return done.stdout


def succeed(*command, **options):
    return output_of(execute(*command, **options))


class User:
    """An unprivileged user with a clean environment, and a space in the path of their home."""

    def __init__(self, folder):
        self.home = folder / "a user"
        self.temporary = folder / "tmp"
        for own in (folder, self.home, self.temporary):
            own.mkdir(exist_ok=True)
            if os.geteuid() == 0:
                os.chown(own, NOBODY, NOBODY)

    def without_root(self, *command, env=None):
        # ccache hashes the locale.
        passed_on = ("LANG", "LC_", "PIP_", "SSL_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
        variables = {
            **{
                name: value
                for name, value in os.environ.items()
                if name.upper().startswith(passed_on)
            },
            "HOME": self.home,
            "TMPDIR": self.temporary,
            "PATH": "/usr/bin:/bin",
            **(env or {}),
        }
        drop = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        words = [f"{name}={value}" for name, value in variables.items()]
        return [*(drop if os.geteuid() == 0 else []), "env", "-i", *words, *command]

    def run(self, *command, env=None, reading=(), **options):
        """If `reading` names folders, they are mounted read-only for the user, and the rest of the
        checkout and of the tester's home is hidden."""
        command = self.without_root(*command, env=env)
        if reading:
            hidden = [word for folder in (Path.home(), ROOT) for word in ("--tmpfs", folder)]
            command = [*bubblewrap(), "--dev-bind", "/", "/", *hidden, *shown(reading), *command]
        return execute(*command, cwd=self.home, **options)

    def succeed(self, *command, **options):
        return output_of(self.run(*command, **options))

    def given(self, file):
        return Path(shutil.copy(file, self.home))


def bubblewrap():
    if not shutil.which("bwrap") or execute("bwrap", "--dev-bind", "/", "/", "true").returncode:
        pytest.skip("needs bubblewrap, and permission to make a mount namespace")
    return ["bwrap"]


def shown(folders):
    parents = sorted({parent for folder in folders for parent in folder.parents[:-1]})
    return [
        *(word for parent in parents for word in ("--dir", parent)),
        *(word for folder in folders for word in ("--ro-bind", folder, folder)),
    ]


def toolchain():
    return installed_by("portable-toolchain")


def once(run_folder, name, *commands):
    """Runs the commands once for all of pytest's workers."""
    with (run_folder / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        outcome = run_folder / name
        if not outcome.exists():
            problem = ""
            for command in commands:
                done = execute(*command, timeout=LONG, stderr=subprocess.STDOUT)
                if done.returncode != 0:
                    problem = f"{command} failed:\n{done.stdout[-8000:]}"
                    break
            outcome.write_text(problem)
        assert not outcome.read_text(), outcome.read_text()


def quick_release(run_folder, machine=OWN):
    """Builds the quick release, and returns its build folder."""
    if machine == OWN:
        toolchain()
    else:
        guests.build_folder(machine)
        installed_by("cross-libraries", machine)
    once(run_folder, f"release-{machine}", [ROOT / "scripts/release", "--quick", machine])
    return ROOT / "build/release-quick"


def release_files(run_folder, machine=OWN):
    """The wheel and the tarball."""
    if "CUTRIAGE_RELEASE" in os.environ:
        folder = ROOT / os.environ["CUTRIAGE_RELEASE"]
    else:
        folder = quick_release(run_folder, machine) / "dist"
    (wheel,), (tarball,) = (folder.glob(f"*{machine}.{kind}") for kind in ("whl", "tar.gz"))
    return wheel, tarball


def old_programs(run_folder):
    """A build of the test programs and the simulated GPU for glibc 2.17."""
    build = BUILD / "old-programs"
    cache = build / "CMakeCache.txt"
    if cache.exists() and str(toolchain()) not in cache.read_text():
        shutil.rmtree(build, ignore_errors=True)
    toolchain()
    configure = ["cmake", "-S", ROOT, "-B", build, "-G", "Ninja", "-DCUTRIAGE_INJECTOR_ONLY=ON"]
    configure += ["--toolchain", ROOT / "cmake/toolchains/portable.cmake"]
    targets = ["crasher", "survivor", "quick_exit", "training_loop", "cudasim_profiler"]
    once(run_folder, "old-programs", configure, ["ninja", "-C", build, *targets])
    return build


def glibc(version, machine=OWN):
    """A root with CentOS 7's or AlmaLinux 8's glibc, and no other library."""
    package = f"sysroot_linux-{machine.replace('x86_64', '64')}={version}"
    folder = installed_by("conda-packages", f"glibc-{machine}", package)
    return next(folder.glob("*-conda-linux-gnu/sysroot"))
