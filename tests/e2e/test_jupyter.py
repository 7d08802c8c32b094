"""The wrapped kernel, with a real ipykernel and jupyter_client."""

import json
import os
import re
import shutil
import signal
import sys
import textwrap
from pathlib import Path

import pytest

from harness import conda, frameworks
from harness.gpus import machine
from harness.notebooks import GPU, PATIENCE, SEGFAULT, install, opened, recordings
from harness.processes import has_ended, wait_until
from harness.product import (
    CUTRIAGE,
    INJECTOR,
    analyze,
    assert_one_line,
    cause,
    cutriage,
    execute,
    flat,
    parsed,
    supervised,
)

slow = pytest.mark.slow
KERNELS = Path("jupyter data/kernels")
WAIT = "import time\nprint('begun', flush=True)\nwhile True: time.sleep(0.2)"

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


@pytest.fixture(autouse=True)
def _own_jupyter(monkeypatch, tmp_path):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / KERNELS.parent))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))


def newest_ipykernel():
    return conda.environment("ipykernel", "python=3.13", "ipykernel=7")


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
def test_a_sigkill_is_told_once_and_only_to_its_own_notebook():
    install()
    with opened() as notebook:
        pid = notebook.pid()
        notebook.begin(WAIT)
        notebook.manager.interrupt_kernel()
        notebook.begin("password = 'hunter2hunter2'\n" + WAIT)
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not notebook.manager.is_alive(), within=PATIENCE)
        with opened("other.ipynb") as other:
            assert other.run("print(1)") == "1"
            assert other.run("%cutriage") == "cutriage: No cell of this kernel has failed."
            other.shut_down()
    (folder,) = recordings()
    assert not any(b"hunter2" in file.read_bytes() for file in folder.iterdir())

    # A new session has another connection file.
    with opened() as notebook:
        shown = notebook.run("%cutriage")
        assert shown.startswith("A Jupyter kernel of train.ipynb died ")
        assert shown.count("killed with SIGKILL") == 1
        assert "was running In[2], which starts with: password = " in shown
        assert "interrupted" not in shown
        notebook.restart()
        assert notebook.run("print(1)") == "1"
        assert "killed with SIGKILL" in notebook.run("%cutriage")


@slow
def test_where_notebooks_have_no_names_a_death_is_only_mentioned():
    install()
    with opened(name=None) as notebook:
        notebook.client.execute(SEGFAULT)
        wait_until(lambda: not notebook.manager.is_alive(), within=PATIENCE)
        with opened(name=None) as other:
            shown = other.run("print(1)")
            assert shown.endswith("If it was this notebook's, %cutriage shows why. 1")
            assert "SIGSEGV" not in shown
            shown = other.run("%cutriage")
            assert "It may have been another notebook's." in shown
            assert "SIGSEGV" in shown
        notebook.restart_when_dead()
        assert notebook.run("pass").startswith("This notebook's kernel died ")


def test_an_interrupt_by_message_reaches_the_cells_child():
    install()
    spec = KERNELS / "watched/kernel.json"
    spec.write_text(json.dumps({**json.loads(spec.read_text()), "interrupt_mode": "message"}))
    child = "exec sh -c ': >begun; exec sleep 600'"
    with opened() as notebook:
        request = notebook.client.execute(f"status = __import__('os').system({child!r})")
        wait_until(Path("begun").exists, within=PATIENCE)
        notebook.manager.interrupt_kernel()
        notebook.reply_to(request)
        assert notebook.run("print(status)") == str(int(signal.SIGINT))


