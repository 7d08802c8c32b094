"""Logs that are long enough for their routine lines to be skimmed."""

from pathlib import Path

import pytest

from harness.product import analyze_text, cause

STEPS = 60_000
TRACEBACK = """\
Traceback (most recent call last):
  File "train.py", line 7, in <module>
    main()
KeyError: 'labels'
"""


def lines_that_fit(rule, report):
    return [event["line"] for event in report["events"] if event["rule"] == rule]


def steps(count=STEPS, end="\n", more=lambda _step: ""):
    return "".join(f"step {n} loss={n % 977 / 100:.3f}{more(n)}{end}" for n in range(count))


@pytest.mark.parametrize(("end", "lines"), [("\n", STEPS), ("\r\n", STEPS), ("\r", 1)])
def test_a_failure_keeps_its_line_number(end, lines):
    report = analyze_text(steps(end=end) + ("\n" if end == "\r" else "") + TRACEBACK)
    assert report["diagnoses"][0]["evidence"][0]["line"] == lines + 4


def test_a_line_that_differs_only_in_a_digit_is_read():
    Path("rules").mkdir()
    Path("rules/mine.yaml").write_text(
        """
causes: {site.fan: A fan has stopped.}
rules:
  - {id: fan, cause: site.fan, pattern: 'fan state 7', confidence: certain, summary: A fan stopped.,
     examples: {match: [fan state 7], no_match: [fan state 1]}}
"""
    )
    routine = "checked the hardware, fan state 1\n" * STEPS
    report = analyze_text(routine + routine[:34].replace("1", "7") + routine, "--rules", "rules")
    assert cause(report) == "site.fan"
    assert report["diagnoses"][0]["evidence"][0]["line"] == STEPS + 1


def test_skimmed_lines_count_as_progress():
    log = steps() + "RuntimeError: CUDA error: out of memory\n" + steps() + TRACEBACK
    assert [each["cause"] for each in analyze_text(log)["diagnoses"]] == ["app.error"]


@pytest.mark.parametrize("ranks", [1, 8])
def test_a_slow_leak_shows_however_long_the_log_is(ranks):
    def log(growth):
        lines = (
            f"[rank{n % ranks}]: step {n // ranks} GPU memory: {9000 + n * growth // 100} MiB\n"
            for n in range(8 * STEPS)
        )
        return "".join(lines) + "RuntimeError: CUDA error: out of memory\n"

    assert cause(analyze_text(log(1))) == "gpu-oom.leak"
    assert cause(analyze_text(log(0))) == "gpu-oom"


@pytest.mark.parametrize(
    ("line", "base"), [("checked the data, shard {}!", "x"), ("{}: checked all of the data", "d")]
)
def test_a_line_whose_id_is_a_word_of_a_rule_is_read(line, base):
    Path("rules").mkdir()
    Path("rules/mine.yaml").write_text(
        """
causes: {site.shard: A shard is dead.}
rules:
  - {id: shard, cause: site.shard, pattern: 'dead[!:]', confidence: certain, summary: Dead.}
"""
    )
    routine = "".join(line.format(f"{n % 9999:04{base}}") + "\n" for n in range(STEPS))
    log = routine + line.format("dead") + "\n" + routine
    report = analyze_text(log, "--rules", "rules", "--explain")
    assert lines_that_fit("shard", report) == [STEPS + 1]
    assert [each["cause"] for each in report["survived"]] == ["site.shard"]
