"""Logs as people have them: exported, behind unknown prefixes, wrapped, or as a table."""

import csv
import io
import json
import textwrap
from pathlib import Path

import pytest
import yaml

from harness.dressings import zipped
from harness.product import CUTRIAGE, analyze_text, cause, cutriage, execute

FAILURE = """Traceback (most recent call last):
  File "/w/train.py", line 41, in collate
    batch = stack(x, "label")
KeyError: 'label'
"""
OOM = "RuntimeError: CUDA out of memory. Tried to allocate 1.50 GiB\n"
STEPS = "".join(f"step {step} loss {9 / step:.3f}\n" for step in range(1, 40))
SHEET = (
    b'<?xml version="1.0"?>\n'
    b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"/>'
)
# Read backwards, this ends with the OOM that the job got past.
LINES = ("loading the model\n" + OOM + STEPS + FAILURE).splitlines()


def iso(second):
    return f"2026-03-01T10:{second // 60:02}:{second % 60:02}.000Z"


def epoch(second, per_second=1000):
    return (1772359200 + second) * per_second


def table(header, rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([header, *rows])
    return text.getvalue()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def loki_streams(entries):
    streams = [[[str(epoch(t, 10**9)), x] for t, x in entries if t % 2 == odd] for odd in (0, 1)]
    result = [{"stream": {"job": "train"}, "values": values} for values in streams]
    return json.dumps({"status": "success", "data": {"resultType": "streams", "result": result}})


def insights(entries):
    rows = [
        [{"field": "@timestamp", "value": iso(t)}, {"field": "@message", "value": x}]
        for t, x in entries
    ]
    return json.dumps({"results": rows, "status": "Complete"}, indent=4)


def elastic(entries):
    hits = [{"_id": "a", "_source": {"@timestamp": iso(t), "message": x}} for t, x in entries]
    return json.dumps({"took": 3, "hits": {"hits": hits}})


def google_batch(entries):
    """gcloud sorts the keys, which puts the time of arrival first."""
    return [
        {"insertId": "a", "receiveTimestamp": iso(99), "textPayload": x, "timestamp": iso(t)}
        for t, x in entries
    ]


def journal(entries, frame):
    """journalctl gives each record's fields in another order."""
    text = ""
    for t, x in entries:
        times = {"__REALTIME_TIMESTAMP": epoch(t, 10**6), "__MONOTONIC_TIMESTAMP": 10**10 + t}
        fields = [("__CURSOR", "s=1"), *((k, str(v)) for k, v in times.items()), ("MESSAGE", x)]
        text += frame.format(json.dumps(dict(fields[:: 1 if t % 2 else -1])))
    return text


EXPORTS = {
    "cloudwatch csv": lambda e: table(["timestamp", "message"], [(epoch(t), x) for t, x in e]),
    "cloudwatch json": lambda e: json.dumps(
        {"events": [{"timestamp": epoch(t), "message": x} for t, x in e]}, indent=4
    ),
    "cloudwatch insights": insights,
    "logcli": lambda e: json_lines({"labels": {}, "line": x, "timestamp": iso(t)} for t, x in e),
    "loki": loki_streams,
    "google": lambda e: json.dumps(
        [{"textPayload": x, "timestamp": iso(t)} for t, x in e], indent=2
    ),
    "google yaml": lambda e: yaml.safe_dump_all(google_batch(e), explicit_start=True),
    "google, received at once": lambda e: json.dumps({"entries": google_batch(e)}),
    "google csv": lambda e: table(
        ["severity", "jsonPayload.message", "timestamp"], [("INFO", x, iso(t)) for t, x in e]
    ),
    "elastic": elastic,
    "kaggle": lambda e: json.dumps(
        [{"stream_name": "stderr", "time": epoch(t, 1), "data": x + "\n"} for t, x in e]
    ),
    "journald": lambda e: json_lines(
        {"__REALTIME_TIMESTAMP": str(epoch(t, 10**6)), "MESSAGE": list(f"\x1b[0m{x}".encode())}
        for t, x in e
    ),
    "journald json-seq": lambda e: journal(e, "\x1e{}\n"),
    "journald json-sse": lambda e: journal(e, "data: {}\n\n"),
    "journald export": lambda e: "".join(
        f"__CURSOR=s=1\n__REALTIME_TIMESTAMP={epoch(t, 10**6)}\nMESSAGE={x}\n\n" for t, x in e
    ),
    "journald short-full": lambda e: "".join(
        f"Sun 2026-03-01 {iso(t)[11:19]} UTC gpu17 python[4100]: {x}\n" for t, x in e
    ),
    "docker within a collector": lambda e: table(
        ["Time", "Line"], [(iso(t), json.dumps({"log": x + "\n"})) for t, x in e]
    ),
    "an unknown column, under a title": lambda e: "Export of 1 March\n\n"
    + table(["Date", "Host", "Output"], [(iso(t), "node a", x) for t, x in e], ";"),
    "a spreadsheet's days, and CR": lambda e: table(
        ["time", "message"], [(f"{46082 + t / 86400:.8f}", x) for t, x in e]
    ).replace("\r\n", "\r"),
    "a month's name": lambda e: table(
        ["time", "message"], [(f"1 Mar 2026 {iso(t)[11:19]}", x) for t, x in e]
    ),
    "an unknown key": lambda e: json_lines({"ts": epoch(t), "said": x} for t, x in e),
    "stamped text": lambda e: "".join(f"{iso(t)} {x}\n" for t, x in e),
}  # fmt: skip


def gist(report):
    best = report["diagnoses"][0]
    return best["cause"], best["confidence"], best["summary"], best["stack"]


def plain_gist():
    found = gist(analyze_text("\n".join(LINES) + "\n"))
    assert "KeyError" in found[2]
    return found


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
@pytest.mark.parametrize("form", EXPORTS)
def test_an_export_gives_the_verdict_of_the_plain_log(form, order):
    entries = list(enumerate(LINES))[::order]
    assert gist(analyze_text(EXPORTS[form](entries))) == plain_gist()


def test_an_export_too_large_to_hold_is_reversed_too():
    lines = [OOM, *[f"step {n} loss 0.5 {'.' * 900}" for n in range(10000)], *FAILURE.splitlines()]
    rows = [(epoch(t), x) for t, x in enumerate(lines)]
    report = analyze_text(table(["timestamp", "message"], rows[::-1]))
    assert gist(report) == plain_gist()
    assert "oldest first" in report["notes"][0]


def test_an_export_in_order_is_quoted_by_the_files_lines():
    report = analyze_text(EXPORTS["cloudwatch csv"](enumerate(LINES)))
    assert report["diagnoses"][0]["evidence"][0]["line"] == len(LINES) + 1
    assert report["notes"] == []


def test_the_pods_of_an_export_are_told_apart():
    rows = [
        (epoch(t), pod, text)
        for t, line in enumerate(FAILURE.splitlines())
        for pod, text in (("a", line), ("b", '  File "/w/other.py", line 1, in wait'))
    ]
    assert (
        gist(analyze_text(table(["timestamp", "logStreamName", "message"], rows))) == plain_gist()
    )


def test_a_nested_stack_is_read_also_among_plain_lines():
    record = json_lines([{"message": "failed", "error": {"stack_trace": FAILURE}}])
    assert gist(analyze_text(record)) == gist(analyze_text(STEPS + record)) == plain_gist()


@pytest.mark.parametrize("indent", [None, 2])
def test_a_plain_log_may_start_with_json(indent):
    settings = json.dumps({"log": "out", "sets": [{"text": "a b"}, {"text": "c d"}]}, indent=indent)
    assert gist(analyze_text(settings + "\n" + STEPS + FAILURE)) == plain_gist()


def test_a_lone_record_may_have_its_traceback_under_any_key():
    assert gist(analyze_text(json.dumps({"status": 1, "detail": FAILURE}))) == plain_gist()


def test_a_cut_export_says_so():
    report = analyze_text(EXPORTS["google"](enumerate(LINES))[:900])
    assert "is a damaged export" in report["notes"][-1]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (json.dumps([{"result": FAILURE}] * 3).encode(), "extract that field"),
        (zipped({"xl/worksheets/sheet1.xml": SHEET}), "plain text or CSV"),
        (b"%PDF-1.7\n1 0 obj\n", "plain text or CSV"),
        (b"timestamp,message\r\n", "no records"),
    ],
    ids=["json", "xlsx", "pdf", "only a header"],
)
@pytest.mark.parametrize("command", ["analyze", "triage"])
def test_a_form_that_cannot_be_read_is_refused(command, content, words):
    Path("job.log").write_bytes(content)
    result = cutriage(command, "job.log")
    assert result.returncode == 2
    assert words in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("# ours\r- signature: v1:ab\r", ":1: the lines end in a carriage return"),
        ("```yaml\n- signature: v1:ab\n```\n", ":1: remove this Markdown fence"),
        ("# ours\n- signature:\u00a0v1:ab\n", ":2: this line has a no-break space"),
        ("- signature: v1:ab\n\tnote: old\n", ":2: this line is indented with a tab"),
    ],
)
def test_yaml_that_pasting_has_spoiled_is_refused_with_the_reason(content, words):
    Path("job.log").write_text(FAILURE)
    Path("mine").mkdir()
    Path("mine/a.yaml").write_bytes(content.encode())
    for option in (["--known", "mine/a.yaml"], ["--rules", "mine"]):
        result = cutriage("triage", *option, "job.log")
        assert result.returncode == 2
        assert words in result.stderr.replace("not valid YAML: ", "")


