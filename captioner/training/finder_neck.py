"""A cheaper stand-in for the finder's neck at its finest scale, which is a quarter of its time.

The original is linear there, apart from its gates, so a narrow copy learns it in minutes.
"""

from collections.abc import Iterable, Sequence

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from captioner.graph import Feed, open_graph
from captioner.training import workers
from captioner.training.quantise import trace

# Names in RapidOCR's graph: features at a quarter of the picture's size, at an eighth, and the
# neck's own results at an eighth, a sixteenth and a thirty-second. Then what they are mixed into.
TAPS, MIXED = ("Add.33", "Add.181", "Add.207", "Add.199", "Add.191"), "Add.217"
WIDTH, BATCH, RATE = 24, 16, 0.02
LEAST_LOGIT = -6  # faint ink counts down to about here


class Neck(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(*_normed(48, 32, 1))
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(48, 32, 1), nn.Hardsigmoid())
        self.middle = nn.Sequential(*_normed(96, 32, 1), nn.Upsample(scale_factor=2))
        self.spread = nn.Sequential(*_normed(32, 32, 7, groups=32), *_normed(32, WIDTH, 1))
        self.coarse = nn.Sequential(*_normed(72, WIDTH, 3), nn.Upsample(scale_factor=2))
        self.smooth = nn.Conv2d(WIDTH, WIDTH, 3, padding=1, groups=WIDTH)
        nn.init.dirac_(self.smooth.weight, WIDTH)

    def forward(self, fine: Tensor, middle: Tensor, *results: Tensor) -> Tensor:
        near = self.spread(self.fine(fine) * self.gate(fine) + self.middle(middle))
        far = [
            functional.interpolate(each, scale_factor=2**i) if i else each
            for i, each in enumerate(results)
        ]
        return self.smooth(near + self.coarse(torch.cat(far, 1)))


def with_light_neck(model: onnx.ModelProto, feeds: Iterable[Feed], epochs: int) -> onnx.ModelProto:
    torch.manual_seed(0)
    tapped = open_graph(_cut(model, ["x"], [*TAPS, MIXED]).SerializeToString())
    examples = [[torch.tensor(each).half() for each in tapped.run(None, feed)] for feed in feeds]
    neck = _taught(examples, _Head(model), epochs)
    inputs = {name: each.float() for name, each in zip(TAPS, examples[0], strict=False)}
    light = onnx.load_from_string(trace(neck, inputs, [MIXED], opset=17))
    light = onnx.compose.add_prefix(light, "neck", rename_inputs=False, rename_outputs=False)
    place = next(i for i, node in enumerate(model.graph.node) if MIXED in node.output)
    nodes = [*model.graph.node[:place], *light.graph.node, *model.graph.node[place + 1 :]]
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    model.graph.initializer.extend(light.graph.initializer)
    return _cut(model, ["x"], [model.graph.output[0].name])


class _Head:
    """The original's last layers, from `MIXED` to the logit of ink."""

    def __init__(self, model: onnx.ModelProto) -> None:
        tail = _cut(model, [MIXED], [model.graph.output[0].name]).graph
        stored = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in tail.initializer}
        self._weights = [stored[node.input[1]] for node in tail.node if len(node.input) == 2]

    def __call__(self, flow: Tensor) -> Tensor:
        for weight, bias in zip(self._weights[::2], self._weights[1::2], strict=True):
            flow = functional.conv_transpose2d(flow.relu(), weight, bias.flatten(), stride=2)
        return flow


def _taught(examples: Sequence[Sequence[Tensor]], head: _Head, epochs: int) -> Neck:
    neck = Neck().to(memory_format=torch.channels_last)
    batches = [rows for _ in range(epochs) for rows in torch.randperm(len(examples)).split(BATCH)]
    optimiser = torch.optim.Adam(neck.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, len(batches), pct_start=0.1)
    for rows in workers.progress(batches, "teaching the neck", len(batches)):
        columns = zip(*(examples[row] for row in rows), strict=True)
        *taps, mixed = (
            torch.cat(each).float().contiguous(memory_format=torch.channels_last)
            for each in columns
        )
        ours, theirs = head(own := neck(*taps)), head(mixed)
        loss = functional.binary_cross_entropy_with_logits(ours, theirs.sigmoid())
        loss += 0.01 * functional.mse_loss(_faint(ours), _faint(theirs))
        loss += 0.01 * functional.mse_loss(own, mixed) / mixed.var()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return neck


def _faint(logits: Tensor) -> Tensor:
    return functional.softplus(logits - LEAST_LOGIT) - functional.softplus(logits)


def _normed(inputs: int, outputs: int, side: int, groups: int = 1) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, side, padding=side // 2, groups=groups, bias=False)
    return [convolution, nn.BatchNorm2d(outputs)]


def _cut(model: onnx.ModelProto, inputs: list[str], outputs: list[str]) -> onnx.ModelProto:
    return onnx.utils.Extractor(model).extract_model(inputs, outputs)
