"""Scores a bundle on labelled photos, through the device's own runtime."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from tqdm import tqdm

from captioner.describer import Describer, LookChoice
from captioner.description import Description
from captioner.picture import read_picture
from captioner.training.datasets import Photo
from captioner.training.metrics import Words, caption_scores, rouge_recalls
from captioner.words import names_any, tokenize

ROUGE_BANDS = {
    "0.91-1": (0.9, 1),
    "0.71-0.9": (0.7, 0.9),
    "0.51-0.7": (0.5, 0.7),
    "0-0.5": (-1, 0.5),
}


def describe_all(
    describer: Describer, photos: Sequence[Photo], look: LookChoice, style: str | None
) -> list[Description]:
    progress = tqdm(photos, "describing", mininterval=10, delay=10)
    return [describer.describe(read_picture(photo.path), look, style) for photo in progress]


def measures(photos: Sequence[Photo], answers: Sequence[Description]) -> dict[str, float]:
    """Every measure that the labels allow. docs/lab.md defines them."""
    found: dict[str, float] = {"photos": len(photos)}
    pairs = list(zip(photos, answers, strict=True))
    if captioned := [(tokenize(a.caption or ""), p.captions) for p, a in pairs if p.captions]:
        found |= caption_scores(*zip(*captioned, strict=True))
    marks = defaultdict[str, list[bool]](list)
    for photo, answer in pairs:
        for name, mark in _marks(photo, answer).items():
            marks[name].append(mark)
    return found | {name: round(fmean(values), 3) for name, values in marks.items()}


def rouge_bands(
    captions: Sequence[Words], originals: Sequence[Words]
) -> dict[str, dict[str, float]]:
    """For each ROUGE recall of the original captions, the share of photos in the paper's bands."""
    recalls = [rouge_recalls(*pair) for pair in zip(captions, originals, strict=True)]
    return {
        f"{measure}_bands": {
            band: round(fmean(low < each[measure] <= high for each in recalls), 3)
            for band, (low, high) in ROUGE_BANDS.items()
        }
        for measure in recalls[0]
    }


def _marks(photo: Photo, answer: Description) -> dict[str, bool]:
    refused = answer.verdict == "unusable"
    if photo.unusable:
        return {"unusable_caught": refused}
    marks = {"glance_alone": answer.look == "glance"}
    if not photo.nouns:
        return marks
    right = names_any(tokenize(answer.statement or ""), photo.nouns)
    if answer.verdict == "sure":
        marks["sure_right"] = right
    return marks | {
        "named": names_any(tokenize(answer.caption or ""), photo.nouns),
        "sure": answer.verdict == "sure",
        "told_right": right,
        "told_wrong": answer.statement is not None and not right,
        "usable_refused": refused,
    }