def test_a_rule_may_spell_a_boolean_in_capitals():
    Path("mine").mkdir()
    Path("mine/a.yaml").write_text(
        "causes: {site.quota: No quota.}\n"
        "rules:\n"
        "  - {id: quota, cause: site.quota, pattern: over quota, retry: TRUE, summary: No quota.,\n"
        "     confidence: certain, fixes: [Wait.], examples: {match: [over quota]}}\n"
    )
    Path("job.log").write_text("over quota\n")
    assert cutriage("should-retry", "--rules", "mine", "job.log").returncode == 0


PREFIXES = [
    "[2026-03-01, 10:00:00 UTC] {{pod_manager.py:472}} INFO - [base] ",
    "[2026-03-01T10:00:00.123+0000] {{subprocess.py:93}} INFO - ",
    "2026-03-01T10:00:00.123456 ",
    "(train, pid=4100) ",
    "logs/slurm-12.out:{n}:",
    "{n}:",
    "1772359200{n:03}\t",
    "{n}.5s\t{n}\t",
    "10:00:{n:02} ",
    "<gpu-a/{n}> stderr | ",
    "01/03/2026 10:00:{n:02} [queue 7] ",
]


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("ending", [FAILURE, "Killed\n"], ids=["traceback", "killed"])
def test_a_logs_own_prefix_is_taken_off(prefix, ending):
    text = "loading the model\nusing two workers\n" + STEPS + ending
    dressed = "".join(prefix.format(n=n) + x for n, x in enumerate(text.splitlines(True), 1))
    assert gist(analyze_text(dressed)) == gist(analyze_text(text))


