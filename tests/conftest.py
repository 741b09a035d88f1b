import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import zxingcpp
from hypothesis import settings
from PIL import Image, ImageDraw, ImageFont

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

COLOURS = {"red": (220, 30, 30), "green": (30, 190, 30), "blue": (30, 30, 220)}


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parents[1] / "samples"


@pytest.fixture(scope="session")
def sheet():
    """Makes a picture of paper, from texts at (x, y, size) and codes at (x, y, format)."""

    def make(marks, size=(800, 600)):
        paper = Image.new("RGB", size, (235, 232, 225))
        for (x, y, form), text in marks.items():
            if isinstance(form, str):
                code = zxingcpp.create_barcode(text, getattr(zxingcpp.BarcodeFormat, form))
                paper.paste(Image.fromarray(np.array(code.to_image(scale=3))), (x, y))
            else:
                ImageDraw.Draw(paper).text((x, y), text, (20, 20, 30), ImageFont.load_default(form))
        return np.array(paper)

    return make


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """A captioned set that a small network learns in seconds: coloured balls and boxes."""
    folder, rng = tmp_path_factory.mktemp("data") / "shapes", np.random.default_rng(0)
    for split, count in (("train", 48), ("val", 12)):
        (folder / split).mkdir(parents=True)
        rows = []
        for number in range(count):
            colour, shape = list(COLOURS)[number % 3], ("ball", "box")[number % 2]
            pixels = rng.integers(150, 180, (64, 64, 3), dtype=np.uint8)
            x, y = rng.integers(26, 38, 2).tolist()
            if shape == "ball":
                cv2.circle(pixels, (x, y), 18, COLOURS[colour], -1)
            else:
                cv2.rectangle(pixels, (x - 22, y - 12), (x + 22, y + 12), COLOURS[colour], -1)
            Image.fromarray(pixels).save(folder / split / f"{number}.png")
            caption = f"A {colour} {shape} on a table."
            rows.append({"file_name": f"{number}.png", "caption": caption, "nouns": [shape]})
        (folder / split / "metadata.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder


@pytest.fixture(scope="session")
def corpus(shapes):
    from captioner.training.corpus import CorpusSettings, read_corpus

    return read_corpus([shapes], CorpusSettings())


@pytest.fixture(scope="session")
def vocabulary(corpus):
    from captioner.training.lessons import build_vocabulary

    return build_vocabulary(corpus.photos, corpus.styles, 1)


@pytest.fixture(scope="session")
def lessons(corpus, vocabulary):
    from captioner.training.lessons import lesson_of

    return {row: lesson_of(corpus.photos[row], vocabulary) for row in corpus.rows("train")}


@pytest.fixture(scope="session")
def new_network(vocabulary):
    """Makes a narrow untrained network of either kind."""
    import torch

    from captioner.provenance import Provenance
    from captioner.training.decoder import DecoderShape
    from captioner.training.encoders import Dino, Vgg
    from captioner.training.network import Network

    def make(kind="vgg16"):
        torch.manual_seed(0)
        encoder = Vgg(32, [16] * 13) if kind == "vgg16" else Dino(28, [32, 32])
        shape = DecoderShape(units=32, embedding=16, attention=16, context=32, dropout=0.1)
        return Network(encoder, vocabulary, shape, Provenance(weights="random"))

    return make


@pytest.fixture(scope="session")
def trained_file(new_network, corpus, lessons, tmp_path_factory):
    from captioner.training.recovery import Recovery, recover

    network, file = new_network(), tmp_path_factory.mktemp("trained") / "network.safetensors"
    recovery = Recovery(
        epochs=50,
        batch=16,
        encoder_rate=0.01,
        decoder_rate=0.01,
        encoder_optimiser="muon",
        batch_norm=True,
        augment=False,
    )
    recover(network, corpus.photos, lessons, {}, recovery, file.with_suffix(".state"))
    network.save(file)
    return file


@pytest.fixture
def trained(trained_file):
    """A narrow VGG16 that has learnt the shapes."""
    from captioner.training.network import Network

    return Network.load(trained_file)


@pytest.fixture
def full_precision(monkeypatch):
    """For comparisons finer than bfloat16 allows."""
    monkeypatch.setattr("captioner.training.hardware.NATIVE_BFLOAT16", False)
