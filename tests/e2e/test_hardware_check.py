"""hardware-check: its archive on the simulated GPU, and the parts that run and pack its checks."""

import os
import re
import sys
import tarfile
import time
from pathlib import Path

import pytest

from harness import frameworks, installs
from harness.gpus import built
from harness.product import CUDASIM, MIB, ROOT, SAMPLES, analyze, cause, execute

sys.path.insert(0, str(ROOT / "hardware"))
from checks import findings, main
from checks.check import Check, Failed, Skipped
from checks.machine import Machine

SCRIPT = ROOT / "scripts/hardware-check"
# The simulator computes nothing, so it is told which kernels of the checks go wrong.
BAD_KERNELS = (
    "700:scatterIf@2,700:scatterI6__half,710:check_label,700:write_far,hang:spin_forever,"
    "710:take_put_kernel"
)


def outcomes(table):
    return dict(re.findall(r"^(\S+) +(pass|FAIL|skip) +\d+ s  ", table, re.MULTILINE))


def run_checks(*checks, seconds=60):
    machine = Machine(1, "none", 0, 0, {}, {}, dict(os.environ))
    results = main.run_checks(list(checks), machine, Path.cwd(), time.monotonic() + seconds)
    return [(result.outcome, result.text) for result in results]


def raising(error):
    def check(_):
        raise error

    return check


@pytest.mark.slow
def test_no_check_stops_the_rest_and_one_that_hangs_is_ended_with_its_children():
    def hang(bench):
        bench.bare("sh", "-c", "trap '' TERM; sleep 600 & echo $! >child; wait")

    assert run_checks(
        Check("hangs", "", hang, seconds=1),
        Check("fails", "", raising(Failed("wrong cause")), alone=True),
        Check("breaks", "", raising(KeyError("key"))),
        Check("skips", "", raising(Skipped("no tool"))),
        Check("passes", "", lambda bench: bench.bare("echo", "fine").stdout),
    ) == [
        ("FAIL", "not done in 1 s"),
        ("FAIL", "wrong cause"),
        ("FAIL", "the check itself raised KeyError('key')"),
        ("skip", "no tool"),
        ("pass", "fine\n"),
    ]
    child = Path("hangs/child").read_text().strip()
    assert execute("ps", "-o", "state=", "-p", child).stdout.strip() in ("", "Z")


def test_checks_that_the_time_does_not_last_for_are_skipped_and_not_failed():
    slow = Check("slow", "", lambda bench: bench.bare("sleep", 600), alone=True)
    results = run_checks(slow, Check("late", "", lambda _: "ran"), seconds=1)
    assert [outcome for outcome, _ in results] == ["skip", "skip"]


def test_findings_fit_their_limits_and_what_is_left_out_is_named(monkeypatch):
    monkeypatch.setattr(findings, "MOST_BYTES", 10_000)
    sizes = {"huge": 20_000, "tiny": 3, **{f"core-{number}": 6_000 for number in range(8)}}
    Path("findings/G1").mkdir(parents=True)
    for name, size in sizes.items():
        Path("findings/G1", name).write_bytes(os.urandom(size))
    left_out = findings.pack_findings(Path("findings").resolve(), Path())
    assert left_out == ["findings/G1/core-7", "findings/G1/huge"]
    archives = sorted(Path().glob("findings-*.tar.gz"))
    assert len(archives) == 7
    Path("back").mkdir()
    for archive in archives:
        assert archive.stat().st_size <= 10_000
        installs.succeed("tar", "xf", archive, "-C", "back")
    back = {path.name: path.read_bytes() for path in Path("back/findings/G1").iterdir()}
    assert back == {
        n: Path("findings/G1", n).read_bytes() for n in sizes.keys() - {"huge", "core-7"}
    }


