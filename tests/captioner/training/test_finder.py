import numpy as np
import pytest

from captioner.graph import open_graph
from captioner.picture import read_picture, to_square
from captioner.reading.ocr import FINDER, finder_feed, rapidocr_model
from captioner.training.finder import int8_finder


@pytest.mark.parametrize("made_anew", [False, True])
def test_the_int8_finder_inks_what_the_original_does(sheet, samples, made_anew):
    def page(size):
        return sheet({(20, 30 + 60 * row, size): "Take with food" for row in range(4)}, (288, 288))

    ranges = [page(20), page(36), to_square(read_picture(samples / "cat.jpg"), 288)]
    ours, original = (
        open_graph(model).run(None, finder_feed(page(28)))[0] > 0.5
        for model in (int8_finder(ranges) if made_anew else FINDER, rapidocr_model("det"))
    )
    assert np.sum(ours & original) > 0.8 * np.sum(ours | original)
