"""Pictures of nothing: noise, flat colours, gradients, bars, checks and rings."""

from collections.abc import Iterator

import numpy as np

from captioner.picture import WORKING_SIDE, Picture


def patterns(count: int, rng: np.random.Generator) -> Iterator[Picture]:
    y, x = np.mgrid[:WORKING_SIDE, :WORKING_SIDE]
    for number in range(count):
        cell = int(rng.choice([1, 2, 4, 8, 16, 28, 32, 56]))
        along = (x, y, x + y)[rng.integers(3)]
        colours = rng.integers(256, size=(WORKING_SIDE, WORKING_SIDE, 3)).astype(float)
        if rng.random() < 0.5:  # the pure colours of a test card
            colours = np.round(colours / 255) * 255
        if rng.random() < 0.3:
            colours[:] = colours[..., :1]
        row = colours[0]
        kinds = (
            colours[y // cell, x // cell],
            row[0 * x] + rng.normal(0, rng.choice([0, 3, 20]), colours.shape),
            row[0] + (row[1] - row[0]) * (along / along.max())[..., None],
            row[along // (2 * cell) % rng.choice([2, 8])],
            row[(x // cell + y // cell) % 2],
            row[np.hypot(x - x.mean(), y - y.mean()).astype(int) // cell % 2],
        )
        yield np.clip(kinds[number % len(kinds)], 0, 255).astype(np.uint8)
