"""What a watched kernel says of its cells and GPU memory, with a real ipykernel."""

import json
import re
import sys
import textwrap
from pathlib import Path

import pytest

from harness import frameworks
from harness.gpus import machine
from harness.notebooks import (
    GPU,
    PATIENCE,
    SEGFAULT,
    WAIT,
    install,
    newest_ipykernel,
    opened,
    own_jupyter,  # noqa: F401
    recordings,
)
from harness.processes import wait_until
from harness.product import (
    cause,
    cutriage,
    flat,
    parsed,
    supervised,
)

slow = pytest.mark.slow

# On a busy machine the look at the GPUs may take longer than a report waits.
RUN_OUT_AND_AWAIT_THE_LOOK = """
    import json, os, pathlib, time
    file = pathlib.Path(os.environ["CUTRIAGE_JOB_FOLDER"], "gpus.json")
    began = time.time_ns()
    try:
        allocate(400)
    finally:
        while not file.exists() or not any(
            look["began_ns"] > began and look["ended_ns"]
            for look in json.loads(file.read_text())["looks"]
        ):
            time.sleep(0.02)
"""


def tell_the_story():
    with opened(env=machine()) as notebook:
        assert notebook.run(GPU) == ""
        notebook.run("weights = allocate(600)")
        assert "out of memory" in notebook.run("small = allocate(300)\nlarge = allocate(200)")
        notebook.run("cuda.cudaFree(weights)\nlarge = allocate(200)")
        shown = notebook.run("%cutriage")
        assert shown.startswith("The last error was in In[3]. cutriage: ")
        assert "gpu-oom.capacity" in shown
        assert "stack allocate In[1], line 6 <module> In[3], line 2 " in shown
        assert "holders 600 MiB allocate In[1], line 5, from In[2], line 1" in shown
        assert "ipykernel" not in shown
        assert "prove it" not in shown

        # The OOM is still in the recording, and has nothing to do with this.
        notebook.die_of(SEGFAULT)
        assert notebook.run("print('hidden')", store_history=False) == "hidden"
        shown = notebook.run("print('next')")
        assert shown.startswith("This notebook's kernel died ")
        assert "It was running In[6], which starts with: import ctypes" in shown
        assert "called from <module> (In[6], line 2). crash.native, certain" in shown
        assert "gpu-oom" not in shown
        assert shown.endswith("next")
        assert notebook.run("print('again')") == "again"
        notebook.shut_down()
    assert len(recordings()) == 1


@pytest.mark.slow
def test_an_oom_is_explained_inline_and_a_segfault_in_the_next_kernel():
    install()
    tell_the_story()
    done = cutriage("analyze")
    assert str(recordings()[0]) in done.stderr
    assert "The Jupyter kernel of train.ipynb was running In[6]" in flat(done.stdout)
    assert cutriage("clean", "--older-than", "0s").returncode == 0
    assert recordings() == []


@slow
def test_the_same_with_the_newest_ipykernel():
    install(python=newest_ipykernel() / "bin/python")
    tell_the_story()


@slow
def test_a_kernel_heeds_the_spool_and_the_off_switch_and_no_hang_timeout():
    install()
    variables = {"CUTRIAGE_SPOOL": Path("spool").resolve(), "CUTRIAGE_HANG_TIMEOUT": "100ms"}
    with opened(env={**variables, "CUTRIAGE_TRACE": "alwyas"}) as notebook:
        assert "CUTRIAGE_TRACE is none of" in notebook.log.read_text()
        notebook.run("import time\ntime.sleep(1)\n{}['loss']")
        assert "KeyError in <module> (In[1], line 3)" in notebook.run("%cutriage")
        assert len(list(Path("spool").glob("*/notebook.json"))) == 1
        notebook.die_of(SEGFAULT)
        assert "(In[3], line 2). crash.native" in notebook.run("pass")
        notebook.shut_down()
    assert (len(recordings()), list(Path("spool").iterdir())) == (1, [])
    with opened(env={"CUTRIAGE_OFF": 1}) as notebook:
        assert "does not watch this kernel: CUTRIAGE_OFF" in notebook.run("%cutriage")
        assert notebook.pid() == notebook.manager.provisioner.pid


