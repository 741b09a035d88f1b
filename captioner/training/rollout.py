"""A decoder speaks for itself: to be rewarded for whole sentences, or to teach another."""

from collections.abc import Sequence
from pathlib import Path

import torch
from pydantic import Field
from torch import Tensor

from captioner.training.decoder import Decoder, Seats, Sight
from captioner.training.decoding import Fit, draw_regions
from captioner.training.features import Features
from captioner.training.hardware import DEVICE, mixed_precision
from captioner.training.lessons import Lesson, caption_loss, noun_loss
from captioner.training.metrics import Cider
from captioner.training.trainer import Losses, Step, train
from captioner.words import END, LONGEST_SENTENCE, UNKNOWN


class Reinforcement(Fit):
    styles: list[str]  # rewarded by CIDEr; the others keep to their captions, and stay calibrated
    samples: int = 5
    kept: float = Field(default=1, gt=0, le=1)  # of the change: on a small set, rewards overfit


def roll_out(
    decoder: Decoder, sight: Sight, style: int, per_photo: int, greedy: bool = False
) -> tuple[list[list[int]], Tensor]:
    """Sentences, each with its END if it reached one, and their log-probabilities."""
    places = torch.arange(len(sight.gist) * per_photo, device=DEVICE)
    steering = decoder.steering(sight.gist[places // per_photo], torch.full_like(places, style))
    state, words = decoder.first_state(steering), torch.full_like(places, END)
    chosen = list[Tensor]()
    going, totals = (
        torch.ones_like(places).bool(),
        torch.zeros(len(places), device=DEVICE),
    )
    while going.any() and len(chosen) <= LONGEST_SENTENCE:
        thought, state = decoder.step(
            sight.keys, sight.values, steering, words, state, Seats(places, per_photo)
        )
        logits = decoder.logits(thought).float()
        logits[:, UNKNOWN] = -1e4
        logs = logits.log_softmax(1)
        words = logs.argmax(1) if greedy else _draw(logs.detach())
        totals = totals + going * logs.gather(1, words[:, None])[:, 0]
        chosen.append(words.where(going, -1))
        going = going & (words != END)
    return [[word for word in row if word >= 0] for row in torch.stack(chosen, 1).tolist()], totals


def _draw(logs: Tensor) -> Tensor:
    """As `torch.multinomial`, with one random number a row instead of one a word."""
    sums = logs.exp().cumsum(1)
    return torch.searchsorted(sums, torch.rand_like(sums[:, :1]) * sums[:, -1:])[:, 0]


def reinforce(
    decoder: Decoder,
    views: Sequence[Features],
    lessons: dict[int, Lesson],
    styles: Sequence[int],
    settings: Reinforcement,
    state_file: Path,
) -> None:
    """Self-critical training (Rennie et al. 2017), against the mean of a photo's own samples."""
    references = {
        style: {
            row: own
            for row, lesson in lessons.items()
            if (own := [words for its, words in lesson.sentences if its == style])
        }
        for style in styles
    }
    ciders = {
        style: Cider(list(references[style].values())) for style in styles if references[style]
    }

    def losses(step: Step) -> Losses:
        sight, found = decoder.see(draw_regions(views, step)), Losses()
        rows, others = step.rows.tolist(), dict[int, Lesson]()
        for style, cider in ciders.items():
            if own := [place for place, row in enumerate(rows) if row in references[style]]:
                decoder.eval()  # dropout would blur whose choice earned the reward
                sentences, logs = roll_out(decoder, sight.of(own), style, settings.samples)
                decoder.train()
                rewards = torch.tensor(
                    [
                        cider.scores(
                            sentences[i * settings.samples :][: settings.samples],
                            references[style][rows[place]],
                        )
                        for i, place in enumerate(own)
                    ],
                    device=DEVICE,
                )
                advantages = rewards - rewards.mean(1, keepdim=True)
                found[f"reward_{style}"] = -(advantages.flatten() * logs).mean()
        for place, row in enumerate(rows):
            if kept := [each for each in lessons[row].sentences if each[0] not in ciders]:
                others[place] = Lesson(kept[:1], [])
        if others:
            found["words"] = (
                caption_loss(decoder, sight.of(list(others)), list(others.values())) / 2
            )
        return found | {"nouns": noun_loss(sight, [lessons[row] for row in rows]) / 4}

    rewarded = {row for style in ciders for row in references[style]}
    rows = [
        row for row, lesson in lessons.items() if row in rewarded or lesson.sentences[0][0] == 0
    ]
    before = [weights.detach().clone() for weights in decoder.parameters()]
    train(decoder, losses, rows, settings, state_file)
    for weights, old in zip(decoder.parameters(), before, strict=True):
        weights.data.lerp_(old, 1 - settings.kept)


@torch.no_grad()
def taught_by(
    teacher: Decoder, features: Features, lessons: dict[int, Lesson]
) -> dict[int, Lesson]:
    """Adds the teacher's sentence in the wearer's style, and its nouns, where they are missing."""
    taught = dict(lessons)
    lacking = [row for row, lesson in lessons.items() if lesson.sentences[0][0] != 0]
    for start in range(0, len(lacking), 256):
        rows = lacking[start : start + 256]
        with mixed_precision():
            sight = teacher.eval().see(torch.from_numpy(features[rows]).to(DEVICE).float())
            sentences, _ = roll_out(teacher, sight, 0, 1, greedy=True)
        likely = sight.noun_logits > sight.noun_logits.amax(1, keepdim=True) - 1
        for row, words, nouns in zip(rows, sentences, likely, strict=True):
            own = lessons[row]
            taught[row] = Lesson(
                [*own.sentences, (0, words)], own.nouns or nouns.nonzero()[:, 0].tolist()
            )
    return taught
