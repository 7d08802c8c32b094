"""Python frames, with the interpreter that runs the tests."""

import signal
import sys
import textwrap
from pathlib import Path

import pytest

from harness.product import (
    CUDASIM,
    CUTRIAGE,
    INJECTOR,
    PROGRAMS,
    analyze,
    cause,
    crashed_frames,
    execute,
    flat,
    functions,
    supervised,
    threads,
)
from harness.python_frames import (
    MANY_STACKS,
    PYTHON_PROGRAMS,
    assert_all_threads_are_right,
    assert_holder_is_right,
    assert_refusal_is_right,
    places,
    refusals,
)


def write(name, source):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(textwrap.dedent(source).lstrip("\n"))


def test_every_thread_has_its_python_frames_among_the_native_ones_at_a_crash(watched):
    assert watched(sys.executable, MANY_STACKS, "crash").returncode == -signal.SIGSEGV
    assert_all_threads_are_right()


def test_without_ptrace_the_other_threads_still_have_their_python_frames():
    run = [CUTRIAGE, "run", "--out", "out", "--"]
    execute(PROGRAMS / "without_ptrace", *run, sys.executable, MANY_STACKS, "crash")
    assert_all_threads_are_right(merged=False)


def test_a_call_site_has_its_python_frames_without_the_gil():
    assert supervised(sys.executable, MANY_STACKS, "refusal").returncode == 0
    assert_refusal_is_right()


def test_a_holder_of_memory_has_its_python_frames():
    assert supervised(sys.executable, MANY_STACKS, "hold").returncode == 0
    assert_holder_is_right()


@pytest.mark.parametrize(
    ("arguments", "disabled"), [([], ""), (["blocked"], ""), ([], "crash")], ids=str
)
def test_a_bad_pointer_in_a_frame_does_not_crash_the_job(arguments, disabled):
    program = PYTHON_PROGRAMS / "bad_pointers.py"
    done = supervised(sys.executable, program, *arguments, env={"CUTRIAGE_DISABLE": disabled})
    assert (done.returncode, done.stdout, done.stderr) == (0, "survived\n", "")
    assert [name for name, _, _ in places(refusals()[-1])] == ["main", "<module>"]


def test_device_memory_and_a_failing_cuda_call_have_their_python_lines():
    write(
        "train.py",
        """
        import ctypes, sys
        runtime = ctypes.CDLL(sys.argv[1])
        def allocate(mib):
            return runtime.cudaMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(mib << 20))
        allocate(900)
        sys.exit(allocate(500))
        """,
    )
    supervised(sys.executable, "train.py", CUDASIM / "12/libcudart.so.12")
    report = analyze()
    (device,) = (device for process in report["processes"] for device in process["devices"])
    assert cause(report).startswith("gpu-oom")
    assert [line for _, _, line in places(device["sites"][0]["stack"])] == [4, 5]
    assert [line for _, _, line in places(report["diagnoses"][0]["stack"])] == [4, 6]


def crash_in_package(function="train_step", padding=0, depth=3):
    write(
        "site-packages/net.py",
        """
        import ctypes
        def forward(depth):
            return list(map(forward, [depth - 1])) if depth else ctypes.string_at(0)
        """,
    )
    source = f"import net\ndef {function}():\n    net.forward({depth})\n{function}()\n"
    Path("train.py").write_text("\n" * padding + source)
    return supervised(sys.executable, "train.py", env={"PYTHONPATH": "site-packages"})


@pytest.mark.parametrize("depth", [3, 300])
def test_a_report_leads_with_the_users_frame_and_folds_the_interpreters(depth):
    report = crash_in_package(depth=depth).stderr
    assert "called from train_step (train.py:3)." in flat(report)
    assert "train_step train.py:3 <module> train.py:4" in flat(report)
    assert "_Py" not in report
    assert "PYTHONFAULTHANDLER" not in report
    assert cause(analyze()) == "crash.native"


def test_code_that_a_library_generates_is_not_taken_for_the_users():
    write(
        "train.py",
        """
        import ctypes
        exec(compile("def copyto(): ctypes.string_at(0)", "<__array_function__ internals>", "exec"))
        copyto()
        """,
    )
    assert "called from <module> (train.py:3)." in flat(
        supervised(sys.executable, "train.py").stderr
    )


def test_a_signature_follows_the_users_function_and_not_its_line():
    def signature(**how):
        crash_in_package(**how)
        return analyze()["signature"]

    assert signature() == signature(padding=5, depth=4) != signature(function="evaluate")


def test_a_forked_worker_has_its_own_frames(watched):
    write(
        "loader.py",
        """
        import ctypes, os, threading
        def fetch():
            ctypes.string_at(0)
        def start():
            os.wait() if os.fork() else fetch()
        threading.Thread(target=start).start()
        """,
    )
    watched(sys.executable, "loader.py")
    report = analyze()
    assert len(threads(report)) == 1
    assert [line for _, _, line in places(crashed_frames(report))[1:3]] == [3, 5]


def test_a_native_recursion_through_python_still_shows_what_started_it(watched):
    write(
        "deep.py",
        """
        import sys
        sys.setrecursionlimit(10**8)
        class Config:
            def __getattr__(self, name):
                return getattr(self, name)
        def load():
            return Config().depth
        load()
        """,
    )
    done = watched("sh", "-c", 'ulimit -s 512; exec "$0" deep.py', sys.executable)
    if "RecursionError" in done.stderr:
        pytest.skip("this Python guards its native stack")
    report = analyze()
    assert cause(report) == "crash.stack-overflow"
    assert "__getattr__" in report["diagnoses"][0]["summary"]
    assert functions(crashed_frames(report))[-2:] == ["load", "<module>"]


def test_the_injector_alone_prints_the_python_frames():
    Path("lib").mkdir()
    Path("lib/libcutriage.so").write_bytes(INJECTOR.read_bytes())
    write("train.py", "import ctypes\ndef step():\n    ctypes.string_at(0)\nstep()\n")
    preload = {"LD_PRELOAD": Path("lib/libcutriage.so").resolve(), "CUTRIAGE_OUT": "out"}
    done = execute(sys.executable, Path("train.py").resolve(), env=preload)
    assert f"Python: step {Path('train.py').resolve()}:3\n" in done.stderr
