"""Real Jupyter kernels, driven as a front end drives them. They talk over Unix sockets."""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

import pytest
from jupyter_client.manager import KernelManager

from harness import conda
from harness.processes import wait_until
from harness.product import CUDASIM, cutriage, environment_with, flat

PATIENCE = 120
KERNELS = Path("jupyter data/kernels")
GPU = f"""\
import ctypes
cuda = ctypes.CDLL("{CUDASIM}/12/libcudart.so.12")
def allocate(mib):
    pointer = ctypes.c_void_p()
    if cuda.cudaMalloc(ctypes.byref(pointer), ctypes.c_size_t(mib << 20)) != 0:
        raise RuntimeError("CUDA error: out of memory")
    return pointer
"""
SEGFAULT = "import ctypes\nctypes.string_at(0)"
WAIT = "import time\nprint('begun', flush=True)\nwhile True: time.sleep(0.2)"


@pytest.fixture(autouse=True)
def own_jupyter(monkeypatch, tmp_path):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / KERNELS.parent))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))


def newest_ipykernel():
    return conda.environment("ipykernel", "python=3.13", "ipykernel=7")


def install(name="watched", python=sys.executable, **options):
    done = cutriage("kernel", "install", "--python", python, "--name", name, **options)
    assert (done.returncode, done.stderr) == (0, "")


def recordings():
    return sorted(Path(os.environ["XDG_STATE_HOME"]).glob("cutriage/kernels/*"))


def answers(message, request):
    return message["parent_header"].get("msg_id") == request


class Notebook:
    def __init__(self, sockets, kernel, variables):
        self.log = Path(sockets, "server.log")
        self.manager = KernelManager(
            kernel_name=kernel,
            transport="ipc",
            ip=f"{sockets}/k",
            connection_file=f"{sockets}/kernel.json",
            shutdown_wait_time=PATIENCE,
        )
        self.output = self.log.open("ab")
        self.manager.start_kernel(env=variables, stdout=self.output, stderr=self.output)
        self.connect()

    def connect(self):
        self.client = self.manager.client()
        self.client.start_channels(hb=False)
        self.client.wait_for_ready(PATIENCE)

    def run(self, code, **options):
        """The cell's output on one line. An exception gives only its type and message."""
        shown = []

        def take(message):
            content = message["content"]
            if message["msg_type"] == "stream":
                shown.append(content["text"])
            elif message["msg_type"] == "error":
                shown.append(f"{content['ename']}: {content['evalue']}\n")

        self.client.execute_interactive(
            code, output_hook=take, timeout=PATIENCE, stop_on_error=False, **options
        )
        self.text = "".join(shown)
        return flat(self.text)

    def pid(self):
        return int(self.run("print(__import__('os').getpid())", store_history=False))

    def begin(self, code):
        """Returns once the cell has printed something."""
        request = self.client.execute(code, stop_on_error=False)
        while True:
            message = self.client.get_iopub_msg(timeout=PATIENCE)
            if message["msg_type"] == "stream" and answers(message, request):
                return request

    def reply_to(self, request):
        """Skips other replies: after a slow start, those to wait_for_ready are still queued."""
        while not answers(message := self.client.get_shell_msg(timeout=PATIENCE), request):
            pass
        return message["content"]

    def restart(self, now=False):
        self.client.stop_channels()
        self.manager.restart_kernel(now=now)
        self.connect()

    def restart_when_dead(self):
        """Waits for the Jupyter kernel to die and restarts it, as Jupyter's restarter does."""
        wait_until(lambda: not self.manager.is_alive(), within=PATIENCE)
        self.restart(now=True)

    def die_of(self, code):
        self.client.execute(code)
        self.restart_when_dead()

    def shut_down(self, now=False):
        self.client.stop_channels()
        if self.manager.has_kernel:
            self.manager.shutdown_kernel(now=now)


@contextlib.contextmanager
def opened(name="train.ipynb", kernel="watched", env=None):
    """Starts a Jupyter kernel. `name` is the notebook in JPY_SESSION_NAME, or None to omit it."""
    extra = {**(env or {}), **({"JPY_SESSION_NAME": Path(name).resolve()} if name else {})}
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="kernel-", dir="/tmp") as sockets:
        notebook = Notebook(sockets, kernel, environment_with(extra))
        try:
            yield notebook
        finally:
            notebook.shut_down(now=True)
            notebook.output.close()