def test_a_recorded_log_loses_its_own_prefix_too():
    Path("printed").write_text(
        textwrap.indent("loading\nwarming up\n" + STEPS + "Killed\n", "<box 7> ")
    )
    cutriage("run", "--out", "out", "--", "sh", "-c", "cat printed; exit 1")
    report = json.loads(cutriage("analyze", "--format", "json", "out").stdout)
    quotes = [(each["text"], each.get("line")) for each in report["diagnoses"][0]["evidence"]]
    assert ("Killed", 42) in quotes


def test_rows_of_equal_width_are_not_joined_into_a_message():
    table = (
        "JobID|State|Elapsed|MaxRSS|Comment\n"
        "77|OUT_OF_MEMORY|01:00:12||checked\n"
        "77.batch|OUT_OF_MEMORY|01:00:13|4000000K|checked\n"
    )
    assert cause(analyze_text(table)) == "host-oom.killed"


def test_skypilots_prefix_names_the_rank():
    prefix = "(worker1, rank=1, pid=4100, ip=10.0.0.7) "
    assert analyze_text(textwrap.indent(FAILURE, prefix))["first_failure"]["rank"] == 1


def test_a_prefix_that_only_the_traceback_has_is_taken_off():
    dressed = "".join(f"worker said {n} >> {x}" for n, x in enumerate(FAILURE.splitlines(True), 8))
    start = "loading the model\nusing two workers\n"
    assert gist(analyze_text(start + STEPS + dressed)) == plain_gist()


MESSAGE = (
    "RuntimeError: CUDA error: an illegal memory access was encountered while the model was copied"
)


@pytest.mark.parametrize("width", [41, 47, 53, 59])
def test_a_single_wrapped_message_is_rejoined(width):
    cut = [MESSAGE[at : at + width] for at in range(0, len(MESSAGE), width)]
    for rows in (cut, textwrap.wrap(MESSAGE, width)):
        assert cause(analyze_text("\n".join(rows) + "\n")) == "kernel.illegal-address"


