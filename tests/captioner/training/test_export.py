import numpy as np
import pytest
import torch

from captioner.bundle import Bundle
from captioner.look import Look
from captioner.training.export import Experience, Export, export
from captioner.training.features import squares
from captioner.training.lessons import Lesson, caption_loss
from captioner.training.rollout import roll_out


def exported(network, corpus, folder, **settings):
    pixels = squares(corpus.photos, network.encoder.side)
    regions = network.encoder(torch.tensor(pixels)).detach()
    experience = Experience(list(pixels[:48]), regions[:48, 0])
    export({"glance": network}, {"glance": experience}, Export(**settings), folder / "bundle")
    return Look(Bundle(folder / "bundle"), "glance"), pixels[48:], regions[48:]


@pytest.mark.parametrize("kind", ["vgg16", "dinov2"])
def test_torch_and_the_float_export_agree(kind, trained, new_network, corpus, tmp_path):
    network = trained if kind == "vgg16" else new_network(kind)
    look, pixels, regions = exported(network, corpus, tmp_path, int8=False)
    for picture, own in zip(pixels, regions, strict=True):
        np.testing.assert_allclose(look.encode(picture), own, atol=1e-3)
        sighting, sight = look.see(picture), network.decoder.see(own[None])
        lesson = Lesson([(0, network.vocabulary.encode(sighting.words))], [])
        loss = caption_loss(network.decoder, sight, [lesson]).item()
        assert -np.log(sighting.word_chances).mean() == pytest.approx(loss, abs=1e-3)
        nouns = sight.noun_logits.softmax(1)[0].detach()
        np.testing.assert_allclose(sighting.nouns.chances, nouns, atol=1e-4)


def test_the_int8_export_says_what_torch_says(trained, corpus, tmp_path):
    look, pixels, regions = exported(trained, corpus, tmp_path, beam=1)
    sentences, _ = roll_out(trained.decoder, trained.decoder.see(regions), 0, 1, greedy=True)
    expected = [trained.vocabulary.decode(words[:-1]) for words in sentences]
    assert len(set(map(tuple, expected))) > 3
    assert [look.see(picture).words for picture in pixels] == expected
    assert b"QLinearConv" in (tmp_path / "bundle/glance-encoder.onnx").read_bytes()
