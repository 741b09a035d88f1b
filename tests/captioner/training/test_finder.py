import numpy as np
import pytest

from captioner.graph import open_graph
from captioner.picture import read_picture, to_square
from captioner.reading.ocr import FINDER, finder_feed, rapidocr_model
from captioner.training.finder import light_finder


@pytest.mark.parametrize("made_anew", [False, True])
def test_the_light_finder_inks_what_the_original_does(sheet, samples, made_anew):
    def page(size):
        return sheet({(9, size + 50 * row, size): "With food" for row in range(3)}, (192, 192))

    views = [*map(page, range(15, 36, 3)), to_square(read_picture(samples / "cat.jpg"), 192)]
    model = light_finder(views, 150) if made_anew else FINDER
    ours, original = (
        np.array([graph.run(None, finder_feed(page(size)))[0] > 0.5 for size in range(17, 33, 3)])
        for graph in map(open_graph, (model, rapidocr_model("det")))
    )
    assert np.sum(ours & original) / np.sum(ours | original) > 0.8
