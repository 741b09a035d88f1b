"""What a report knows of each run: its models before and after, tried on the same photos."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from captioner.bundle import checksum
from captioner.errors import EarsightError
from captioner.provenance import Provenance
from captioner.training.datasets import Photo
from captioner.training.network import Network
from pruning.folder import RunFolder
from pruning.trial import Trial, trial, validation_sample

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    checkpoint: Path
    widths: list[int]
    multiply_adds: int
    provenance: Provenance
    trial: Trial


@dataclass(frozen=True)
class Study:
    name: str
    ranking: str
    before: Model
    after: Model

    def scores(self, measure: str) -> dict[int, float]:
        """By round, where the recipe scored them. Otherwise only the two ends are known."""
        provenance = self.after.provenance
        each = [provenance.first_scores, *(one.scores for one in provenance.rounds)]
        if all(each):
            return {number: scores[measure] for number, scores in enumerate(each)}
        ends = (self.before, self.after)
        return {len(model.provenance.rounds): model.trial.scores[measure] for model in ends}


def studies_of(paths: Sequence[Path], count: int) -> tuple[list[Study], list[Photo]]:
    """Also gives the validation photos that they were tried on."""
    folders = list(map(RunFolder, paths))
    plan = folders[0].plan
    if odd := [each.path for each in folders if each.plan.fingerprint != plan.fingerprint]:
        raise EarsightError(f"{odd[0]} and {paths[0]} had different data: report on them apart")
    ends = [(folder.origin(), folder.result()) for folder in folders]
    photos = folders[0].corpus().photos
    chosen, checkpoints = validation_sample(photos, count), dict[int, Path]()

    @cache
    def tried(checkpoint: Path) -> Model:
        log.info("Trying %s", checkpoint)
        network = Network.load(checkpoint)
        widths, measured = network.encoder.widths, trial(network, photos, chosen)
        work = network.encoder.multiply_adds(widths)
        return Model(checkpoint, widths, work, network.provenance, measured)

    def model(checkpoint: Path) -> Model:  # branches of one run hold copies of one start
        return tried(checkpoints.setdefault(checksum(checkpoint), checkpoint))

    names = [path.resolve().name for path in paths]
    names = names if len(set(names)) == len(names) else list(map(str, paths))
    studies = []
    for name, (origin, result) in zip(names, ends, strict=True):
        before, after = model(origin), model(result)
        rankings = dict.fromkeys(each.ranking for each in after.provenance.rounds)
        studies.append(Study(name, " then ".join(rankings) or "unpruned", before, after))
    return studies, chosen
