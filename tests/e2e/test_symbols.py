"""Names come from the binary that ran, or from its debug file, or not at all."""

import shutil
from pathlib import Path

import pytest

from harness.product import (
    INJECTOR,
    analyze,
    crashed_frames,
    execute,
    flat,
    functions,
    preloaded,
    supervised,
)

SOURCE = """
namespace net {
static inline int load(const volatile int* weight) { return *weight; }
[[gnu::noinline, gnu::used]] int NAME(const int* weight) { return load(weight) + 1; }
}
int* volatile weight;
int main() { auto step = []() __attribute__((noinline)) { return net::NAME(weight) * 3; };
  return step() * 5; }
"""


def build(*options, name="forward", compiler="g++", output="app"):
    Path("app.cc").write_text(SOURCE.replace("NAME", name))
    done = execute(compiler, "-O2", "-g", "-Wl,--build-id", *options, "app.cc", "-o", output)
    assert done.returncode == 0, done.stderr


def crash_without_naming():
    """With no cutriage beside the library, names are looked up only at analysis."""
    shutil.copy(INJECTOR, ".")
    preloaded("./app", env={"LD_PRELOAD": "./libcutriage.so"})


def places(frames):
    return [(frame["function"].split("(")[0], frame["line"]) for frame in frames]


@pytest.mark.parametrize(
    "compiler", ["g++", "g++ -gdwarf-4", "g++ -no-pie", "g++ -gz", "g++ -flto", "clang++"]
)
def test_inlined_frames_have_their_names_and_lines(compiler):
    program, *options = compiler.split()
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    build(*options, compiler=program)
    supervised("./app")
    frames = crashed_frames(analyze())
    assert places(frames[:2]) == [("net::load", 3), ("net::forward", 4)]
    assert "operator()" in frames[2]["function"]
    assert frames[2]["line"] == 7


def test_a_stripped_binary_gives_module_and_offset():
    build()
    execute("strip", "app", "-o", "stripped")
    done = supervised("./stripped")
    top = crashed_frames(analyze())[0]
    assert (top["function"], top["file"], Path(top["module"]).name) == (None, None, "stripped")
    assert f"stripped+{top['offset']}" in done.stderr
    assert "net::forward" in execute("addr2line", "-Cfie", "app", top["offset"]).stdout


def split_off_debug_file():
    build_id = execute("readelf", "-n", "app").stdout.split("Build ID: ")[1].split()[0]
    debug_file = Path("debug/.build-id", build_id[:2], f"{build_id[2:]}.debug")
    debug_file.parent.mkdir(parents=True)
    execute("objcopy", "--only-keep-debug", "app", debug_file)
    execute("strip", "app")
    return debug_file


def test_a_separate_debug_file_is_found_by_build_id(watched):
    build()
    split_off_debug_file()
    watched("./app", env={"CUTRIAGE_DEBUG_DIRS": "debug"})
    assert places(crashed_frames(analyze())[:2]) == [("net::load", 3), ("net::forward", 4)]


def test_a_debug_file_gives_names_when_the_binary_is_gone():
    build()
    split_off_debug_file()
    crash_without_naming()
    Path("app").unlink()
    report = analyze(env={"CUTRIAGE_DEBUG_DIRS": "debug"})
    assert places(crashed_frames(report)[:2]) == [("net::load", 3), ("net::forward", 4)]


def test_the_debug_file_of_another_build_gives_no_names():
    build()
    debug_file = split_off_debug_file()
    build(name="another", output=debug_file)
    supervised("./app", env={"CUTRIAGE_DEBUG_DIRS": "debug"})
    assert crashed_frames(analyze())[0]["function"] is None


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_rebuilt_binary_gives_no_names(build_id):
    build(f"-Wl,--build-id={build_id}")
    crash_without_naming()
    assert functions(crashed_frames(analyze()))[0] == "net::load"
    build(f"-Wl,--build-id={build_id}", name="another")
    report = analyze()
    assert [frame["function"] for frame in crashed_frames(report)[:3]] == [None] * 3
    assert "app is no longer the build that ran" in report["notes"][0]


def test_a_binary_replaced_during_the_run_gives_no_names_but_a_whole_stack():
    build(name="another", output="next")
    Path("app.cc").write_text(
        SOURCE.replace("NAME", "forward").replace(
            "int main() {", '#include <cstdio>\nint main() { std::rename("next", "app");'
        )
    )
    execute("g++", "-O2", "-g", "app.cc", "-o", "app")
    done = supervised("./app")
    frames = crashed_frames(analyze())
    assert [frame["function"] for frame in frames[:3]] == [None] * 3
    assert "libc.so" in frames[3]["module"]
    assert "so its frames have no names" in flat(done.stderr)
