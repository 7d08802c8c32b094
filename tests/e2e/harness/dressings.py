"""The forms in which a log arrives: prefixed, wrapped, encoded or packed.

Each entry of DRESSINGS turns the text of a log into the bytes of such a file.
"""

import bz2
import gzip
import html
import io
import json
import lzma
import subprocess
import tarfile
import zipfile

PREFIXES = {
    "torchrun": "[default3]:[rank3]: ",
    "srun": " 3: ",
    "mpirun": "[1,3]<stderr>:",
    "ray": "\x1b[36m(Trainer pid=4100, ip=10.0.0.7)\x1b[0m ",
    "ray, pasted": "[36m(Trainer pid=4100)[0m ",
    "vllm": "\x1b[1;36m(VllmWorker rank=3 pid=4100)\x1b[0;0m ERROR 03-02 10:00:00 [core.py:52] ",
    "compose": "trainer-1  | ",
    "kubectl": "[pod/trainer-3/main] 2025-03-02T10:00:00.123456789Z ",
    "container runtime": "2025-03-02T10:00:00.123456789+01:00 stderr F ",
    "journald": "Mar 02 10:00:00 gpu17 python[4100]: ",
    "github": "2025-03-02T10:00:00.1234567Z ",
    "quoted": "> ",
    "stacked": "2025-03-02T10:00:00.1234567Z trainer-1  | 3: [default0]:[rank3]: ",
}


def prefixed(prefix):
    return lambda text: "".join(prefix + line + "\n" for line in text.splitlines()).encode()


def broken(text, width):
    lines = text.splitlines()
    return "".join(
        line[at : at + width] + "\n" for line in lines for at in range(0, len(line) or 1, width)
    )


def json_lines(text, key, end):
    return "".join(
        json.dumps({key: line + end, "stream": "stderr"}) + "\n" for line in text.splitlines()
    ).encode()


def notebook(text):
    output = {"name": "stderr", "output_type": "stream", "text": text.splitlines(keepends=True)}
    code = {"cell_type": "code", "outputs": [output], "source": ["# in case of\n", "Killed\n"]}
    return json.dumps({"cells": [code], "metadata": {}, "nbformat": 4}, indent=1).encode()


def tar(files, mode="w:gz"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def piped(*command):
    return lambda text: subprocess.run(
        command, input=text.encode(), capture_output=True, check=True
    ).stdout


DRESSINGS = {
    **{name: prefixed(prefix) for name, prefix in PREFIXES.items()},
    "colour": lambda text: "".join(
        f"\x1b[1;31m{line}\x1b[0m\n" for line in text.splitlines()
    ).encode(),
    "progress bar": lambda text: (
        "\r  0%|  | 0/9 [00:00<?, ?it/s]\r 11%|█ | 1/9 [00:01<00:08, 1.00it/s]" + text
    ).encode(),
    "broken at 80": lambda text: broken(text, 80).encode(),
    "broken at 120, then prefixed": lambda text: prefixed(PREFIXES["github"])(broken(text, 120)),
    "folded at spaces": piped("fold", "--spaces", "--width=100"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "invalid utf-8": lambda text: b"gr\xf6\xdfe \xff\xc3\n" + text.encode(),
    "markdown": lambda text: f"### Bug\n\nIt fails:\n\n```text\n{text}```\n\nWhy?\n".encode(),
    "html": lambda text: f"<pre>{html.escape(text)}</pre>".encode(),
    "docker": lambda text: json_lines(text, "log", "\n"),
    "json logger": lambda text: json_lines(text, "message", ""),
    "notebook": notebook,
    "gz": lambda text: gzip.compress(text.encode()),
    "bz2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zst": piped("zstd"),
    "zip": lambda text: zipped({"logs/1_setup.txt": b"ready\n", "logs/2_train.txt": text.encode()}),
    "tar": lambda text: tar({"job.log": text.encode()}, "w"),
    "nested": lambda text: zipped(
        {"logs.tar.gz": tar({"job.log.gz": gzip.compress(text.encode())})}
    ),
}
