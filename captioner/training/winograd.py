"""3 x 3 convolutions in a quarter of the multiplications (Lavin and Gray, 2016), for training.

Torch has no such kernel for processors, and without bfloat16 its own takes over twice as long.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from captioner.training.hardware import DEVICE, NATIVE_BFLOAT16

TILE, SPAN = 4, 6  # a tile of outputs, and the inputs that it needs
POINTS = (0, 1, -1, 0.5, -2)  # with infinity; these round least
LEAST_MAPS, LEAST_TILES = 64, 64  # below these, the transforms cost more than they save


def _powers(count: int) -> Tensor:
    """Evaluates a square polynomial with `count` terms a side at every pair of points."""
    finite = torch.tensor(POINTS).double()[:, None] ** torch.arange(count)
    along = torch.cat([finite, torch.eye(count)[-1:]])
    return torch.kron(along, along)


OF_OUTPUTS, OF_FILTERS = _powers(TILE).float(), _powers(3).float()
OF_INPUTS = _powers(SPAN).inverse().T.float()


def convolve(layer: nn.Conv2d, flow: Tensor) -> Tensor:
    """As `layer(flow)`, by whichever way is the faster to train."""
    photos, maps, height, width = flow.shape
    tiles = 0 if height % TILE or width % TILE else photos * height * width // TILE**2
    if DEVICE.type != "cpu" or NATIVE_BFLOAT16 or maps < LEAST_MAPS or tiles < LEAST_TILES:
        return layer(flow)
    sums = Winograd.apply(flow, layer.weight)
    return sums if layer.bias is None else sums.add_(layer.bias[:, None, None])


class Winograd(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, flow: Tensor, filters: Tensor) -> Tensor:
        context.save_for_backward(spans := _spans(flow), filters)
        return _sums(spans, filters, flow.shape)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor]:
        (spans, filters), (gradient,) = context.saved_tensors, gradients
        tiles = _transformed(OF_OUTPUTS, gradient, TILE)
        of_filters = OF_FILTERS.T @ (tiles.mT @ spans).flatten(1)
        of_flow = None
        if context.needs_input_grad[0]:
            of_flow = _sums(_spans(gradient), filters.flip(2, 3).transpose(0, 1), gradient.shape)
        return of_flow, of_filters.T.reshape(filters.shape)


def _spans(flow: Tensor) -> Tensor:
    return _transformed(OF_INPUTS, functional.pad(flow, (1, 1, 1, 1)), SPAN)


def _transformed(matrix: Tensor, flow: Tensor, size: int) -> Tensor:
    """(pairs of points, tiles, maps)."""
    squares = flow.unfold(2, size, TILE).unfold(3, size, TILE).permute(4, 5, 0, 2, 3, 1)
    return (matrix @ squares.reshape(size**2, -1)).unflatten(1, (-1, flow.shape[1]))


def _sums(spans: Tensor, filters: Tensor, shape: torch.Size) -> Tensor:
    photos, _, height, width = shape
    weights = OF_FILTERS @ filters.permute(2, 3, 0, 1).reshape(9, -1)
    products = spans @ weights.unflatten(1, filters.shape[:2]).mT
    tiles = (OF_OUTPUTS.T @ products.flatten(1)).view(
        TILE, TILE, photos, height // TILE, width // TILE, -1
    )
    sums = torch.empty(photos, len(filters), height, width, memory_format=torch.channels_last)
    sums.unfold(2, TILE, TILE).unfold(3, TILE, TILE).copy_(tiles.permute(2, 5, 3, 4, 0, 1))
    return sums