def test_a_message_that_rich_wrapped_is_rejoined():
    first, *rest = textwrap.wrap(MESSAGE, 38)
    rows = [f"[03/01/26 10:00:00] ERROR    {first:38} train.py:41"]
    rows += [f"{'':29}{row:50}" for row in rest]
    report = analyze_text(STEPS + "\n".join(rows) + "\n")
    assert cause(report) == "kernel.illegal-address"
    assert report["diagnoses"][0]["evidence"][0]["text"].endswith(MESSAGE)


def rich_record(*rows):
    first = f"[03/01/26 10:00:00] ERROR    {'failed':38} train.py:41\n"
    return first + "".join(f"{'':29}{row:51}\n" for row in rows)


def test_a_traceback_that_rich_wrapped_is_rejoined():
    frame = ["  File", '"/w/tr', 'ain.py", line 41, in', "collate"]
    rows = ["Traceback (most recent call last):", *frame, *textwrap.wrap(MESSAGE, 38)]
    best = analyze_text(rich_record(*rows))["diagnoses"][0]
    assert (best["cause"], best["stack"]) == ("kernel.illegal-address", plain_gist()[3])


def test_source_code_in_richs_box_is_no_message():
    box = ["/w/train.py:41 in collate", '  40 note = "CUDA out of memory. Tried', "❱ 41 f(x)"]
    rows = ["╭─ Traceback (most recent call last) ─╮", *(f"│ {row:39} │" for row in box), "╰─╯"]
    assert gist(analyze_text(rich_record(*rows, "KeyError: 'label'"))) == plain_gist()
    wide = [f"╭{' Traceback (most recent call last) ':─^78}╮", *(f"│ {row:76} │" for row in box)]
    text = "\n".join([*wide, f"╰{'─' * 78}╯", "KeyError: 'label'\n"])
    assert gist(analyze_text(text)) == plain_gist()


@pytest.mark.parametrize("separator", ["|", ",", ";", "\t", "   ", "::"])
@pytest.mark.parametrize("columns", ["State JobID MaxRSS", "JobName MaxRSS State", "MaxRSS State"])
def test_sacct_may_have_any_columns_and_separator(columns, separator):
    cells = {"State": "OUT_OF_MEMORY", "JobID": "812.0", "JobName": "train", "MaxRSS": "4194304K"}
    rows = [columns.split(), [cells[name] for name in columns.split()]]
    report = analyze_text("".join(separator.join(row) + "\n" for row in rows))
    assert cause(report).startswith("host-oom")
    assert "4 GiB" in report["diagnoses"][0]["summary"]


@pytest.mark.parametrize("header", ["JOBID STATE MAXRSS", "jobid state maxrss"])
def test_saccts_header_may_be_in_another_case(header):
    report = analyze_text(f"{header}\n812.0 OUT_OF_MEMORY 4194304K\n")
    assert cause(report).startswith("host-oom")
    assert "4 GiB" in report["diagnoses"][0]["summary"]


def test_a_sentence_with_saccts_words_does_not_pass_for_its_header():
    text = "the state after elapsed\ncuMemcpy gave CUDA_ERROR_ILLEGAL_ADDRESS twice\n"
    assert cause(analyze_text(text)) == "kernel.illegal-address"


def test_py_spys_dump_keeps_its_threads_apart():
    report = analyze_text(
        'Thread 12 (active): "MainThread"\n    step (train.py:30)\n        Arguments:\n'
        '    <module> (train.py:50)\nThread 13 (idle): "Thread-1"\n    wait (threading.py:320)\n'
    )
    (best,) = report["diagnoses"]
    assert (best["cause"], best["confidence"]) == ("job.hang", "possible")
    assert [frame["function"] for frame in best["stack"]] == ["step", "<module>"]


def test_junit_is_read_in_less_memory_than_its_passed_tests_take():
    passed = "<testcase name='a'><system-out><![CDATA[</testcase>" + f"{'x' * 99}\n" * 10000
    with Path("junit.xml").open("w") as file:
        file.write("<testsuite>")
        file.writelines([passed + "]]></system-out></testcase>"] * 150)
        file.write(f"<testcase name='b'><failure>{OOM}</failure></testcase></testsuite>")
    capped = ["prlimit", "--as=150000000", CUTRIAGE]
    result = execute(*capped, "analyze", "--format", "json", "junit.xml")
    report = json.loads(result.stdout)
    assert cause(report).startswith("gpu-oom")
    assert report["diagnoses"][0]["evidence"][0]["line"] == 150 * 10000 + 1
