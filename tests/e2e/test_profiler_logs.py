"""CUPTI's results, by number and by name."""

import re

import yaml

from harness.gpus import toolkit_headers
from harness.product import ROOT, analyze_text, cause, summary


def table():
    text = yaml.safe_load((ROOT / "rules/cupti.yaml").read_text())["define"]["cupti_errors"]
    return {int(code): name for code, name in re.findall(r'\[(\d+)\] = "(\w+)"', text)}


def test_the_table_has_every_error_of_the_toolkits_header():
    header = (toolkit_headers() / "cupti_result.h").read_text()
    errors = {int(code): name for name, code in re.findall(r"CUPTI_ERROR_(\w+)\s*= (\d+),", header)}
    assert len(errors) > 40
    assert errors.items() <= table().items()


def test_each_error_means_the_same_by_number_and_by_name():
    causes = {}
    for code, name in table().items():
        by_number = analyze_text(f"CUPTI: {code}\n")
        by_name = analyze_text(f"failed with error CUPTI_ERROR_{name}\n")
        assert (cause(by_number), summary(by_number)) == (cause(by_name), summary(by_name)), name
        causes[code] = cause(by_number)
    assert causes[15] == "profiler"
    assert causes[35] == causes[40] == "profiler.permission"
    assert causes[26] == causes[39] == "profiler.conflict"
    assert causes[38] == causes[43] == "profiler.unsupported"
