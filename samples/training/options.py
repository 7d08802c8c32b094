"""The command line that the training samples share."""

import argparse


def parse_options(batch_size: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("--batch-size", type=int, default=batch_size)
    parser.add_argument("--steps", type=int, default=6)
    return parser.parse_args()
