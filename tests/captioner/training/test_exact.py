import torch

from captioner.picture import read_picture, to_square
from captioner.training.encoders import Dino
from captioner.training.exact import exact
from pruning.recipe import read_recipe


@torch.no_grad()
def test_the_stand_ins_give_dinov2s_own_regions(samples):
    encoder = Dino.pretrained(70, read_recipe("shipped").close.weights).eval()
    pixels = torch.tensor(to_square(read_picture(samples / "cat.jpg"), 70)[None])
    assert torch.cosine_similarity(exact(encoder)(pixels), encoder(pixels), dim=2).mean() > 0.999
