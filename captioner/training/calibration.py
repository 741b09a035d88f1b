"""Fits confidence to how often each look is really right, on photos that it was not trained on."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from tqdm import tqdm

from captioner.bundle import Bundle
from captioner.confidence import Calibration, Judge, evidence
from captioner.look import Look
from captioner.picture import WORKING_SIDE, Picture, read_picture
from captioner.sighting import Sighting
from captioner.statement import statement_of
from captioner.training.augment import head_worn
from captioner.training.datasets import Photo
from captioner.training.patterns import patterns
from captioner.words import names_any

log = logging.getLogger(__name__)

LEAST_PHOTOS = 100  # with fewer, the fit would be luck
RIDGE = 1.0
STRANGE_SHARE = 0.03  # of real photos: the least familiar, which are never sure


class Calibrating(BaseModel, extra="forbid"):
    sure_from: float = Field(default=0.85, gt=0, le=1)
    maybe_from: float = Field(default=0.5, ge=0, le=1)


def calibrate(
    bundle: Bundle, photos: Sequence[Photo], settings: Calibrating
) -> dict[Judge, Calibration]:
    """Each photo counts twice, as it is and head-worn. Patterns count as always wrong."""
    if len(photos) < LEAST_PHOTOS:
        log.info(
            "Fewer than %d calibration photos have nouns, so this model will never be sure.",
            LEAST_PHOTOS,
        )
        return {}
    looks = {name: Look(bundle, name) for name in bundle.manifest.looks}
    seen, nouns = {name: list[Sighting]() for name in looks}, list[Sequence[str]]()
    for picture, own in _pictures(photos):
        nouns.append(own)
        for name, look in looks.items():
            seen[name].append(look.see(picture))
    alone = [None] * len(nouns)
    found: dict[Judge, Calibration] = {
        name: fit(seen[name], alone, nouns, settings) for name in looks
    }
    if "close" in looks:
        found["both"] = fit(seen["close"], seen["glance"], nouns, settings)
    return found


def _pictures(photos: Sequence[Photo]) -> Iterator[tuple[Picture, Sequence[str]]]:
    rng = np.random.default_rng(0)
    for photo in tqdm(photos, "calibrating", mininterval=10):
        picture = read_picture(photo.path)
        yield picture, photo.nouns
        yield head_worn(picture, WORKING_SIDE, rng)[0], photo.nouns
    for pattern in patterns(len(photos) // 8, rng):
        yield pattern, ()


def fit(
    sightings: Sequence[Sighting],
    witnesses: Sequence[Sighting | None],
    nouns: Sequence[Sequence[str]],
    settings: Calibrating,
) -> Calibration:
    statements = [statement_of(sighting) for sighting in sightings]
    found = list(map(evidence, statements, sightings, witnesses))
    right = np.array(list(map(names_any, statements, nouns)))
    weights, bias = logistic_regression(np.array([list(row.values()) for row in found]), right)
    real = [sighting.familiarity for sighting, own in zip(sightings, nouns, strict=True) if own]
    return Calibration(
        weights=dict(zip(found[0], weights.tolist(), strict=True)),
        bias=bias,
        strange_below=float(np.quantile(real, STRANGE_SHARE)),
        **settings.model_dump(),
    )


def logistic_regression(
    inputs: NDArray[np.float64], right: NDArray[np.bool]
) -> tuple[NDArray[np.float64], float]:
    """Newton's method on standardised inputs, with a small ridge."""
    mean, spread = inputs.mean(0), inputs.std(0) + 1e-9
    design = np.column_stack([(inputs - mean) / spread, np.ones(len(inputs))])
    weights = np.zeros(design.shape[1])
    for _ in range(25):
        chances = (1 + np.tanh(design @ weights / 2)) / 2
        curvature = design.T * chances * (1 - chances) @ design + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, design.T @ (right - chances) - RIDGE * weights)
    slopes = weights[:-1] / spread
    return slopes, float(weights[-1] - slopes @ mean)
