"""Trains on sparse sequences of events, and runs out of host memory in one of two ways.

    event_sequences.py --length 2000   the dense copies of the data set need 610 MiB
    event_sequences.py --length 200    they fit, but each step keeps 0.8 MiB for good

It needs NumPy. Run it under a limit, such as a container's or `ulimit -v`.
"""

import argparse
import time

import numpy as np  # type: ignore[import-not-found, unused-ignore]

COLUMNS = ("item", "shop", "action", "hour", "price")
ROWS = 8000
EVENTS_A_ROW = 12
BATCH = 500


class Dataset:
    def __init__(self, length: int) -> None:
        rows = np.arange(ROWS).repeat(EVENTS_A_ROW)
        places = np.arange(rows.size) * 7919 % length
        self.tensors = {}
        for column in COLUMNS:
            dense = np.full((ROWS, length), -1, dtype=np.int16)
            dense[rows, places] = places
            self.tensors[column] = dense.astype(np.int64)
            print("loaded", column, flush=True)


def train(data: Dataset, epochs: int) -> None:
    last_scores = []
    for epoch in range(1, epochs + 1):
        start = epoch * BATCH % ROWS
        batch = data.tensors["item"][start : start + BATCH]
        scores = batch * 0.5
        last_scores.append(scores[:, -1])  # a view, which keeps all of the scores
        time.sleep(0.02)  # for the GPU
        print("epoch", epoch, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--length", type=int, default=2000)
    parser.add_argument("--epochs", type=int, default=1000)
    arguments = parser.parse_args()
    train(Dataset(arguments.length), arguments.epochs)
