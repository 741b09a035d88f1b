"""Takes maps out of a network for good."""

from collections.abc import Sequence

import numpy as np
import torch
import torch_pruning

from captioner.provenance import Provenance
from captioner.training.encoders import Encoder
from captioner.training.hardware import DEVICE
from captioner.training.network import Network


def cut(network: Network, maps: Sequence[Sequence[int]]) -> None:
    """Removes each layer's `maps`, and the weights that read them."""
    encoder, channels = network.encoder, network.encoder.channels
    pixels = torch.zeros(1, encoder.side, encoder.side, 3, device=DEVICE)
    blocks = torch.nn.Sequential(*encoder.blocks)  # the head's reshaping would mislead the tracer
    graph = torch_pruning.DependencyGraph().build_dependency(
        blocks, (encoder.stem(pixels).detach(),), verbose=False
    )
    for block, own in enumerate(maps):
        if own:
            layer = encoder.layer(block)
            pruner = graph.get_pruner_of_module(layer)
            graph.get_pruning_group(layer, pruner.prune_out_channels, list(own)).prune()
    encoder.to(memory_format=torch.channels_last)
    if encoder.channels < channels:
        _narrow_decoder(network, list(maps[-1]))


def _narrow_decoder(network: Network, channels: list[int]) -> None:
    decoder = network.decoder
    torch_pruning.prune_linear_in_channels(decoder.region, channels)
    torch_pruning.prune_linear_in_channels(decoder.gist[0], channels)


def surviving(encoder: Encoder, provenance: Provenance) -> list[list[int]]:
    """For each layer, the numbers that its present maps had in the unpruned encoder."""
    layers = [np.arange(width) for width in encoder.full_widths]
    for past in provenance.rounds:
        layers = [np.setdiff1d(*pair) for pair in zip(layers, past.removed, strict=True)]
    return [layer.tolist() for layer in layers]
