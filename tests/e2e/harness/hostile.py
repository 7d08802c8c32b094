"""A job whose output, arguments and function names hold markup, escapes and tokens."""

import sys
from html.parser import HTMLParser
from pathlib import Path

from harness.product import ROOT, cutriage

# Built from pieces, so that secret scanners do not flag this file.
TOKEN = "hf_" + "q7Zp3LxW9vKd2RbN" * 2 + "ab"
SECRETS = [TOKEN, "hunter2", "open sesame", "s3cr3t"]
TEXT = (
    f"{TOKEN} <img src=//forged.invalid/a onerror=alert(1)><script>alert(1)</script>\"'> "
    "\x1b]0;title\x07\x1b[2J \u202e ![x](//forged.invalid/b) @octocat #1 :tada: `|` ]]> "
    "##[error]x $(touch pwned) https://ada:hunter2@forged.invalid/c\n::warning::forged"
)
COMMAND = [sys.executable, ROOT / "tests/programs/python/hostile_text.py", TEXT]


def run(ending, *options):
    Path("<img src=x>`.py").write_text(f"{TEXT!r}\n" * 30)
    env = {"NCCL_PROXY": "http://ada:s3cr3t@forged.invalid/<img src=x>", "HF_TOKEN": TOKEN}
    command = [*COMMAND, ending, "--password", "open sesame"]
    return cutriage("run", "--out", "out", *options, "--", *command, env=env)


def assert_inert(text):
    """The text holds no secret, no terminal escape and no command to a CI runner."""
    assert [secret for secret in SECRETS if secret in text or secret[-12:] in text] == []
    assert all(character == "\n" or character.isprintable() for character in text)
    assert not any(line.lstrip().startswith("::") for line in text.splitlines())
    assert "##[" not in text


class Markup(HTMLParser):
    """The tags, attributes and text of an HTML page."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


def assert_no_forged_markup(page):
    markup = Markup(page)
    assert not markup.tags & {"script", "img", "iframe"}
    for name, value in markup.attributes:
        assert not name.startswith(("on", "src"))
        assert name != "href" or value.startswith("#") or value == "data:,"
    return markup
