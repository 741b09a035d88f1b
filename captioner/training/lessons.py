"""What a decoder should say about each photo, and the loss for saying otherwise."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from captioner.training.datasets import Photo
from captioner.training.decoder import Decoder, Seats, Sight
from captioner.words import END, MARKS, Vocabulary

LONGEST_LESSON = 20  # words; the rest of a longer caption is not learnt
ROW_MULTIPLE = 16  # matrix kernels are compiled for each shape, so keep the shapes few


@dataclass(frozen=True)
class Lesson:
    sentences: list[tuple[int, list[int]]]  # a style, and words ending in END
    nouns: list[int]


def build_vocabulary(
    photos: Sequence[Photo], styles: Sequence[str], least_count: int
) -> Vocabulary:
    """Words of the training photos. Those of main nouns get in more easily."""
    training = [photo for photo in photos if photo.split == "train"]
    words = Counter(word for photo in training for caption in photo.captions for word in caption)
    nouns = Counter(noun for photo in training for noun in photo.nouns)
    common = [word for word in words if words[word] + nouns[word] >= least_count]
    return Vocabulary(
        words=[*MARKS, *sorted(common)],
        nouns=[MARKS[0], *sorted(noun for noun in nouns if 2 * nouns[noun] >= least_count)],
        styles=list(styles),
    )


def lesson_of(photo: Photo, vocabulary: Vocabulary) -> Lesson:
    style = vocabulary.styles.index(photo.style)
    numbers = ([*vocabulary.encode(caption), END][:LONGEST_LESSON] for caption in photo.captions)
    return Lesson([(style, words) for words in numbers], vocabulary.encode_nouns(photo.nouns))


def caption_loss(decoder: Decoder, sight: Sight, lessons: Sequence[Lesson]) -> Tensor:
    """Cross-entropy a word. Five captions of one photo count for less than five photos."""
    per_photo = max(len(lesson.sentences) for lesson in lessons)
    rows = [
        (words, style, photo * per_photo + seat, len(lesson.sentences) ** -0.5)
        for photo, lesson in enumerate(lessons)
        for seat, (style, words) in enumerate(lesson.sentences)
    ]
    rows.sort(key=lambda row: -len(row[0]))  # so that finished sentences drop off the end
    longest, device = len(rows[0][0]), sight.gist.device
    words = torch.tensor([[END, *row[0]] + [END] * (longest - len(row[0])) for row in rows]).to(
        device
    )
    styles, places, weights = (torch.tensor([row[i] for row in rows]).to(device) for i in (1, 2, 3))

    steering = decoder.steering(sight.gist[places // per_photo], styles)
    state, steps = decoder.first_state(steering), []
    for position in range(longest):
        going = sum(len(row[0]) > position for row in rows)
        some = slice(going + -going % ROW_MULTIPLE)
        steering, seats = steering[some], Seats(places[some], per_photo)
        thought, state = decoder.step(
            sight.keys, sight.values, steering, words[some, position], state[some], seats
        )
        steps.append((thought[:going], words[:going, position + 1], weights[:going]))
    thoughts, targets, weights = (torch.cat(column) for column in zip(*steps, strict=True))
    losses = functional.cross_entropy(decoder.logits(thoughts), targets, reduction="none")
    return (losses * weights).sum() / weights.sum()


def noun_loss(sight: Sight, lessons: Sequence[Lesson]) -> Tensor:
    """Cross-entropy of the main thing, a photo. Photos without nouns add nothing."""
    targets = torch.zeros(sight.noun_logits.shape, device=sight.gist.device)
    for photo, lesson in enumerate(lessons):
        targets[photo, lesson.nouns] = 1 / max(1, len(lesson.nouns))
    return functional.cross_entropy(sight.noun_logits, targets)


def lesson_losses(
    decoder: Decoder, regions: Tensor, lessons: Sequence[Lesson]
) -> dict[str, Tensor]:
    sight = decoder.see(regions)
    return {"words": caption_loss(decoder, sight, lessons), "nouns": noun_loss(sight, lessons) / 2}
