"""The soft-attention LSTM that both looks use."""

from typing import NamedTuple

import torch
from pydantic import BaseModel, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from captioner.words import Vocabulary

REGION_LENGTH = 20  # gives some hundreds of channels about unit size each


class DecoderShape(BaseModel, extra="forbid"):
    units: PositiveInt = 384  # of the LSTM
    embedding: PositiveInt = 192
    attention: PositiveInt = 128
    context: PositiveInt = 256
    dropout: float = 0.3


class Sight(NamedTuple):
    """All that the decoder works out once for each photo."""

    keys: Tensor  # (photos, attention, regions)
    values: Tensor  # (photos, regions, context)
    gist: Tensor  # (photos, context)
    noun_logits: Tensor  # (photos, nouns)

    def of(self, photos: list[int]) -> "Sight":
        return Sight(*(part[photos] for part in self))


class Seats(NamedTuple):
    """Where each sentence sits in a (photos, per_photo) grid, so that sentences share keys."""

    places: Tensor  # (sentences,) flat indices into the grid
    per_photo: int


class Decoder(nn.Module):
    def __init__(self, channels: int, vocabulary: Vocabulary, shape: DecoderShape) -> None:
        super().__init__()
        self.shape = shape
        units, embedding, context = shape.units, shape.embedding, shape.context
        self.dropout = nn.Dropout(shape.dropout)
        self.region = nn.Linear(channels, units)
        self.key = nn.Linear(units, shape.attention)
        self.value = nn.Linear(units, context)
        self.gist = nn.Sequential(
            nn.Linear(channels + units, 2 * context),
            nn.ReLU(),
            self.dropout,
            nn.Linear(2 * context, context),
        )
        self.nouns = nn.Linear(context, len(vocabulary.nouns))
        self.style = nn.Embedding(len(vocabulary.styles), context)
        self.steer = nn.Linear(context, 4 * units)
        self.embed = nn.Embedding(len(vocabulary.words), embedding)
        self.query = nn.Linear(embedding + units, shape.attention)
        self.gates = nn.Linear(embedding + context + units, 4 * units, bias=False)
        self.mix = nn.Linear(units + context, embedding)
        self.out = nn.Linear(embedding, len(vocabulary.words))
        self.out.weight = self.embed.weight
        nn.init.normal_(self.embed.weight, std=embedding**-0.5)

    def see(self, regions: Tensor) -> Sight:
        # Unlike layer normalisation, this treats a zeroed channel and a removed one alike.
        regions = functional.normalize(regions, dim=-1) * REGION_LENGTH
        hidden = self.region(regions).relu()
        whole = self.dropout(torch.cat([regions[:, 0], hidden.mean(1)], 1))
        gist = self.gist(whole)
        keys = self.key(hidden).transpose(1, 2) * self.shape.attention**-0.5
        return Sight(keys, self.value(hidden), gist, self.nouns(self.dropout(gist)))

    def steering(self, gist: Tensor, styles: Tensor) -> Tensor:
        """(sentences, 4 units): what the photo and the style add to the gates at each word."""
        return self.steer(self.dropout(gist) + self.style(styles))

    def step(
        self,
        keys: Tensor,
        values: Tensor,
        steering: Tensor,
        words: Tensor,
        state: Tensor,
        seats: Seats | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Reads one word of each sentence. Gives what `logits` needs, and the next state.

        `state` is (sentences, 2 units). Without `seats`, every sentence is about one photo.
        """
        hidden, memory = state.split(self.shape.units, 1)
        word = self.embed(words).to(steering.dtype) * self.shape.embedding**0.5 / 2
        context = attend(self.query(torch.cat([word, hidden], 1)), keys, values, seats)
        gates = self.gates(torch.cat([self.dropout(torch.cat([word, context], 1)), hidden], 1))
        gates, fresh = (gates + steering).split([3 * self.shape.units, self.shape.units], 1)
        keep, take, show = gates.sigmoid().split(self.shape.units, 1)
        memory = keep * memory + take * fresh.tanh()
        hidden = show * memory.tanh()
        return torch.cat([hidden, context], 1), torch.cat([hidden, memory], 1)

    def first_state(self, steering: Tensor) -> Tensor:
        return steering.new_zeros(len(steering), 2 * self.shape.units)

    def logits(self, thought: Tensor) -> Tensor:
        return self.out(self.mix(self.dropout(thought)))


def attend(queries: Tensor, keys: Tensor, values: Tensor, seats: Seats | None) -> Tensor:
    """Soft attention: for each sentence, a weighted sum of its photo's regions."""
    if seats is None:
        return functional.softmax(queries @ keys[0], -1) @ values[0]
    grid = queries.new_zeros(len(keys) * seats.per_photo, queries.shape[1])
    grid = grid.index_copy(0, seats.places, queries).unflatten(0, (len(keys), seats.per_photo))
    contexts = functional.softmax(grid @ keys, -1) @ values
    return contexts.flatten(0, 1).index_select(0, seats.places)
