"""The injector on POWER8 and Arm, cross-built and run under qemu-user."""

import shutil
from pathlib import Path

import pytest
from product import BUILD, analyze, cause, crashed_frames, cuda_calls, execute, functions

MACHINES = {"ppc64le": ("powerpc64le", ["-cpu", "power8"]), "aarch64": ("aarch64", [])}


@pytest.fixture(params=MACHINES)
def emulated(request):
    triple, options = MACHINES[request.param]
    build = BUILD / request.param
    if not (build / "lib/libcutriage.so").exists() or not shutil.which(f"qemu-{request.param}"):
        pytest.skip("needs the cross builds that scripts/test --all makes")

    def run(program, *arguments):
        variables = f"LD_PRELOAD={build}/lib/libcutriage.so,CUTRIAGE_OUT={Path.cwd()}/out"
        words = [str(word).format(programs=build / "tests/programs") for word in arguments]
        sysroot = f"/usr/{triple}-linux-gnu"
        return execute(
            f"qemu-{request.param}",
            *options,
            "-L",
            sysroot,
            "-E",
            variables,
            build / "tests/programs" / program,
            *words,
        )

    return run


@pytest.mark.parametrize("handler", ["none", "raise"])
@pytest.mark.parametrize(
    ("crash", "expected"),
    [
        ("null_write", "crash.native"),
        ("null_call", "crash.native"),
        ("abort", "crash.native"),
        ("overflow", "crash.stack-overflow"),
    ],
)
def test_a_crash_is_captured_and_read_on_this_machine(emulated, crash, expected, handler):
    assert emulated("crasher", crash, handler, "thread").returncode < 0
    report = analyze()
    assert cause(report) == expected
    names = functions(crashed_frames(report))
    assert f"crash_{crash}" in names
    # With no libunwind for the machine, the back chain misses the caller of a leaf function.
    assert crash in ("overflow", "null_write") or "run_scenario" in names


def test_an_uncaught_exception_has_its_text(emulated):
    emulated("crasher", "exception")
    assert "shard 7 is unreadable" in analyze()["diagnoses"][0]["summary"]


def test_a_refusal_has_its_stack(emulated):
    emulated("refusals", "malloc")
    assert "main" in functions(analyze()["diagnoses"][0]["stack"])


@pytest.mark.parametrize("runtime", ["unversioned", "8.0"])
def test_cuda_8_is_wrapped(emulated, runtime):
    assert (
        "runtime 8000: 0 0 0 0"
        in emulated("plugin_host", f"{{programs}}/libcuda_plugin_{runtime}.so").stdout
    )
    assert len(cuda_calls(analyze())) == 4
