"""The table of NCCL's results, against the headers that are installed."""

import re
from pathlib import Path

import pytest
import yaml

from harness.product import ROOT


def test_the_table_has_every_result_of_nccls_header():
    cache = Path.home() / ".cache/cutriage"
    headers = [
        *Path("/usr/include").glob("nccl.h"),
        *cache.glob("frameworks-*/*/lib/*/site-packages/nvidia/nccl/include/nccl.h"),
    ]
    if not headers:
        pytest.skip("NCCL is not installed")
    table = yaml.safe_load((ROOT / "rules/nccl-errors.yaml").read_text())["define"]["nccl_results"]
    ours = {name: code for code, name in re.findall(r'\{(\d+), "(\w+)"', table)}
    for header in headers:
        enum = header.read_text().split("ncclSuccess", 1)[1].split("ncclNumResults", 1)[0]
        theirs = dict(re.findall(r"(nccl\w+) *= *(\d+)", enum))
        assert theirs
        assert theirs.items() <= ours.items()
