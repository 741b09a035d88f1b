"""What an encoder costs on the device, counted in multiply-adds or their equal in time."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from captioner.training.encoders import Encoder, Vgg
from pruning.scores import Scores


class Prices(BaseModel, extra="forbid"):
    """Multiply-adds that take as long as moving one value. See benchmarks/layer_cost.py."""

    per_input: float = 0
    per_output: float = 0


def work(encoder: Encoder, widths: Sequence[int]) -> tuple[int, int, int]:
    """Multiply-adds, values that convolutions read, and values that they write."""
    if not isinstance(encoder, Vgg):
        return encoder.multiply_adds(widths), 0, 0
    positions = np.array(encoder.positions())
    return (
        encoder.multiply_adds(widths),
        int(positions @ [3, *widths[:-1]]),
        int(positions @ widths),
    )


def map_costs(encoder: Encoder, prices: Prices) -> Scores:
    """For each map, what removing it would save."""
    widths = np.array(encoder.widths)

    def cost(widths: Sequence[int]) -> float:
        return float(np.dot(work(encoder, widths), [1, prices.per_input, prices.per_output]))

    savings = [
        cost(encoder.widths) - cost((widths - one).tolist())
        for one in np.eye(len(widths), dtype=int)
    ]
    return np.repeat(savings, widths)
