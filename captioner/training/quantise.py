"""Torch modules to ONNX graphs, in floating point or int8."""

import io
import logging
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from captioner.graph import Feed  # turns telemetry off before onnxruntime loads

# isort: split
from onnxruntime import quantization

from captioner.picture import Picture
from captioner.training.encoders import Dino, Encoder, Vgg
from captioner.training.exact import exact

# Seven-bit weights: eight-bit ones saturate in the AVX2 kernels, and would change the captions.
WEIGHTS = {"per_channel": True, "reduce_range": True, "weight_type": quantization.QuantType.QInt8}


def trace(
    module: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    batched: Sequence[str] = (),
    opset: int = 20,
) -> bytes:
    """The floating-point graph of a module. The first axis of each `batched` name may vary."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: {0: "batch"} for name in batched},
            opset_version=opset,
            dynamo=False,  # the newer exporter is slow, and writes source paths into the graph
        )
    return file.getvalue()


def encoder_graph(encoder: Encoder, samples: Sequence[Picture], int8: bool = True) -> bytes:
    """Pixels to regions. `samples`, at the encoder's size, set the int8 activation ranges."""
    if int8 and isinstance(encoder, Dino):
        encoder = exact(encoder)
    graph = trace(encoder, {"pixels": torch.tensor(samples[0][None])}, ["regions"])
    if not int8:
        return graph
    if isinstance(encoder, Vgg):
        return int8_convolutions(graph, ({"pixels": sample[None]} for sample in samples))
    return int8_products(graph)


def int8_convolutions(
    graph: bytes, feeds: Iterator[Feed], spared: Sequence[str] = (), clip_peaks: bool = True
) -> bytes:
    """Static quantisation, of all but the `spared` nodes: dynamic convolutions are slow."""
    with scratch_file() as file:
        quantization.quantize_static(
            onnx.load_from_string(graph),
            file,
            _Samples(feeds),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "MaxPool"],
            nodes_to_exclude=list(spared),
            activation_type=quantization.QuantType.QUInt8,
            extra_options={
                "CalibMovingAverage": clip_peaks,
                "CalibMovingAverageConstant": 0.05,
                "DefaultTensorType": onnx.TensorProto.FLOAT,
            },
            **WEIGHTS,
        )
        return file.read_bytes()


def int8_products(graph: bytes) -> bytes:
    """Dynamic quantisation of matrix products and word embeddings."""
    with scratch_file() as file:
        model = onnx.load_from_string(graph)
        quantization.quantize_dynamic(model, file, ["MatMul", "Gemm", "Gather"], **WEIGHTS)
        return file.read_bytes()


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, feeds: Iterator[Feed]) -> None:
        self._feeds = feeds

    def get_next(self) -> Feed | None:
        return next(self._feeds, None)


@contextmanager
def scratch_file() -> Iterator[Path]:
    logging.disable(logging.WARNING)  # the quantiser gives advice through the root logger
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder, "graph.onnx")
    finally:
        logging.disable(logging.NOTSET)
