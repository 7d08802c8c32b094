"""The HTML report in real Chromium."""

import sys
from pathlib import Path

import pytest

from harness import hostile
from harness.browser import NARROW, WIDE, chromium
from harness.gpus import JOB, PROFILER, held, machine
from harness.hangs import as_ranks, script, watched_for_hang
from harness.host_memory import sequences
from harness.product import INCIDENTS, ROOT, SAMPLES, cutriage, execute, supervised

pytestmark = pytest.mark.slow
TAB, ENTER = "\t", "\n"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


def stored_page():
    (page,) = Path("out").rglob("report.html")
    return page


def look_at(browser, page):
    """In each scheme and width. Returns the ids of its sections."""
    backgrounds = set()
    for width, scheme in ((NARROW, "dark"), (WIDE, "light")):
        browser.show(page, width, scheme)
        backgrounds.add(browser.value("getComputedStyle(document.body).backgroundColor"))
        browser.each("details", "e.open = true")
        assert not browser.overflows()
    assert len(backgrounds) == 2
    assert all(browser.each("a", "document.querySelector(e.hash) !== null"))
    return browser.each("section", "e.id")


def held_by_another():
    with held(machine(gpus=2)):
        supervised(JOB, "need_half", env=machine(gpus=2))


def killed_while_loading():
    sequences(600, "--length", "2000")


def large_model():
    supervised(JOB, "train_steadily", "fill", env=machine())


def crash_under_profiler():
    supervised(SAMPLES / "training_loop", env={**PROFILER, "CUDASIM_PROFILER_FAULT": 3})


@pytest.mark.parametrize(
    ("log", "cause", "selector", "shown"),
    [
        ("held", ["gpu-oom.other-process"], "#holders li", "14.7 GiB pid 58211: python3"),
        ("killed", ["host-oom.killed"], "#logs mark", "Killed"),
        ("two-gpus", [], "#holders li", "8.11 GiB in use"),
        ("large-model", ["gpu-oom"], "#fixes li", "checkpointing"),
        ("power8", ["crash.driver"], "#stack code", "cudaStreamSynchronize"),
    ],
)
def test_the_page_of_each_incidents_log(browser, log, cause, selector, shown):
    cutriage("analyze", "--format", "html", "-o", "page.html", INCIDENTS / f"{log}.log")
    look_at(browser, "page.html")
    assert browser.each(".cause") == cause
    assert any(shown in text for text in browser.each(selector))


@pytest.mark.parametrize(
    ("enact", "cause", "selector", "shown"),
    [
        (held_by_another, "gpu-oom.other-process", "#holders li", "800 MiB pid"),
        (killed_while_loading, "host-oom.alloc-failed", "#stack mark", "dense.astype(np.int64)"),
        (large_model, "gpu-oom.capacity", "#memory .moment", "ran out"),
        (
            crash_under_profiler,
            "profiler.crash",
            "#calls tbody tr",
            "cudaStreamSynchronizein flight",
        ),
    ],
)
def test_the_page_of_each_incidents_recording(browser, enact, cause, selector, shown):
    enact()
    found = look_at(browser, stored_page())
    assert found[:3] == ["fixes", "evidence", "memory" if "oom" in cause else "stack"]
    assert {"sites", "stack", "environment"} <= set(found)
    assert browser.each(".cause") == [cause]
    assert any(shown in text for text in browser.each(selector))


def test_a_large_job_has_a_cell_for_each_rank(browser):
    execute(sys.executable, ROOT / "bench/many_ranks.py", "--keep", "out", 96).check_returncode()
    cutriage("analyze", "--format", "html", "-o", "page.html", "out")
    look_at(browser, "page.html")
    assert len(browser.each(".ranks > span")) == 96
    assert browser.each(".ranks .first", "e.title") == ["rank 37"]
    assert "| `37` | failed first |" in cutriage("analyze", "--format", "markdown", "out").stdout


def test_a_hang_shows_the_line_of_the_odd_rank(browser):
    source = """
        import os, signal, time
        def evaluate(): signal.pause()
        def wait_for_file(): time.sleep(600)
        evaluate() if os.environ["RANK"] == "1" else wait_for_file()
    """
    watched_for_hang(*as_ranks(3, *script(source)))
    look_at(browser, stored_page())
    assert browser.each(".branch.odd p b") == ["rank 1"]
    assert "def evaluate(): signal.pause()" in browser.each(".branch.odd .lines")[0]
    assert "the odd one out" in cutriage("analyze", "--format", "markdown", "out").stdout


def test_confirm_shows_each_experiment(browser):
    env = {**PROFILER, "CUDASIM_PROFILER_FAULT": 3}
    cutriage(
        "confirm", "--format", "html", "-o", "page.html", "--", SAMPLES / "training_loop", env=env
    )
    look_at(browser, "page.html")
    assert browser.each(".verdict b") == ["confirmed"]
    assert browser.each("#experiments tbody tr + tr td")[:2] == ["profiler", "confirmed"]


def test_the_keyboard_widens_a_call_site_and_unfolds_frames(browser):
    large_model()
    browser.show(stored_page())
    narrow = "document.querySelector('.flame li + li > div')"
    before = browser.value(f"{narrow}.offsetWidth")

    def tab_to(element):
        for _ in range(50):
            if browser.value(f"document.activeElement === {element}"):
                return
            browser.press(TAB)
        pytest.fail(f"Tab does not reach {element}")

    tab_to(narrow)
    assert browser.value(f"{narrow}.offsetWidth") > 3 * before
    tab_to("document.querySelector('#stack summary')")
    browser.press(ENTER)
    assert browser.each("#stack details", "e.open")[0]


@pytest.mark.parametrize("ending", ["raise", "crash"])
def test_hostile_text_runs_nothing_and_loads_nothing(browser, ending):
    hostile.run(ending)
    look_at(browser, stored_page())
    assert browser.each("img, script") == []
    assert "<script>alert(1)</script>" in browser.value("document.body.innerText")
