"""Muon (Jordan and others, 2024) for convolutions: momentum, with every direction given one size.

Torch's own takes only matrices, and works in bfloat16 even where that has to be emulated.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from captioner.training.hardware import mixed_precision

MOMENTUM, DECAY = 0.9, 0.02
LINEAR, CUBIC, QUINTIC = 3.4445, -4.775, 2.0315  # applied five times, these take (0, 1] near to 1


class Muon(torch.optim.Optimizer):
    def __init__(self, filters: Sequence[Tensor], rate: float) -> None:
        self._pairs = [(each, _matrix(each.detach())) for each in filters]
        super().__init__([matrix for _, matrix in self._pairs], {"lr": rate})

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        rate = self.param_groups[0]["lr"]
        for filters, matrix in self._pairs:
            if filters.grad is not None:
                gradient = _matrix(filters.grad)
                if not (state := self.state[matrix]):
                    state["momentum_buffer"] = torch.zeros_like(matrix)
                past = state["momentum_buffer"]
                update = _orthogonal(gradient.lerp(past.lerp_(gradient, 1 - MOMENTUM), MOMENTUM))
                tallness = max(1, len(matrix) / matrix.shape[1])
                matrix.mul_(1 - rate * DECAY).sub_(update, alpha=rate * tallness**0.5)


def _matrix(filters: Tensor) -> Tensor:
    return filters.permute(0, 2, 3, 1).view(len(filters), -1)  # shares channels-last memory


def _orthogonal(matrix: Tensor) -> Tensor:
    """By Newton-Schulz iteration."""
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    with mixed_precision():
        for _ in range(5):
            gram = matrix @ matrix.T
            factor = gram.addmm(gram, gram, beta=CUBIC, alpha=QUINTIC)
            matrix = matrix.addmm(factor, matrix, beta=LINEAR)
    return matrix
