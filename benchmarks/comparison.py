"""The paper's comparison of rankings, with a random control and three seeds. It resumes.

    python benchmarks/comparison.py FLICKR8K OUT

Prints the test scores as a table, and draws validation BLEU-4 by round in OUT/comparison.svg.
"""

import json
import sys
from pathlib import Path
from statistics import fmean, stdev
from typing import get_args

from captioner.training.datasets import read_set
from captioner.training.network import Network
from pruning.rankings import Ranking
from pruning.recipe import read_recipe
from pruning.report.plots import Plot
from pruning.run import Run
from pruning.trial import trial

SEEDS = range(3)


def main(data: Path, out: Path) -> None:
    recipe = read_recipe(str(Path(__file__).with_suffix(".toml")))
    start = Run.begin(out / "start", recipe, [data], None)
    test = [photo for photo in read_set(data).photos if photo.split == "test"]
    full = start.unpruned().encoder

    def scores(name: str, network: Network) -> dict[str, float]:
        if not (file := out / f"{name}.json").exists():
            file.write_text(json.dumps(trial(network, start.corpus.photos, test).scores))
        work = network.encoder.multiply_adds(network.encoder.widths)
        return json.loads(file.read_text()) | {"fewer": full.multiply_adds(full.widths) / work}

    print("Unpruned:", scores("start", start.unpruned()))
    print("| Ranking | Times fewer multiply-adds | BLEU-4 | CIDEr |")
    plot = Plot("Round", "BLEU-4")
    for ranking in get_args(Ranking):
        found = []
        for seed in SEEDS:
            network = start.branch(out / f"{ranking}-{seed}", ranking, seed).glance()
            found.append(scores(f"{ranking}-{seed}", network))
            past = network.provenance
            each = [past.first_scores, *(one.scores for one in past.rounds)]
            plot.add(ranking, enumerate(own["bleu_4"] for own in each))
        columns = ([own[name] for own in found] for name in ("fewer", "bleu_4", "cider"))
        print(f"| `{ranking}` |", *(f"{fmean(c):.2f} ({stdev(c):.2f}) |" for c in columns))
    (out / "comparison.svg").write_bytes(plot.svg())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:] if len(sys.argv) == 3 else sys.exit(__doc__)))
