"""Caption scores, from 0 to 100 as papers print them: BLEU, CIDEr-D and ROUGE."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from nltk.translate.bleu_score import corpus_bleu

Words = Sequence[str] | Sequence[int]
Grams = Counter[tuple[object, ...]]
ORDERS = (1, 2, 3, 4)


def grams(words: Words, order: int) -> Grams:
    return Counter(zip(*(words[start:] for start in range(order)), strict=False))


def caption_scores(
    captions: Sequence[Words], references: Sequence[Sequence[Words]]
) -> dict[str, float]:
    pairs, cider = list(zip(captions, references, strict=True)), Cider(references)
    with warnings.catch_warnings(action="ignore"):  # nltk warns when no 4-gram matches
        bleus = corpus_bleu(references, captions, [(1 / order,) * order for order in ORDERS])
    scores = {f"bleu_{order}": bleu for order, bleu in zip(ORDERS, bleus, strict=True)}
    scores["cider"] = fmean(cider.scores([caption], own)[0] for caption, own in pairs)
    scores["rouge_l"] = fmean(rouge_l(caption, own) for caption, own in pairs)
    return {name: round(100 * score, 1) for name, score in scores.items()}


class _Weighted:
    """A sentence's n-grams, weighted by how rare they are."""

    def __init__(
        self, words: Words, rarity: dict[tuple[object, ...], float], unseen: float
    ) -> None:
        self.length = len(words)
        self.orders = [
            {gram: count * rarity.get(gram, unseen) for gram, count in grams(words, order).items()}
            for order in ORDERS
        ]
        self.norms = [math.hypot(*weights.values()) or 1 for weights in self.orders]

    def likeness(self, reference: "_Weighted") -> float:
        cosines = (
            sum(min(own[gram], other[gram]) * other[gram] for gram in own.keys() & other.keys())
            / (a * b)
            for own, other, a, b in zip(
                self.orders, reference.orders, self.norms, reference.norms, strict=True
            )
        )
        return sum(cosines) / len(ORDERS) * math.exp(-((self.length - reference.length) ** 2) / 72)


class Cider:
    """CIDEr-D (Vedantam et al. 2015), with rarity taken from the references of a whole set."""

    def __init__(self, references: Sequence[Sequence[Words]]) -> None:
        photos = Counter(
            gram
            for own in references
            for gram in {g for words in own for n in ORDERS for g in grams(words, n)}
        )
        self._unseen = math.log(len(references))
        self._rarity = {gram: self._unseen - math.log(count) for gram, count in photos.items()}

    def scores(self, captions: Iterable[Words], references: Iterable[Words]) -> list[float]:
        """Several captions of one photo."""
        truths = [_Weighted(words, self._rarity, self._unseen) for words in references]
        guesses = (_Weighted(words, self._rarity, self._unseen) for words in captions)
        return [10 * fmean([guess.likeness(truth) for truth in truths]) for guess in guesses]


def longest_common(first: Words, second: Words) -> int:
    row = [0] * (len(second) + 1)
    for word in first:
        above = row.copy()
        for place, other in enumerate(second):
            row[place + 1] = (
                above[place] + 1 if word == other else max(above[place + 1], row[place])
            )
    return row[-1]


def rouge_l(caption: Words, references: Sequence[Words]) -> float:
    """The F-measure of coco-caption, which weighs recall 1.2 times."""
    common = [longest_common(caption, reference) for reference in references]
    if not max(common):
        return 0.0
    precision = max(common) / len(caption)
    recall = max(count / len(words) for count, words in zip(common, references, strict=True))
    return (1 + 1.2**2) * precision * recall / (recall + 1.2**2 * precision)


def rouge_recalls(caption: Words, reference: Words) -> dict[str, float]:
    """From 0 to 1: how much of one model's caption another's keeps, as the paper measures it."""
    recalls = {}
    for order in (1, 2):
        wanted = grams(reference, order)
        kept = (wanted & grams(caption, order)).total()
        recalls[f"rouge_{order}"] = kept / wanted.total() if wanted else float(caption == reference)
    return recalls | {"rouge_l": longest_common(caption, reference) / max(1, len(reference))}
