"""DINOv2 in operations that give the same bits on every processor.

onnxruntime picks its kernels for GELU, softmax, layer normalisation and float products by the
processor, and they differ in the last bit. Twelve blocks of int8 rounding turn that bit into
another caption for a third of photos. These stand-ins differ from the originals by less than that
rounding does, and are faster without AVX.
"""

from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional

from captioner.training.encoders import Dino

# Whole numbers this small multiply and add without rounding, in any order.
QKV_STEPS, ATTENTION_STEPS = 64, 512
# A least-squares fit of the normal distribution's integral, which puts GELU within 0.002.
SQUARE_SCALE, SLOPE, TERMS = 0.09218, 0.39558, (0.29958, 0.71747, 1.27333, 1.6799)


def exact(encoder: Dino) -> Dino:
    copy = deepcopy(encoder)
    vit = copy.vit
    vit.set_submodule("patch_embed", _Patches(vit.get_submodule("patch_embed.proj")))
    for name, module in list(vit.named_modules()):
        if isinstance(module, nn.LayerNorm):
            vit.set_submodule(name, _Norm(module))
    for block in copy.blocks:
        block.set_submodule("attn", _Attention(block.get_submodule("attn")))
        block.set_submodule("mlp.act", _Gelu())
    return copy


class _Ramp(torch.autograd.Function):
    """`slope * x + offset`, clipped to between 0 and 1, as one ONNX operation."""

    @staticmethod
    def forward(_: object, x: Tensor, slope: float, offset: float) -> Tensor:
        return (slope * x + offset).clamp(0, 1)

    @staticmethod
    def symbolic(graph: torch.Graph, x: torch.Value, slope: float, offset: float) -> torch.Value:
        return graph.op("HardSigmoid", x, alpha_f=slope, beta_f=offset).setType(x.type())  # type: ignore[attr-defined]


class _Gelu(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        square = _Ramp.apply(x * x, SQUARE_SCALE, 0.0)
        series = _Ramp.apply(square, -TERMS[0], 1.0)
        for term in TERMS[1:]:
            series = _Ramp.apply(series * square, -term, 1.0)
        return _Ramp.apply(series * x, SLOPE, 0.5) * x


class _Norm(nn.Module):
    def __init__(self, norm: nn.LayerNorm) -> None:
        super().__init__()
        self.norm = norm

    def forward(self, x: Tensor) -> Tensor:
        share = 1 / Dino.WIDTH  # onnxruntime would fuse means back into its own kernel
        x = x - x.sum(-1, keepdim=True) * share
        scale = ((x * x).sum(-1, keepdim=True) * share + self.norm.eps).rsqrt()
        return x * scale * self.norm.weight + self.norm.bias


class _Patches(nn.Module):
    """The first convolution as a matrix product, which is then quantised like the others."""

    def __init__(self, conv: nn.Module) -> None:
        super().__init__()
        self.linear = nn.Linear(3 * Dino.PATCH**2, Dino.WIDTH)
        weight = conv.get_parameter("weight").permute(0, 2, 3, 1).flatten(1)
        self.linear.load_state_dict({"weight": weight, "bias": conv.bias})

    def forward(self, pixels: Tensor) -> Tensor:
        across = int(pixels.shape[-1]) // Dino.PATCH
        grid = pixels.permute(0, 2, 3, 1).reshape(across, Dino.PATCH, across, -1)
        return self.linear(grid.transpose(1, 2).reshape(1, across**2, -1))


class _Attention(nn.Module):
    HEADS, HEAD_WIDTH = 6, 64

    def __init__(self, attention: nn.Module) -> None:
        super().__init__()
        self.qkv, self.proj = attention.get_submodule("qkv"), attention.get_submodule("proj")
        with torch.no_grad():
            for parameter in self.qkv.parameters():
                parameter.mul_(QKV_STEPS)
            self.proj.get_parameter("weight").div_(QKV_STEPS)

    def forward(self, x: Tensor, **_: object) -> Tensor:
        parts = self.qkv(x).round().reshape(-1, 3 * self.HEADS, self.HEAD_WIDTH).transpose(0, 1)
        queries, keys, values = parts.split(self.HEADS)
        scores = queries @ keys.transpose(1, 2)
        scores = (scores - scores.amax(-1, keepdim=True)) * (self.HEAD_WIDTH**-0.5 / QKV_STEPS**2)
        weights = ((functional.elu(scores) + 1) * ATTENTION_STEPS).round()  # ELU + 1 is exp here
        mixed = weights @ values / weights.sum(-1, keepdim=True)
        return self.proj(mixed.transpose(0, 1).reshape(1, -1, Dino.WIDTH))
