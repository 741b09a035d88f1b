"""Makes the int8 copy of RapidOCR's line finder that the reader uses.

    python -m captioner.training.finder PHOTOS captioner/reading/finder.onnx

PHOTOS is a captioned set. Drawn print, staged on its training photos, sets the ranges.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch.nn import functional

from captioner.graph import onnxruntime, session_options
from captioner.picture import Picture, read_picture
from captioner.reading.ocr import finder_feed, rapidocr_model
from captioner.training.corpus import CorpusSettings, read_corpus
from captioner.training.quantise import int8_convolutions

RANGE_PHOTOS = 96
DEAD = 1e-4  # a channel whose weights are all smaller than this


def int8_finder(samples: Sequence[Picture]) -> bytes:
    model = _simplified(onnx.load(rapidocr_model("det")))
    _drop_dead_channels(model.graph)
    feeds, spared = map(finder_feed, samples), _delicate(model.graph)
    return int8_convolutions(model.SerializeToString(), feeds, spared, clip_peaks=False)


def _simplified(model: onnx.ModelProto) -> onnx.ModelProto:
    """With biases folded into their convolutions, and each GELU as one operation."""
    options = session_options()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    with tempfile.TemporaryDirectory() as scratch:
        options.optimized_model_filepath = f"{scratch}/finder.onnx"
        onnxruntime.InferenceSession(
            onnx.version_converter.convert_version(model, 17).SerializeToString(),
            options,
            disabled_optimizers=["ConvActivationFusion"],  # the quantiser would skip those
        )
        return onnx.load(options.optimized_model_filepath)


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


@click.command(help=__doc__)
@click.argument("photos", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
def main(photos: Path, out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        corpus = read_corpus([photos], CorpusSettings()).with_drawn(RANGE_PHOTOS, Path(scratch))
        samples = [read_picture(photo.path) for photo in corpus.photos[-RANGE_PHOTOS:]]
    out.write_bytes(int8_finder(samples))


if __name__ == "__main__":
    main()
