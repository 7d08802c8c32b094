"""The guests are the machines that other tests take them for."""

from pathlib import Path

import pytest

from harness import guests

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("machine", "page_size"), [("x86_64", 4096), ("ppc64le", 65536)])
def test_a_guest_has_python_an_ordinary_user_and_a_limit_that_kills(machine, page_size):
    code = """
import mmap, os, pathlib, platform
yama = pathlib.Path("/proc/sys/kernel/yama/ptrace_scope").read_text()
pathlib.Path("seen").write_text(f"{platform.machine()} {mmap.PAGESIZE} {os.getuid()} {yama}")
print(len(b"x" * (200 << 20)))
"""
    done = guests.run(machine, "limited 64M as-user python3 grow.py", files={"grow.py": code})
    assert (done.returncode, done.stdout) == (137, "")
    assert Path("seen").read_text() == f"{machine} {page_size} 1000 1\n"
    assert "Memory cgroup out of memory" in done.kernel_log