@slow
def test_a_gpu_kernels_fault_explains_only_the_later_cells_that_meet_it():
    install()
    with opened(env=machine(bad_kernel="700:scatter")) as notebook:
        notebook.run(GPU + "allocate(1)\ndriver = ctypes.CDLL('libcuda.so.1')")
        notebook.run(
            "kernel = ctypes.c_void_p()\n"
            "driver.cuModuleGetFunction(ctypes.byref(kernel), None, b'scatter_rows')\n"
            "driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None)\n"
            "status = driver.cuCtxSynchronize()"
        )
        assert notebook.run("print(status)") == "700"
        # As libraries do, this names the wrong error.
        assert "out of memory" in notebook.run("allocate(1)")
        shown = notebook.run("%cutriage")
        assert shown.startswith("The last error was in In[4]. ")
        assert "illegal-address" in shown
        assert "In[2], line 4" in shown
        assert "gpu-oom" not in shown
        assert "faulted before this cell. CUDA calls will fail until you restart" in shown

        notebook.run("misspelt")
        shown = notebook.run("%cutriage")
        assert "raised NameError in <module> (In[6], line 1)" in shown
        assert ("illegal-address" in shown, "faulted before this cell" in shown) == (False, True)

        notebook.die_of(SEGFAULT)
        shown = notebook.run("pass")
        assert ("crash.native" in shown, "illegal-address" in shown) == (True, False)
        assert ("faulted before this cell" in shown, "restart" in shown) == (True, False)


@slow
def test_the_kernels_account_of_itself_is_never_of_another_cell():
    install()
    with opened() as notebook:
        notebook.run(
            "import json, os, pathlib, threading\n"
            "file = pathlib.Path(os.environ['CUTRIAGE_JOB_FOLDER'], 'notebook.json')\n"
            "def tell():\n"
            "    now = json.loads(file.read_text())['activity']\n"
            "    print('running', now['is_running'], now.get('first_line'))"
        )
        (folder,) = recordings()

        shown = notebook.run(
            "# outer\nget_ipython().run_cell('0', store_history=True)\ntell()\n1/0"
        )
        assert "running True # outer" in shown
        assert "ZeroDivisionError" in notebook.run("%cutriage")

        shown = notebook.run(
            "# threaded\n"
            "other = threading.Thread(target=get_ipython().run_cell, args=['pass', True])\n"
            "other.start(); other.join(); tell()"
        )
        assert "running True # threaded" in shown

        shown = notebook.run(
            "# forked\n"
            "if os.fork(): os.wait(); tell()\n"
            "else: get_ipython().events.register('post_run_cell', lambda _: os._exit(0))"
        )
        assert "running True # forked" in shown

        # As on a full disk, no new file can be made.
        (folder / "notebook.json.part").mkdir()
        assert notebook.run("tell()") == "running True tell()"
        (folder / "notebook.json.part").rmdir()

        (folder / "notes.txt").write_text("mine")
        notebook.restart(now=True)
        notebook.run("pass")
        assert (folder / "notes.txt").read_text() == "mine"