@slow
def test_interrupt_and_restart_work_and_leave_nothing():
    install()
    with opened() as notebook:
        request = notebook.begin(WAIT)
        notebook.manager.interrupt_kernel()
        assert notebook.reply_to(request)["ename"] == "KeyboardInterrupt"
        assert "In[1], line" in notebook.run("%cutriage")

        notebook.restart()
        assert (notebook.run("print(1)"), len(recordings())) == ("1", 1)

        # It keeps the GIL, and so never sees the request to shut down. Jupyter sends SIGTERM.
        notebook.client.execute(
            "import ctypes, signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"
            "ctypes.PyDLL(None).system(b'touch stuck; trap \"\" INT; exec sleep 600')"
        )
        wait_until(Path("stuck").exists, within=PATIENCE)
        notebook.manager.shutdown_wait_time = 4
        notebook.restart()
        notebook.manager.shutdown_wait_time = 120
        shown = notebook.run("print(2)")
        # On a busy machine Jupyter's SIGKILL may come before cutriage is done.
        assert shown == "2" or "Nothing shows a failure." in shown

        notebook.restart(now=True)
        assert (notebook.run("print(3)"), len(recordings())) == ("3", 1)

        notebook.run("import atexit, os\n_ = atexit.register(os.abort)")
        notebook.shut_down()
        assert "cutriage:" not in notebook.log.read_text()
    assert recordings() == []
    assert list(Path(os.environ["TMPDIR"]).glob("cutriage-*")) == []
    assert not Path("cutriage-runs").exists()


@slow
def test_a_kill_of_all_its_processes_names_the_cell_and_claims_no_failure():
    install()
    with opened(env=machine()) as notebook:
        notebook.begin(GPU + "try: allocate(2000)\nexcept RuntimeError: pass\n" + WAIT)
        notebook.manager.signal_kernel(signal.SIGKILL)
        notebook.restart_when_dead()
        assert cutriage("analyze").returncode == 2
        shown = notebook.run("pass")
        assert "Nothing shows a failure. It was running In[1]" in shown
        assert len(recordings()) == 1

        # With cutriage stopped, the crash is recorded and nothing is there to report it.
        pid = notebook.pid()
        os.kill(notebook.manager.provisioner.pid, signal.SIGSTOP)
        notebook.client.execute(SEGFAULT)
        (folder,) = recordings()
        wait_until(
            lambda: has_ended(pid) or cause(analyze(folder)) == "crash.native", within=PATIENCE
        )
        notebook.restart(now=True)
        assert "(In[2], line 2). crash.native" in notebook.run("pass")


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
def test_an_interrupt_while_the_verdict_is_fetched_stops_the_cell():
    install()
    Path("sluggish").write_text(
        f'#!/bin/sh\n[ "$2" != news ] || {{ : >asked; exec sleep 600; }}\nexec "{CUTRIAGE}" "$@"\n'
    )
    Path("sluggish").chmod(0o755)
    file = KERNELS / "watched/kernel.json"
    spec = json.loads(file.read_text())
    spec["metadata"]["cutriage"]["program"] = str(Path("sluggish").resolve())
    file.write_text(json.dumps(spec))
    with opened() as notebook:
        request = notebook.client.execute("trained = True", stop_on_error=False)
        wait_until(Path("asked").exists, within=PATIENCE)
        notebook.manager.interrupt_kernel()
        assert notebook.reply_to(request).get("ename") == "KeyboardInterrupt"
        assert notebook.run("print('trained' in dir())") == "False"


@slow
def test_the_death_of_a_kernel_that_a_cell_started_is_not_the_notebooks():
    install()
    server = (
        "from harness import notebooks, processes\n"
        "with notebooks.opened(name=None) as inner:\n"
        "    inner.client.execute(notebooks.SEGFAULT)\n"
        "    processes.wait_until(lambda: not inner.manager.is_alive(), notebooks.PATIENCE)"
    )
    inherited = {"JPY_SESSION_NAME": Path("train.ipynb").resolve()}
    execute(sys.executable, "-c", server, env={"PYTHONPATH": Path(__file__).parent, **inherited})
    assert len(recordings()) == 1
    with opened("train.ipynb") as notebook:
        assert notebook.run("%cutriage") == "cutriage: No cell of this kernel has failed."


