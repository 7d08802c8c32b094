"""Virtual machines, for tests that need a Linux kernel of their own. Mark such tests slow.

    done = guests.run("x86_64", "limited 200M as-user cutriage run --out out -- python3 train.py",
                      files={"train.py": "..."})
    assert done.returncode == 137
    report = analyze("out")

`run` hands a guest a script for BusyBox's sh. The script runs as root in /job, a tmpfs that starts
with `files` and whose content is afterwards copied to the current folder. The result has
`returncode`, `stdout`, `stderr` and `kernel_log`. A guest boots on first use and then serves the
later tests of the same pytest process. Between scripts it ends all processes, and removes all
cgroups and what is in /job, /tmp and /dev/shm.

The machines are "x86_64" and "aarch64" with 4 KiB pages, and "ppc64le", a POWER8 with 64 KiB pages.
Each has Debian's kernel, 2 emulated CPUs, 1.5 GiB, cgroup v2, Yama at 1, no swap and no network.

A script can use:
    cutriage, python3   the machine's own build of cutriage; Debian's Python, with NumPy
    $BUILD              the machine's build folder, as in $BUILD/tests/programs/crasher
    $ROOT               the checkout. Both are read-only, at the same paths as on the host.
    as-user COMMAND...  runs it as a user who is not root, and who owns /job
    limited SIZE [--group] COMMAND...
                        runs it in /sys/fs/cgroup/job; --group sets memory.oom.group

What a limited command writes to /job, /tmp or /dev/shm counts against its limit.
"""

import atexit
import io
import lzma
import os
import platform
import select
import shlex
import shutil
import subprocess
import tarfile
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from harness.product import BUILD, ROOT, installed_by

EMULATORS = {
    "x86_64": ("qemu-system-x86_64 -machine q35 -cpu Nehalem", "ttyS0"),
    "ppc64le": ("qemu-system-ppc64 -machine pseries,x-vof=on -cpu power8", "hvc0"),
    "aarch64": ("qemu-system-aarch64 -machine virt -cpu max,pauth-impdef=on,sve=off", "ttyAMA0"),
}
# Linux modules, in load order. Some may be built in.
MODULES = """virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci
    netfs fscache 9pnet 9pnet_virtio 9p"""


@dataclass
class Result:
    returncode: int
    stdout: str
    stderr: str
    kernel_log: str


def build_folder(machine):
    folder = BUILD if machine == platform.machine() else BUILD / machine
    if not (folder / "lib/libcutriage.so").exists():
        pytest.skip(f"needs the build for {machine} that scripts/test --all makes")
    return folder


@cache
def sysroot(machine, *part):
    return installed_by("sysroot", machine, *part)


def kernel_image(machine, folder):
    (image,) = sysroot(machine, "kernel").glob("boot/vmlinu[xz]-*")
    _, magic, rest = image.read_bytes().rpartition(b"\xfd7zXZ\0\0\1")
    if machine != "x86_64" or not magic:
        return image
    # An emulated CPU would spend half of the boot on unpacking the image.
    (folder / "vmlinux").write_bytes(lzma.LZMADecompressor().decompress(magic + rest))
    return folder / "vmlinux"


def initramfs(machine, shares, folder):
    kernel = sysroot(machine, "kernel")
    tree = shutil.copytree(ROOT / "tests/vm", folder / "initramfs")
    (tree / "boot/modules").mkdir(parents=True)
    shutil.copy(kernel / "bin/busybox", tree / "boot")
    for order, name in enumerate(MODULES.split()):
        for module in kernel.glob(f"lib/modules/**/{name}.ko*"):
            shutil.copy(module, tree / f"boot/modules/{order:02}-{module.name}")
    (tree / "boot/shares").write_text("".join(f"{tag} {path}\n" for tag, path in shares.items()))
    pack = "chmod -R a+rX . && find . | cpio --quiet -o -H newc -R 0:0 >../initramfs.cpio"
    subprocess.run(pack, shell=True, cwd=tree, check=True)
    return folder / "initramfs.cpio"


