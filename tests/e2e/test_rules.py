"""The rule engine, through rule files as a user would write them."""

import json
import re
from pathlib import Path

import pytest
import yaml

from harness.product import ROOT, analyze_text, assert_golden, assert_one_line, cause, cutriage

OWN_RULE = r"""
causes:
  site.quota: The team's GPU quota is used up.
rules:
  - id: quota
    cause: site.quota
    pattern: 'quota: (?P<used>{size}) of (?P<allowed>{size})'
    fields: {used: bytes, allowed: bytes}
    when: used >= allowed
    confidence: certain
    retry: true
    summary: '{used} is {size(used - allowed)} over the {{quota}}.'
    fixes:
      - {when: 'used > 2 * allowed', text: Ask for more.}
      - Wait.
    examples:
      match: ['quota: 3GiB of 2GiB']
      no_match: ['quota: 1GiB of 2GiB']
"""


def write_rules(text):
    Path("mine").mkdir()
    Path("mine/site.yaml").write_text(text)


def test_every_built_in_rule_passes_its_examples():
    done = cutriage("rules", "check")
    assert done.returncode == 0, done.stdout
    assert done.stdout.endswith(" examples run, 0 problems\n")


def test_no_two_built_in_files_define_one_name():
    files = [yaml.safe_load(path.read_text()) for path in (ROOT / "rules").glob("*.yaml")]
    names = [name for file in files if "define" in file for name in file["define"]]
    assert [name for name in names if names.count(name) > 1] == []


def alternatives(pattern: str) -> list[str]:
    """The parts between the bars that stand outside all brackets, as Python's re reads them."""
    flags = "(?i)" if pattern.startswith("(?i)") else ""
    pattern = re.sub(r"\(\?P<\w+>", "(?:", pattern.removeprefix(flags))
    pattern = pattern.replace("{size}", r"[\d.,]+ ?\w*").replace("{number}", r"\S+")
    parts, depth = [flags], 0
    for token in re.findall(r"\\.|\[(?:\\.|[^\]])+\]|.", pattern):
        depth += (token == "(") - (token == ")")
        if token == "|" and depth == 0:
            parts.append(flags)
        else:
            parts[-1] += token
    return parts


def test_built_in_patterns_are_short_and_each_alternative_has_an_example():
    files = [yaml.safe_load(path.read_text()) for path in ROOT.glob("rules/*.yaml")]
    entries = [
        entry
        for sections in files
        for entry in sections.get("messages", []) + sections.get("rules", [])
    ]
    examples = "\n".join(
        example if isinstance(example, str) else example.get("log", "")
        for entry in entries
        for example in entry.get("examples", {}).get("match", [])
    )
    problems = []
    for entry in entries:
        patterns = entry.get("pattern", [])
        for pattern in [patterns] if isinstance(patterns, str) else patterns:
            if len(pattern) > 180:
                problems.append(f"{entry['id']}: split {pattern}")
            problems += [
                f"{entry['id']}: no example of {each}"
                for each in alternatives(pattern)
                if not re.search(each, examples, re.MULTILINE)
            ]
    assert not problems, "\n".join(problems)


def test_a_comment_says_who_prints_each_built_in_pattern():
    comment = re.compile(r"^ *# |^ *(?:- id: \S+|pattern:|(?:pattern:|-) (['\"]).*\1) +# ", re.M)
    entry = re.compile(r"(?:^  #.*\n)*^  - id: (\S+).*\n(?:^   .*\n)*", re.M)
    unnamed = [
        found[1]
        for path in ROOT.glob("rules/*.yaml")
        for found in entry.finditer(path.read_text())
        if "\n    pattern:" in found[0] and not comment.search(found[0].partition("examples:")[0])
    ]
    assert unnamed == []


def test_every_listed_cause_has_a_rule_that_can_be_shown():
    listing = json.loads(cutriage("rules", "list", "--format", "json").stdout)
    assert {each["id"] for each in listing["causes"]} == {
        rule["cause"] for rule in listing["rules"]
    } - {None}
    assert "fault-in-profiler" in cutriage("rules", "list").stdout
    for name in ("fault-in-profiler", "profiler.crash", "profiler"):
        assert "fault-in-profiler (rules/profiler.yaml:" in cutriage("rules", "show", name).stdout


def test_the_list_of_causes_in_the_docs_is_current():
    assert_golden(ROOT / "docs/causes.md", cutriage("rules", "list", "--format", "markdown").stdout)


def test_a_users_rule_parses_judges_and_advises():
    write_rules(OWN_RULE)
    best = analyze_text("start\nquota: 3 GiB of 2560MiB\n", "--rules", "mine")["diagnoses"][0]
    assert (best["cause"], best["confidence"], best["retry"]) == ("site.quota", "certain", True)
    assert best["summary"] == "3 GiB is 512 MiB over the {quota}."
    assert best["fixes"] == ["Wait."]
    assert best["evidence"] == [{"text": "quota: 3 GiB of 2560MiB", "source": "job.log", "line": 2}]
    assert cutriage("rules", "check", "--rules", "mine").returncode == 0


def test_run_uses_a_users_rules():
    write_rules(OWN_RULE)
    assert (
        "site.quota"
        in cutriage("run", "--rules", "mine", "sh", "-c", "echo quota: 3G of 2G; exit 1").stderr
    )


