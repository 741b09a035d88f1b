"""After a cut, refits each convolution by least squares to what it gave before the cut."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from captioner.training.encoders import Vgg
from captioner.training.hardware import mixed_precision

CHUNK = 16  # photos at a time
ROWS_PER_UNKNOWN = 12  # sampled positions; more is slower and fits little better
RIDGE = 0.02  # pulls towards the present weights, as a share of the mean input energy


@torch.no_grad()
def repair(after: Vgg, before: Vgg, removed: Sequence[Sequence[int]], pixels: Tensor) -> None:
    """Goes layer by layer, so that each one also makes up for the errors that reach it."""
    new = [after.stem(chunk) for chunk in pixels.split(CHUNK)]
    old = list(new)
    for block, gone in enumerate(removed):
        if any(removed[:block]):
            kept = [index for index in range(before.widths[block]) if index not in gone]
            _refit(after.layer(block), before.layer(block), kept, new, old)
        with mixed_precision():
            new = [after.blocks[block](flow) for flow in new]
            old = [before.blocks[block](flow) for flow in old]


def _refit(
    layer: nn.Conv2d, original: nn.Conv2d, kept: list[int], new: list[Tensor], old: list[Tensor]
) -> None:
    """Solves for the change in weights that best removes the layer's error."""
    unknowns = layer.weight[0].numel()
    rows = max(ROWS_PER_UNKNOWN * unknowns, 20_000) // len(new)
    energy = layer.weight.new_zeros(unknowns + 1, unknowns + 1)
    pull = layer.weight.new_zeros(unknowns + 1, len(kept))
    for flow, target in zip(new, old, strict=True):
        with mixed_precision():
            error = original(target)[:, kept].float() - layer(flow).float()
        inputs, errors = _sample_patches(flow, error, rows)
        energy.addmm_(inputs.T, inputs)
        pull.addmm_(inputs.T, errors)
    energy.diagonal().add_(RIDGE * energy.diagonal().mean())
    change = torch.cholesky_solve(pull, torch.linalg.cholesky(energy)).T
    layer.weight += change[:, :-1].unflatten(1, (3, 3, -1)).permute(0, 3, 1, 2)
    layer.get_parameter("bias").add_(change[:, -1])


def _sample_patches(flow: Tensor, error: Tensor, rows: int) -> tuple[Tensor, Tensor]:
    """At random positions: the 3 x 3 inputs with a 1 for the bias, and the error there."""
    photos, _, height, width = flow.shape
    places = torch.randperm(photos * height * width, device=flow.device)[:rows]
    photo, y, x = torch.unravel_index(places, (photos, height, width))
    padded = functional.pad(flow, (1, 1, 1, 1))
    patches = [padded[photo, :, y + down, x + right] for down in range(3) for right in range(3)]
    return functional.pad(torch.cat(patches, 1).float(), (0, 1), value=1), error[photo, :, y, x]
