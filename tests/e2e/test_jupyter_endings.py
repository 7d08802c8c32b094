"""A watched Jupyter kernel that dies, is interrupted or restarts, and whom it is told to."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from harness.gpus import machine
from harness.notebooks import (
    GPU,
    KERNELS,
    PATIENCE,
    SEGFAULT,
    WAIT,
    install,
    newest_ipykernel,
    opened,
    own_jupyter,  # noqa: F401
    recordings,
)
from harness.processes import has_ended, wait_until
from harness.product import (
    CUTRIAGE,
    analyze,
    cause,
    cutriage,
    execute,
)

slow = pytest.mark.slow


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