@slow
def test_a_damaged_kernelspec_still_gives_a_kernel_and_can_be_installed_again():
    install()
    file = KERNELS / "watched/kernel.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), "metadata": {}}))
    with opened() as notebook:
        assert "lost its metadata; run cutriage kernel install again" in notebook.run("%cutriage")
        install()
        (KERNELS / "watched/cutriage_variables.py").unlink()
        notebook.restart(now=True)
        assert (notebook.run("print(1)"), len(recordings())) == ("1", 1)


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


@slow
def test_the_kernel_ends_with_a_server_that_is_killed():
    install(python=newest_ipykernel() / "bin/python")
    server = (
        "import os\n"
        "from harness import notebooks\n"
        "with notebooks.opened() as notebook:\n"
        "    print(notebook.pid(), notebook.log.parent, flush=True)\n"
        "    os.kill(os.getpid(), 9)"
    )
    done = execute(sys.executable, "-c", server, env={"PYTHONPATH": Path(__file__).parent})
    pid, sockets = done.stdout.split()
    wait_until(lambda: has_ended(pid) and not recordings(), within=PATIENCE)
    shutil.rmtree(sockets)


@slow
def test_a_kernel_outlasts_the_cutriage_that_installed_it():
    for folder, file in (("bin", CUTRIAGE), ("lib", INJECTOR)):
        Path("my tools", folder).mkdir(parents=True)
        shutil.copy(file, Path("my tools", folder))
    command = ["kernel", "install", "--python", sys.executable, "--name", "watched"]
    assert execute("my tools/bin/cutriage", *command).returncode == 0
    with opened() as notebook:
        assert notebook.run("%cutriage") == "cutriage: No cell of this kernel has failed."
        shutil.rmtree("my tools")
        notebook.restart()
        assert "run cutriage kernel install again" in notebook.run("%cutriage")


@slow
def test_installing_and_removing_spare_what_is_not_ours():
    def kernel(*arguments, python=sys.executable):
        return cutriage("kernel", *arguments, "--python", python)

    theirs = KERNELS / "theirs/kernel.json"
    theirs.parent.mkdir(parents=True)
    theirs.write_text('{"argv": ["R"], "display_name": "R", "language": "R"}')
    assert_one_line(kernel("install", "--name", "Theirs"), 2, "is another kernel")
    assert_one_line(kernel("install", "--name", "python3"), 2, "is another kernel")
    assert_one_line(kernel("install", "--name", "../x"), 2, "'../x'")
    assert_one_line(kernel("remove", "--name", "theirs"), 2, "leaves it alone")
    assert_one_line(kernel("install", python="no-such-python"), 2, "'no-such-python'")
    old = conda.environment("python3.7", "python=3.7") / "bin/python"
    assert_one_line(kernel("install", python=old), 2, "needs Python 3.8 or later")

    # Two environments of one name, and one without ipykernel.
    venv = [sys.executable, "-m", "venv", "--without-pip"]
    execute(*venv, "bare")
    execute(*venv, "--system-site-packages", "a/train", "b/train")
    assert_one_line(kernel("install", python="bare/bin/python"), 2, "cannot import ipykernel")
    path = {"PATH": f"{Path('a/train/bin').resolve()}:{os.environ['PATH']}"}
    assert "'cutriage-train'" in cutriage("kernel", "install", env=path).stdout
    assert "'cutriage-train-" in kernel("install", python="b/train/bin/python").stdout

    file = KERNELS / "cutriage-train/kernel.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), "env": {"MINE": "1"}}))
    assert cutriage("kernel", "install", env=path).returncode == 0
    spec = json.loads(file.read_text())
    assert (spec["env"], spec["display_name"]) == ({"MINE": "1"}, "train (cutriage)")
    assert spec["argv"][0].endswith("a/train/bin/python3")

    assert cutriage("kernel", "remove", env=path).returncode == 0
    assert kernel("remove", python="b/train/bin/python").returncode == 0
    assert_one_line(kernel("remove"), 2, "there is no kernel")
    assert list(KERNELS.rglob("*")) == [theirs.parent, theirs]
    assert "argv" in theirs.read_text()
