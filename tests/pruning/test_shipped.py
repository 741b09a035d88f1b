"""The checkpoints in the repository, and the bundle that came from them."""

import shutil
from pathlib import Path

import pytest
import torch

from captioner.bundle import Bundle
from captioner.look import Look
from captioner.picture import read_picture, to_square
from captioner.training.network import CheckpointError, Network, save_tensors
from pruning.recipe import Recipe, read_recipe
from pruning.run import Run

CHECKPOINTS = Path(__file__).parents[2] / "checkpoints"


def test_the_default_bundle_was_made_by_the_shipped_recipe():
    assert Recipe.model_validate(Bundle().manifest.recipe) == read_recipe("shipped")


@pytest.mark.parametrize("name", ["glance", "close"])
def test_each_checkpoint_agrees_with_its_int8_look(name, samples):
    network, look = Network.load(CHECKPOINTS / f"{name}.safetensors"), Look(Bundle(), name)
    picture = read_picture(samples / "cat.jpg")
    regions = network.encoder(torch.tensor(to_square(picture, network.encoder.side)[None]))
    assert torch.cosine_similarity(regions[0], torch.tensor(look.encode(picture))).mean() > 0.97
    assert (
        network.decoder.see(regions).noun_logits.argmax()
        == look.see(picture).nouns.chances.argmax()
    )


def test_a_run_prunes_on_from_the_shipped_glance(shapes, tmp_path):
    shipped, recipe = Bundle().manifest.looks["glance"], read_recipe("smoke")
    recipe.glance.side, recipe.glance.fit = shipped.side, None
    recipe.glance.prune.ranking, recipe.glance.prune.multiply_adds = (
        "single",
        shipped.multiply_adds - 1,
    )
    data = shutil.copytree(shapes, tmp_path / "everyday")
    rounds = Run.begin(tmp_path / "run", recipe, [data], CHECKPOINTS).glance().provenance.rounds
    assert rounds[:-1] == shipped.provenance.rounds
    assert rounds[-1].multiply_adds < shipped.multiply_adds


def test_a_newer_or_damaged_checkpoint_is_refused(tmp_path):
    save_tensors(file := tmp_path / "a.safetensors", {"x": torch.ones(9)}, format="2")
    with pytest.raises(CheckpointError, match="this release"):
        Network.load(file)
    file.write_bytes(file.read_bytes()[:-4])
    with pytest.raises(CheckpointError, match="damaged"):
        Network.load(file)