def share_options(tag, path, readonly="on"):
    escaped = str(path).replace(",", ",,")
    return [
        "-virtfs",
        f"local,mount_tag={tag},path={escaped},security_model=none,multidevs=remap,"
        f"readonly={readonly}",
    ]


class Guest:
    def __init__(self, machine):
        emulator, console = EMULATORS[machine]
        if not shutil.which(emulator.split()[0]) or not shutil.which("cpio"):
            pytest.skip(f"needs {emulator.split()[0]} and cpio, which scripts/test --all installs")
        self.build = build_folder(machine)
        # The guest outlives the test that starts it, so its folder is not in that test's TMPDIR.
        self.folder = Path(tempfile.mkdtemp(prefix="guest-", dir=sysroot(machine).parent))
        self.exchange = self.folder / "exchange"
        self.exchange.mkdir()
        self.count = 0
        shares = {"checkout": ROOT, "build": self.build}
        self.process = subprocess.Popen(
            [
                *["setpriv", "--pdeathsig", "KILL", *emulator.split()],
                *["-accel", "tcg", "-smp", "2", "-m", "1536", "-no-reboot"],
                *["-nodefaults", "-display", "none", "-nic", "none", "-serial", "stdio"],
                *["-kernel", kernel_image(machine, self.folder)],
                *["-initrd", initramfs(machine, shares, self.folder)],
                *[
                    "-append",
                    f"console={console} loglevel=1 panic=-1 mitigations=off cryptomgr.notests",
                ],
                *share_options("usr", sysroot(machine) / "usr"),
                *share_options("exchange", self.exchange, readonly="off"),
                *[word for share in shares.items() for word in share_options(*share)],
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        )
        atexit.register(self.stop)
        self.await_ready(timeout=600)

    def stop(self):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def await_ready(self, timeout):
        console = b""
        deadline = time.monotonic() + timeout
        while b"guest: ready" not in console:
            left = max(deadline - time.monotonic(), 0)
            in_time = select.select([self.process.stdout], [], [], left)[0]
            text = os.read(self.process.stdout.fileno(), 4096) if in_time else b""
            if not text:
                self.stop()
                what = "ended" if in_time else f"did not answer within {timeout} s"
                pytest.fail(f"the guest {what}:\n{console.decode(errors='replace')[-4000:]}")
            console += text

    def run(self, script, files, timeout):
        self.count += 1
        folder = self.exchange / str(self.count)
        folder.mkdir()
        paths = f"ROOT={shlex.quote(str(ROOT))} BUILD={shlex.quote(str(self.build))}"
        (folder / "script").write_text(f'export {paths}; PATH="$BUILD/bin:$PATH"; {script}\n')
        with tarfile.open(folder / "files.tar", "w", format=tarfile.GNU_FORMAT) as archive:
            for name, content in {".job": "", **files}.items():
                data = content.encode() if isinstance(content, str) else content
                member = tarfile.TarInfo(name)
                member.size, member.mode = len(data), 0o755
                archive.addfile(member, io.BytesIO(data))

        self.process.stdin.write(f"{self.count}\n".encode())
        self.await_ready(timeout)
        subprocess.run(
            [
                "tar",
                "-xf",
                folder / "files.tar",
                "--no-same-owner",
                "--no-overwrite-dir",
                "--exclude=.job",
            ],
            check=True,
        )
        status, *texts = (
            (folder / name).read_text(errors="replace")
            for name in ("status", "stdout", "stderr", "kernel.log")
        )
        shutil.rmtree(folder)
        return Result(int(status), *texts)


running = {}


def run(machine, script, files=None, timeout=600):
    """`files` maps names to their content, as text or bytes."""
    if machine not in running or running[machine].process.poll() is not None:
        running[machine] = Guest(machine)
    return running[machine].run(script, files or {}, timeout)
