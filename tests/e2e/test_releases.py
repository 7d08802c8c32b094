"""The release files of each architecture, unpacked in its guest. test_install.py tries this
machine's further."""

import re
import tarfile
import zipfile
from pathlib import Path

import pytest

from harness import guests, installs
from harness.installs import succeed
from harness.product import ROOT, analyze, cause, crashed_frames, flat, functions

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("machine", guests.EMULATORS)]

GLIBC = re.compile(r"ld-linux.*|ld64.*|lib(c|m|dl|rt|pthread)\.so\.\d")
# Of the guest's /usr, which has all of Debian's libraries, the new root has nothing.
IN_OLD_ROOT = """
set -e
mkdir -p /tmp/old/proc /tmp/old/dev /tmp/old/tmp /tmp/old/job /tmp/old/opt
tar -xf glibc.tar -C /tmp/old
tar -xzf cutriage.tar.gz -C /tmp/old/opt --strip-components=1
rm glibc.tar cutriage.tar.gz
chmod 1777 /tmp/old/tmp
for folder in proc dev job; do mount -o rbind /$folder /tmp/old/$folder; done
set +e
old() { /usr/bin/unshare --root /tmp/old --wd /job --setuid 1000 --setgid 1000 "$@"; }
"""
SAMPLE = """int weight_of(const int* shard) { return shard[3]; }
int main(int count, char** words) { return weight_of((const int*)words[count]); }
"""


def compiled_for(machine, glibc):
    Path("sample.c").write_text(SAMPLE)
    old = (f"--sysroot={glibc}", f"-B{glibc}/usr/lib64", f"-L{glibc}/usr/lib64")
    succeed(f"{machine.replace('ppc', 'powerpc')}-linux-gnu-gcc", *old, "-O0", "-g", "sample.c")
    return Path("a.out").read_bytes()


def test_a_release_needs_only_glibc_2_17_and_has_its_licences(machine, run_folder):
    wheel, tarball = installs.release_files(run_folder, machine)
    assert f"manylinux_2_17_{machine}" in wheel.name
    with tarfile.open(tarball) as archive:
        archive.extractall()
    prefix = Path(tarball.name.removesuffix(".tar.gz"))
    in_wheel = zipfile.ZipFile(wheel)
    members = {each.filename.partition(".data/data/")[2]: each for each in in_wheel.infolist()}
    files = {str(path.relative_to(prefix)): path for path in prefix.rglob("*") if path.is_file()}
    assert {name for name in members if name and not name.endswith("/")} == set(files)
    assert members["bin/cutriage"].external_attr >> 16 & 0o111 == 0o111
    assert ("lib/libcutriage_cupti.so" in files) == (machine != "ppc64le")

    bundled = {path.name for path in (prefix / "lib/cutriage").iterdir()}
    for name, path in files.items():
        if name != "bin/cutriage" and ".so" not in path.name:
            continue
        assert in_wheel.read(members[name]) == path.read_bytes(), name
        facts = succeed("readelf", "--dynamic", "--version-info", "--wide", path)
        needed = re.findall(r"Shared library: \[(.*)\]", facts)
        in_job = path.name.startswith(("libcutriage", "libunwind"))
        assert {each for each in needed if not GLIBC.fullmatch(each)} <= (
            set() if in_job else bundled
        ), name
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", facts))) <= 17, name
        assert not re.search(r"TEXTREL|RUNPATH|rpath: \[[^$]", facts), name

    licences = prefix / "share/doc/cutriage/licences"
    rows = re.findall(r"^\|.*\|(.*)\|(.*)\|$", (ROOT / "NOTICES.md").read_text(), re.MULTILINE)
    listed = re.findall("`(.*?)`", "".join(row[machine != "x86_64"] for row in rows))
    assert set(listed) == {folder.name for folder in licences.iterdir()}
    origins = "".join(path.read_text() for path in licences.glob("*/ORIGIN"))
    assert [name for name in bundled if name not in origins] == []
    for folder in licences.iterdir():
        texts = [path.read_text() for path in folder.iterdir() if path.name != "ORIGIN"]
        assert re.search("permission|redistribut", "".join(texts), re.IGNORECASE), folder


def test_a_release_diagnoses_crashes_on_debian_and_on_glibc_2_17_alone(machine, run_folder):
    _, tarball = installs.release_files(run_folder, machine)
    glibc = installs.glibc("2.17", machine)
    with tarfile.open("glibc.tar", "w") as archive:
        for name in ("lib", "lib64", "usr/bin/getconf", "usr/lib64/gconv/UTF-16.so"):
            archive.add(glibc / name, name)
        archive.add(glibc / "usr/lib64/gconv/gconv-modules", "usr/lib64/gconv/gconv-modules")
    Path("job.log").write_text("step 1\nKilled\n", encoding="utf-16")
    succeed("tar", "caf", "logs.tar.zst", "job.log")
    files = {
        "cutriage.tar.gz": tarball.read_bytes(),
        "sample": compiled_for(machine, glibc),
        "bad.yaml": "rules: [\n",
        **{name: Path(name).read_bytes() for name in ("glibc.tar", "logs.tar.zst")},
    }
    script = """
        PATH=/tmp/old/opt/bin:$PATH
        as-user cutriage run --out debian -- python3 $ROOT/samples/null_string.py 2>debian.txt
        echo debian $?
        old /usr/bin/getconf GNU_LIBC_VERSION
        old /opt/bin/cutriage run --out supervised -- ./sample 2>supervised.txt
        echo supervised $?
        old /opt/bin/cutriage triage --threads 2 logs.tar.zst supervised >triage.txt
        mkdir rules && mv bad.yaml rules
        old /opt/bin/cutriage analyze --rules rules logs.tar.zst 2>refusal.txt
        echo refused $?
        export LD_PRELOAD=/opt/lib/libcutriage.so CUTRIAGE_OUT=preloaded LD_DEBUG=files
        old ./sample 2>preloaded.txt
        echo preloaded $?
        unset LD_PRELOAD LD_DEBUG
        umount -l /tmp/old/proc /tmp/old/dev /tmp/old/job
    """
    done = guests.run(machine, IN_OLD_ROOT + script, files)
    assert done.stdout.splitlines() == [
        "debian 139",
        "glibc 2.17",
        "supervised 139",
        "refused 2",
        "preloaded 139",
    ], done.stderr
    assert "null_string.py:5" in Path("debian.txt").read_text()
    for how in ("supervised", "preloaded"):
        assert "weight_of (sample.c:1)" in flat(Path(f"{how}.txt").read_text())
        report = analyze(how)
        assert cause(report) == "crash.native"
        assert functions(crashed_frames(report))[:2] == ["weight_of", "main"]
    assert "opening file=/opt/lib/cutriage/libunwind.so.8" in Path("preloaded.txt").read_text()
    triaged = Path("triage.txt").read_text()
    assert ("host-oom.killed" in triaged, "crash.native" in triaged) == (True, True)
    assert "bad.yaml:" in Path("refusal.txt").read_text()