@slow
def test_other_errors_are_explained_and_earlier_ones_are_left_out():
    install()
    with opened(env=machine()) as notebook:
        notebook.run(GPU)
        notebook.run("allocate(2000)")
        assert "gpu-oom.huge-request" in notebook.run("%cutriage")
        notebook.run("pass\nraise RuntimeError('stale \\udc80 shard, password=hunter2hunter2')")
        notebook.run("%no_such_magic")
        shown = notebook.run("%cutriage")
        assert "raised RuntimeError in <module> (In[4], line 2)" in shown
        assert ("hunter2" in shown, "gpu-oom" in shown) == (False, False)

        notebook.run("%%capture\nblock = bytearray(1 << 50)")
        notebook.run("%cutriage --format json")
        report = parsed(notebook.text)
        assert cause(report).startswith("host-oom")
        assert report["diagnoses"][0]["stack"][-1]["file"] == "In[7]"
        assert "unknown option '--frob'; see %cutriage --help" in notebook.run("%cutriage --frob")
        assert "unexpected 'last'; see %cutriage --help" in notebook.run("%cutriage last")
        notebook.run(f"%env HOME={Path.cwd()}\n%cutriage --format json -o ~/report.json")
        assert json.loads(Path("report.json").read_text())["diagnoses"]
        assert "--anonymize" in notebook.run("%cutriage --help")

        notebook.run("class stop(Exception): pass\nraise stop")
        assert "Nothing was recorded that its traceback" in notebook.run("%cutriage")

        shown = notebook.run("import sys\nprint([p for p in sys.path if 'jupyter data' in p])")
        assert shown == "[]"


@slow
@pytest.mark.parametrize(("kernel", "off"), [("watched", 0), ("watched", 1), ("python3", 1)])
def test_a_kernel_that_holds_the_gpu_is_called_idle_only_when_it_is(kernel, off):
    if off and not Path("/proc/self/wchan").exists():
        pytest.skip("this Linux does not say where a thread waits")
    install()
    gpu = machine()

    Path("job.py").write_text(GPU + textwrap.dedent(RUN_OUT_AND_AWAIT_THE_LOOK))

    def verdict():
        return flat(supervised(sys.executable, "job.py", env=gpu).stderr)

    with opened("old.ipynb", kernel, {**gpu, "CUTRIAGE_OFF": off}) as notebook:
        pid = notebook.pid()
        notebook.run(GPU + "model = allocate(800)")
        idle = f"An idle Jupyter kernel of yours, old.ipynb (pid {pid}), holds 8"
        wait_until(lambda: idle in verdict(), within=PATIENCE)
        shown = flat(cutriage("analyze", "out").stdout)
        assert ("has run no cell for" in shown) == (not off)
        assert "Shut down that kernel in Jupyter" in shown

        at_work = f"A Jupyter kernel of yours, old.ipynb (pid {pid}), holds 8"
        notebook.begin(WAIT)
        shown = verdict()
        assert (at_work in shown, "idle jupyter" in shown.lower()) == (True, False)
        notebook.manager.interrupt_kernel()

        notebook.run(
            "import hashlib, threading\n"
            "train = lambda: hashlib.pbkdf2_hmac('sha256', b'', b'', 2_000_000_000)\n"
            "threading.Thread(target=train, daemon=True).start()"
        )
        shown = verdict()
        assert (at_work in shown, "idle jupyter" in shown.lower()) == (True, False)


@slow
def test_pytorchs_oom_names_the_variables_that_hold_the_memory():
    (packages,) = newest_ipykernel().glob("lib/python3.13/site-packages")
    borrowed = {"PYTHONPATH": packages}
    install(python=frameworks.python(), env=borrowed)
    with opened(env={**frameworks.simulated(), **borrowed}) as notebook:
        notebook.run(
            "import torch\n"
            "def mib(n): return torch.empty(n << 20, dtype=torch.uint8, device='cuda')\n"
            "model = torch.nn.Module()\n"
            "model.register_buffer('table', mib(400))\n"
            "view = model.table[:10]"
        )
        notebook.run("class Batch:\n    data = None\nb = Batch()\nb.data = mib(200)\nb")
        notebook.run("del b\ndef step():\n    activations = mib(100)\n    return mib(500)\nstep()")
        shown = notebook.run("%cutriage")
        assert "gpu-oom.capacity" in shown
        assert "step In[3], line 4" in shown
        assert "model (400 MiB), Out[2] (200 MiB), the last traceback (100 MiB)." in shown
        assert re.search(r"400 MiB +other +In\[1\], line 2", shown), shown