def test_checks_are_listed_and_a_mistake_is_named_before_anything_is_built():
    listed = [line.split()[0] for line in execute(SCRIPT, "--list").stdout.splitlines()]
    assert {f"G{number}" for number in range(1, 11)} < set(listed)
    for script in (ROOT / "samples/training").glob("*.py"):
        assert (f"sample.{script.stem}" in listed) == ("__main__" in script.read_text())
    for arguments, said in [(["G11"], "no check G11"), (["--pack", "/none/a.tgz"], "/none/a.tgz")]:
        done = execute(SCRIPT, *arguments)
        assert (done.returncode, said in done.stderr) == (2, True)


def test_a_machine_with_no_gpu_gets_one_line():
    env = {**frameworks.simulated(), "CUDA_VISIBLE_DEVICES": "-1"}
    done = execute(sys.executable, ROOT / "hardware/hardware-check", env=env)
    said = "hardware-check: no GPU works here: cuInit returned error 100\n"
    assert (done.returncode, done.stderr, [*Path().iterdir()]) == (2, said, [Path("gpus")])


def bare_root(user, *folders):
    """A root with the system's libraries and Python, and no compiler, toolkit or network."""
    python = Path("/usr/bin/python3").resolve()
    programs = [python, *(Path("/usr/bin", name) for name in ("env", "setpriv", "uname"))]
    libraries = [*Path("/usr/lib").glob("*-linux-gnu"), Path("/usr/lib", python.name)]
    shown = [*programs, *libraries, Path("/usr/lib64"), Path("/etc"), *folders]
    return [
        *(*installs.bubblewrap(), "--unshare-net", "--proc", "/proc", "--dev", "/dev"),
        *("--perms", "1777", "--tmpfs", "/dev/shm", "--perms", "1777", "--tmpfs", "/tmp"),
        *installs.shown([path for path in shown if path.exists()]),
        *(word for name in ("bin", "lib", "lib64") for word in ("--symlink", f"usr/{name}", name)),
        *("--symlink", python, "/usr/bin/python3", "--ro-bind", "/sys", "/sys"),
        *("--bind", user.home.parent, user.home.parent, "--chdir", user.home),
    ]


@pytest.mark.slow
def test_the_archive_runs_on_the_simulator_for_a_user_with_no_root_compiler_or_network(
    user, run_folder
):
    built(SAMPLES / "kernel_faults")
    release = {"CUTRIAGE_RELEASE": installs.release_files(run_folder)[1].parent}
    installs.succeed(SCRIPT, "--pack", "check.tar.gz", env=release, timeout=installs.LONG)
    assert Path("check.tar.gz").stat().st_size < 50 * MIB
    user.succeed("tar", "xf", user.given("check.tar.gz"))

    pythons = [frameworks.python(), frameworks.python("jax")]
    env = frameworks.simulated(gpus=2, memory_mib=2048, bad_kernel=BAD_KERNELS)
    env["CUDASIM_STATE"] = user.temporary
    command = ["cutriage-hardware-check/hardware-check", "--seconds", 3000]
    command += [word for python in pythons for word in ("--python", python)]
    root = bare_root(user, CUDASIM, pythons[0].parents[2])
    done = execute(*root, *user.without_root(*command, env=env), timeout=installs.LONG)
    assert done.returncode == 0, done.stdout + done.stderr

    results = user.home / "hardware-check-results"
    found = outcomes(done.stdout)
    assert found == outcomes((results / "results.txt").read_text())
    assert found.keys() == {check.name for check in main.CHECKS}
    # NVIDIA's static runtime, which CuPy has too, needs the real driver. Triton needs a compiler.
    # A NaN needs a GPU that computes.
    cannot_run = r"nan|.*\.static|cupy\..*|tool\..*|.*\.compiled"
    assert found == {name: "skip" if re.fullmatch(cannot_run, name) else "pass" for name in found}

    assert len(list(results.iterdir())) <= 8
    for archive in results.glob("*.tar.gz"):
        assert archive.stat().st_size < 16 * MIB
        with tarfile.open(archive) as packed:
            packed.extractall()
    assert cause(analyze("findings/G1/job-1")) == "kernel.illegal-address"
    assert list(Path("findings/G1").glob("job-1/*/gpu-core-*"))
    assert list(Path("findings/G2").glob("*/*/gpus.json"))
