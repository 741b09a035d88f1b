import json
import shutil

import pytest

from captioner.bundle import DEFAULT_BUNDLE, Bundle
from captioner.errors import BundleError


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DEFAULT_BUNDLE, tmp_path / "bundle")


def edit_manifest(folder, **fields):
    file = folder / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda folder: flip_a_bit(folder / "close-encoder.onnx"), "close-encoder.onnx does not"),
        (lambda folder: flip_a_bit(folder / "vocabulary.json"), "vocabulary.json does not"),
        (lambda folder: (folder / "glance-step.onnx").unlink(), "cannot read glance-step.onnx"),
        (lambda folder: (folder / "manifest.json").write_text('{"form'), "not valid"),
        (lambda folder: (folder / "manifest.json").write_text("[" * 100_000), "not valid"),
        (lambda folder: edit_manifest(folder, looks={}), "no glance"),
        (lambda folder: edit_manifest(folder, format=2, looks="new"), "format 2, which is too new"),
        (shutil.rmtree, "not a model bundle"),
    ],
)
def test_a_harmed_bundle_is_refused_in_one_line(harm, cause, folder):
    harm(folder)
    with pytest.raises(BundleError, match=cause) as caught:
        Bundle(folder)
    assert "\n" not in str(caught.value)


def test_the_default_glance_is_vgg16_cut_by_recorded_overlap_oracle_rounds():
    from captioner.training.encoders import Vgg

    glance = Bundle().manifest.looks["glance"]
    rounds = glance.provenance.rounds
    assert {each.ranking for each in rounds} == {"overlap-oracle"}
    assert glance.multiply_adds <= Vgg(224).multiply_adds(Vgg.full_widths) / 4
    for layer, (full, width) in enumerate(zip(Vgg.full_widths, glance.widths, strict=True)):
        removed = [one for each in rounds for one in each.removed[layer]]
        assert len(set(range(full)) - set(removed)) == width == full - len(removed)


def test_the_default_bundle_is_at_most_40_megabytes():
    assert sum(file.stat().st_size for file in DEFAULT_BUNDLE.iterdir()) <= 40e6
