"""Makes the reader's line finder: RapidOCR's, with a lighter neck, in int8.

    python -m captioner.training.finder PHOTOS captioner/reading/finder.onnx

PHOTOS is a captioned set. Its training photos, and print drawn on them, are what it learns from.
"""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import click
import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch.nn import functional

from captioner.graph import onnxruntime, session_options
from captioner.picture import Picture
from captioner.reading.ocr import finder_feed, rapidocr_model
from captioner.training.augment import head_worn
from captioner.training.corpus import CorpusSettings, read_corpus
from captioner.training.datasets import Photo
from captioner.training.finder_neck import with_light_neck
from captioner.training.printed import BLACK, BOLD, KINDS, PLAIN, SERIF, WHOLE, Face
from captioner.training.quantise import int8_convolutions, scratch_file

VIEWS, RANGE_VIEWS, SIDE, EPOCHS = 8000, 96, 256, 12
DEAD = 1e-4  # a channel whose weights are all smaller than this


def light_finder(views: Sequence[Picture], epochs: int = EPOCHS) -> bytes:
    model = _simplified(onnx.load(rapidocr_model("det")))
    _drop_dead_channels(model.graph)
    model = with_light_neck(model, map(finder_feed, views), epochs)
    feeds, spared = map(finder_feed, views[:RANGE_VIEWS]), _delicate(model.graph)
    return int8_convolutions(model.SerializeToString(), feeds, spared, clip_peaks=False)


def _simplified(model: onnx.ModelProto) -> onnx.ModelProto:
    """With biases folded into their convolutions, and each GELU as one operation."""
    options = session_options()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    with scratch_file() as file:
        options.optimized_model_filepath = str(file)
        onnxruntime.InferenceSession(
            onnx.version_converter.convert_version(model, 17).SerializeToString(),
            options,
            disabled_optimizers=["ConvActivationFusion"],  # the quantiser would skip those
        )
        return onnx.load(file)


def _drop_dead_channels(graph: onnx.GraphProto) -> None:
    """Between two pointwise convolutions. Most in the last stage give a constant."""
    stored = {each.name: each for each in graph.initializer}
    readers = {node.input[0]: node for node in graph.node}
    for first in graph.node:
        if (gelu := readers.get(first.output[0])) and gelu.op_type == "FastGelu":
            tensors = [stored[name] for name in first.input[1:] + readers[gelu.output[0]].input[1:]]
            spread, shift, gather, bias = map(numpy_helper.to_array, tensors)
            live = np.abs(spread).max((1, 2, 3)) > DEAD
            constants = functional.gelu(torch.tensor(shift[~live])).numpy()
            bias = bias + gather[:, ~live, 0, 0] @ constants
            arrays = spread[live], shift[live], gather[:, live], bias
            for tensor, array in zip(tensors, arrays, strict=True):
                tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))
    for flow in graph.value_info:
        flow.type.tensor_type.ClearField("shape")


def _delicate(graph: onnx.GraphProto) -> list[str]:
    """Convolutions that int8 would spoil and hardly speed: gates, and small depthwise ones."""
    shapes = {weights.name: list(weights.dims) for weights in graph.initializer}
    pooled, names = set[str](), []
    for node in graph.node:
        if node.op_type in ("ReduceMean", "GlobalAveragePool") or (
            node.op_type in ("Conv", "Relu") and node.input[0] in pooled
        ):
            pooled.add(node.output[0])
        if node.output[0] in pooled or (
            node.op_type == "Conv" and shapes[node.input[1]][1:] == [1, 3, 3]
        ):
            names.append(node.name)
    return names


def _view(photos: Sequence[Photo], rng: np.random.Generator) -> Picture:
    """Of drawn print, of close columns, or of four photos with lines of text across them."""
    face, kind = Face(photos, rng, 1), rng.random()
    if kind < 0.25:
        KINDS[rng.integers(len(KINDS))].draw(face)
    elif kind < 0.4:
        face.fill(WHOLE, face.colour(150, 255, 40))
        size, gutter = 11 * 4 ** rng.random(), rng.uniform(0.01, 0.06)
        for left, right in ((0.03, 0.5 - gutter), (0.5 + gutter, 0.97)):
            face.text((left, 0.05, right, 0.95), size, BLACK, PLAIN + SERIF, gaps=rng.random())
    else:
        for left, top in product((0, 0.5), repeat=2):
            face.picture((left, top, left + 0.5, top + 0.5))
        for _ in range(rng.integers(-2, 7)):
            line, size = face.within(WHOLE, 0.2, 0.8), 10 * 8 ** rng.random()
            face.text((*line[:3], 0), size, face.colour(), BOLD + PLAIN + SERIF)
    view, frame = head_worn(np.asarray(face.image), SIDE, rng)
    return view[:, ::-1] if np.linalg.det(frame[:, :2]) < 0 else view  # never mirrored


@click.command(help=__doc__)
@click.argument("photos", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
def main(photos: Path, out: Path) -> None:
    corpus, rng = read_corpus([photos], CorpusSettings()), np.random.default_rng(0)
    training = [corpus.photos[row] for row in corpus.rows("train")]
    out.write_bytes(light_finder([_view(training, rng) for _ in range(VIEWS)]))


if __name__ == "__main__":
    main()