def test_run_refuses_a_bad_rule_before_it_starts_the_job():
    write_rules(OWN_RULE.replace("used >= allowed", "used >="))
    assert_one_line(cutriage("run", "--rules", "mine", "touch", "ran"), 125, "mine/site.yaml:9: ")
    assert not Path("ran").exists()


def test_a_users_rule_replaces_the_built_in_one_with_its_id():
    write_rules(
        "- {id: bare-kill, event: killed, cause: job.terminated, confidence: likely,"
        " summary: Preempted.}"
    )
    assert cause(analyze_text("Killed\n", "--rules", "mine")) == "job.terminated"


def test_an_example_that_fails_is_named_by_its_line():
    write_rules(OWN_RULE.replace("quota: 1GiB of", "quota: 9GiB of"))
    done = cutriage("rules", "check", "--rules", "mine")
    assert done.returncode == 1
    assert "mine/site.yaml:18: quota matches this example, and must not" in done.stdout


@pytest.mark.parametrize(
    ("good", "bad", "line", "words"),
    [
        ("when: used >= allowed", "when: used >=", 9, "unexpected symbol"),
        ("when: used >= allowed", "when: usde >= allowed", 9, "unknown name 'usde'"),
        (
            "when: used >= allowed",
            "when: (function() while true do end end)()",
            9,
            "too many steps",
        ),
        (
            "when: used >= allowed",
            "when: (function() local s = 'x' while true do s = s .. s end end)()",
            9,
            "memory",
        ),
        ("when: used >= allowed", "when: io.open('x', 'w')", 9, "unknown name 'io'"),
        ("when: used >= allowed", "when: load('return 1')", 9, "unknown name 'load'"),
        ("when: used >= allowed", "when: ('x'):rep(9)", 9, "attempt to index"),
        ("when: used >= allowed", "wehn: true", 9, "unknown key 'wehn'"),
        (
            "confidence: certain",
            "confidence: confirmed",
            10,
            "not one of certain, likely, possible",
        ),
        ("cause: site.quota", "cause: site.other", 6, "no cause 'site.other'"),
        ("'quota: (?P<used>", "'quota: ((?P<used>", 7, "bad pattern"),
        ("(?P<used>", "(?P<spent>", 7, "no field 'spent'"),
        ("'{used} is", "'{used is", 12, "not closed"),
        ("retry: true", "retry: true: false", 11, "not valid YAML"),
    ],
)
def test_a_bad_rule_is_named_by_its_file_and_line(good, bad, line, words):
    write_rules(OWN_RULE.replace(good, bad))
    Path("job.log").write_text("quota: 3GiB of 2GiB\n")
    assert_one_line(
        cutriage("analyze", "--rules", "mine", "job.log"), 2, f"mine/site.yaml:{line}: ", words
    )
    done = cutriage("rules", "check", "--rules", "mine")
    assert done.returncode == 1
    assert f"mine/site.yaml:{line}: " in done.stdout


def test_an_example_can_assert_the_verdict_and_its_text():
    Path("mine").mkdir()
    Path("mine/fan.yaml").write_text(
        """
- {id: fan, cause: hardware.lost, pattern: fan stopped, confidence: likely, summary: A fan stopped.,
   examples: {no_match: [fan runs], match: [
     {log: fan stopped, verdict: hardware.lost, says: A fan},
     {log: "fan stopped\\nCUDA error: misaligned address", verdict: hardware.lost, says: A fan}]}}
"""
    )
    done = cutriage("rules", "check", "--rules", "mine")
    problems = [line for line in (done.stdout + done.stderr).splitlines() if "fan.yaml" in line]
    assert [line.split(": ")[1] for line in problems] == [
        "the verdict is kernel.misaligned, not hardware.lost",
        "the verdict does not say 'A fan'",
    ]


def test_the_sources_name_only_events_and_fields_that_the_rules_declare():
    kinds, fields = set(), set()
    for path in (ROOT / "rules").glob("*.yaml"):
        book = yaml.safe_load(path.read_text())
        kinds |= {*book.get("events", {}), *(rule["id"] for rule in book.get("rules", []))}
        for declared in book.get("events", {}).values():
            for group in declared if isinstance(declared, list) else [declared]:
                fields |= set(group)
    folders = ["analyzer", "confirm", "pipeline", "platforms"]
    source = "".join(path.read_text() for each in folders for path in (ROOT / each).rglob("*.cc"))
    reads_field = r"(?:number_of|text_field|has_flag)\([^,()]+, |\bfields(?:\[|\.contains\(|\.at\()"
    named_fields = set(re.findall(rf'(?:{reads_field})"(\w+)"', source))
    named_kinds = set(re.findall(r'(?:event|each|other|later)\.kind [=!]= "([\w-]+)"', source))
    named_kinds |= set(re.findall(r'"([\w-]+)", &Event::kind', source))
    assert len(named_fields) > 50
    # Three fields exist only on the way to a signature. Alarms and compare have their own kinds.
    assert (named_fields - fields, named_kinds - kinds) == (
        {"bug", "check", "test"},
        {"stop", "variable"},
    )
