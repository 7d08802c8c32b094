"""How near the batch that a report estimates is to the largest that fits the simulated GPU.

    python3 bench/batch_estimates.py FOLDER JOB...   # for JOB, see transformer_jobs.py

Each estimate is printed as a share of the largest batch, with "!" if it did not fit. In brackets is
the report's size for a leaner loop, if the job's loop is like that. FOLDER keeps the runs, so that
a change to the analyzer needs few new ones.
"""

import argparse
import json
import os
import re
import subprocess
from pathlib import Path

from many_ranks import CUTRIAGE

ROOT = Path(__file__).resolve().parents[1]
SIMULATE = ROOT / "scripts/simulate"
TIMES_THE_LARGEST = (1.04, 1.2, 1.5, 3, 12)
SETTINGS = {"CUDASIM_MEMORY_MIB": "6144", "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
WORDINGS = {
    "should": r"a batch of (\d+) should fit",
    "may": r"a batch of about (\d+) may fit",
    "guess": r"with (\d+) as a first guess",
}


def output_of(*command: object) -> str:
    words = [str(each) for each in command]
    env = {**os.environ, **SETTINGS}
    return subprocess.run(words, env=env, capture_output=True, text=True, check=False).stdout


class Job:
    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.folder = name, folder / name
        python = output_of(ROOT / "scripts/framework", "torch-2.16").strip()
        self.command = [python, ROOT / "bench/transformer_jobs.py", name]
        known = self.folder / "largest"
        if not known.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            known.write_text(str(int(output_of(SIMULATE, *self.command))))
        self.largest = int(known.read_text())

    def diagnosis_at(self, size: int) -> str:
        """Empty if that batch fits."""
        recording = self.folder / str(size)
        if not recording.exists():
            recording.mkdir()
            watched = [CUTRIAGE, "run", "--out", recording, "--", *self.command]
            output_of(SIMULATE, *watched, "--batch-size", size)
        report = json.loads(output_of(CUTRIAGE, "analyze", "--format", "json", recording))
        return json.dumps(report["diagnoses"][0]) if report["failed"] else ""

    def score_of(self, size: int) -> str:
        fits = size <= self.largest and not self.diagnosis_at(size)
        return f"{size / self.largest:.2f}{'' if fits else '!'}"

    def describe_estimate_at(self, size: int) -> str:
        said = self.diagnosis_at(size)
        for wording, pattern in WORDINGS.items():
            if found := re.search(pattern, said):
                text = f"{wording} {self.score_of(int(found[1]))}"
                lean = re.search(r"If the loop ([a-z ,]+) about (\d+) may fit", said)
                unmet = {"+logits": "only the loss", "+accumulate": "frees the gradients"}
                if lean and not any(way in self.name and unmet[way] in lean[1] for way in unmet):
                    text += f" ({self.score_of(int(lean[2]))})"
                return text
        return "no size" if said else "fitted"


def main() -> None:
    parser = argparse.ArgumentParser(description="Scores the estimate of the batch that fits.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("jobs", nargs="+")
    options = parser.parse_args()
    for name in options.jobs:
        job = Job(name, options.folder)
        sizes = [max(job.largest + 1, round(times * job.largest)) for times in TIMES_THE_LARGEST]
        cells = [f"{job.describe_estimate_at(size):19}" for size in sizes]
        print(f"{name:30} {job.largest:4}", *cells, flush=True)


if __name__ == "__main__":
    main()
