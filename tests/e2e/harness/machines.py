"""Runs the injector on each architecture: this machine's natively, the others under qemu-user."""

import platform
import shutil
from pathlib import Path

import pytest

from harness.guests import build_folder, sysroot
from harness.product import execute

OPTIONS = {"ppc64le": ["-cpu", "power8"], "aarch64": ["-cpu", "max,pauth-impdef=on,sve=off"]}
EMULATED = [
    pytest.param(name, marks=pytest.mark.slow) for name in OPTIONS if name != platform.machine()
]
MACHINES = [platform.machine(), *EMULATED]


class Machine:
    def __init__(self, name):
        self.name = name
        self.build = build_folder(name)
        self.emulator = []
        if name != platform.machine():
            if not shutil.which(f"qemu-{name}"):
                pytest.skip(f"needs qemu-{name}, which scripts/test --all installs")
            self.emulator = [f"qemu-{name}", *OPTIONS[name], "-L", sysroot(name)]

    def execute(self, program, *arguments, env=None):
        """`program` is relative to the machine's build folder."""
        if not self.emulator:
            return execute(self.build / program, *arguments, env=env)
        variables = [word for pair in (env or {}).items() for word in ("-E", "{}={}".format(*pair))]
        return execute(*self.emulator, *variables, self.build / program, *arguments, timeout=300)

    def preloaded(self, program, *arguments, env=None):
        """Runs `program` with the injector preloaded. Records in ./out."""
        injector = self.build / "lib/libcutriage.so"
        variables = {"LD_PRELOAD": injector, "CUTRIAGE_OUT": Path.cwd() / "out", **(env or {})}
        return self.execute(program, *arguments, env=variables)
