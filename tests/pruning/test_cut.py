from contextlib import ExitStack
from copy import deepcopy

import pytest
import torch

from captioner.training.features import squares
from captioner.training.network import Network
from pruning.cut import cut
from pruning.repair import repair
from pruning.scores import Sample, masked


@pytest.mark.parametrize("kind", ["vgg16", "dinov2"])
def test_a_cut_network_equals_the_masked_one(kind, new_network, corpus, lessons, tmp_path):
    network = new_network(kind)
    pixels = torch.tensor(squares(corpus.photos[:4], network.encoder.side))
    sample, widths = Sample(pixels, list(lessons.values())[:4]), network.encoder.widths
    maps = [[block, 15] for block in range(len(widths))]

    def outcome(network):
        with torch.no_grad():
            regions = network.encoder(pixels)
            return network.decoder.see(regions).values, sample.loss(network, regions)

    whole = outcome(network)
    with ExitStack() as masks:
        for block, own in enumerate(maps):
            masks.enter_context(masked(network.encoder, block, own))
        expected = outcome(network)
    cut(network, maps)
    network.save(tmp_path / "cut.safetensors")
    reloaded = Network.load(tmp_path / "cut.safetensors")

    assert reloaded.encoder.widths == [width - 2 for width in widths]
    assert not torch.allclose(whole[0], expected[0], atol=1e-4)
    torch.testing.assert_close(outcome(reloaded), expected, atol=1e-5, rtol=1e-4)


def test_repair_removes_most_of_a_cut_s_error(trained, corpus):
    pixels = torch.tensor(squares(corpus.photos, 32))
    before, removed = deepcopy(trained.encoder), [[0, 1, 2]] * 12 + [[]]
    cut(trained, removed)

    def error_on_unseen_photos():
        return (trained.encoder(pixels[48:]) - before(pixels[48:])).square().mean().item()

    unrepaired = error_on_unseen_photos()
    repair(trained.encoder, before, removed, pixels[:48])
    assert error_on_unseen_photos() < unrepaired / 3
