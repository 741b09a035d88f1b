"""How much each feature map matters to the caption loss: Taylor's estimate, and the truth."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from captioner.training.encoders import Encoder, VggBlock
from captioner.training.hardware import mixed_precision
from captioner.training.lessons import Lesson, caption_loss
from captioner.training.network import Network

Scores = NDArray[np.float64]  # one for each map, layer after layer
Maps = NDArray[np.intp]  # positions in that order


@dataclass(frozen=True)
class Sample:
    pixels: Tensor
    lessons: Sequence[Lesson]

    def loss(self, network: Network, regions: Tensor) -> Tensor:
        return caption_loss(network.decoder, network.decoder.see(regions), self.lessons)


def by_layer(maps: Maps, widths: Sequence[int]) -> list[list[int]]:
    """For each layer, which of its own maps are among `maps`."""
    chosen = np.isin(np.arange(sum(widths)), maps)
    return [np.flatnonzero(layer).tolist() for layer in np.split(chosen, np.cumsum(widths)[:-1])]


def taylor_score(activation: Tensor, gradient: Tensor, map_axis: int) -> Tensor:
    """One layer's scores: |spatial mean of activation x gradient|, averaged, then L2-normalised."""
    product = (activation * gradient).movedim(map_axis, 1).flatten(2)
    return nn.functional.normalize(
        product.mean(2, dtype=torch.float32).abs().mean(0), dim=0, eps=1e-30
    )


def taylor_scores(network: Network, sample: Sample) -> Scores:
    encoder, activations = network.eval().encoder, list[Tensor]()
    with ExitStack() as hooks, mixed_precision():
        for block in range(len(encoder.blocks)):
            module = encoder.activation(block)
            hooks.enter_context(
                module.register_forward_hook(lambda _, __, out: activations.append(out))
            )
        loss = sample.loss(network, encoder(sample.pixels))
    pairs = zip(activations, torch.autograd.grad(loss, activations), strict=True)
    scores = [taylor_score(maps.detach(), gradient, encoder.map_axis) for maps, gradient in pairs]
    return torch.cat(scores).double().cpu().numpy()


@contextmanager
def masked(encoder: Encoder, block: int, maps: Sequence[int]) -> Iterator[None]:
    """Zeroes some of one block's maps for as long as the context lasts."""

    def zero(_: nn.Module, __: object, out: Tensor) -> Tensor:
        return out.index_fill_(encoder.map_axis, torch.tensor(maps, device=out.device).long(), 0)

    with encoder.activation(block).register_forward_hook(zero):
        yield


@torch.no_grad()
def oracle_scores(network: Network, sample: Sample, maps: Maps) -> Scores:
    """Oracle-abs: the absolute change in loss when each of `maps`, alone, is zeroed.

    A trial skips all that comes before its map. It stays in float32, because bfloat16's rounding
    moves the loss more than these maps do.
    """
    encoder, changes = network.eval().encoder, list[float]()
    whole = sample.loss(network, encoder(sample.pixels)).item()
    flow = encoder.stem(sample.pixels)
    for block, own in enumerate(by_layer(maps, encoder.widths)):
        trials = _regions_without(encoder, block, flow, own) if own else ()
        changes += (sample.loss(network, regions).item() - whole for regions in trials)
        flow = encoder.blocks[block](flow)
    return np.abs(changes)[np.argsort(np.argsort(maps))]


def _regions_without(
    encoder: Encoder, block: int, flow: Tensor, maps: Sequence[int]
) -> Iterator[Tensor]:
    following = encoder.blocks[block + 1] if block + 1 < len(encoder.blocks) else None
    if not isinstance(following, VggBlock):
        for one in maps:
            with masked(encoder, block, [one]):
                regions = encoder.finish(flow, block)
            yield regions
        return
    # A convolution is linear, so one map's share can be taken out of its finished sums.
    sums = following.conv(flow := encoder.blocks[block](flow))
    for one in maps:
        share = nn.functional.conv2d(flow[:, [one]], following.conv.weight[:, [one]], padding=1)
        yield encoder.finish(following.after_conv(sums - share), block + 2)
