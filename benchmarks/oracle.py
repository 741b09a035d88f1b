"""One `overlap-oracle` ranking, against the plain way: float32, and a whole pass for each trial.

    python benchmarks/oracle.py RUN

RUN is a trained run, whose recipe gives the numbers of maps and photos.
"""

import sys
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from captioner.training.network import Network
from pruning.chooser import Chooser
from pruning.run import Run
from pruning.scores import Maps, Sample, Scores, by_layer, masked


@torch.no_grad()
def plain_oracle(network: Network, sample: Sample, maps: Maps) -> Scores:
    def loss_without(maps: Maps) -> float:
        layers = enumerate(by_layer(maps, network.encoder.widths))
        with masked(network.encoder, *max(layers, key=lambda layer: len(layer[1]))):
            return sample.loss(network, network.encoder(sample.pixels)).item()

    return np.abs(np.subtract([loss_without(one) for one in maps[:, None]], loss_without(maps[:0])))


def main(run: Run) -> None:
    settings = run.recipe.glance.prune.model_copy(update={"ranking": "overlap-oracle"})
    chooser = Chooser(run.unpruned(), run.corpus.photos, run.lessons, settings)

    def timed() -> tuple[set[int], float]:
        began_s, choice = time.perf_counter(), chooser.choose()
        took_s = time.perf_counter() - began_s
        print(f"{len(choice.maps)} maps of {choice.overlapping} that overlap, in {took_s:.1f} s")
        return set(choice.maps), took_s

    ours, ours_s = timed()
    with (
        patch("pruning.chooser.oracle_scores", plain_oracle),
        patch("captioner.training.hardware.NATIVE_BFLOAT16", False),
    ):
        plain, plain_s = timed()
    print(f"{plain_s / ours_s:.1f} times as fast, with {len(ours & plain)} maps the same")


if __name__ == "__main__":
    main(Run.open(Path(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))))
