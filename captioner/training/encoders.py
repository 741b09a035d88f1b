"""The two encoders. Each turns pixels into regions: the whole picture first, then a square grid."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from captioner.training.winograd import convolve

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Encoder(nn.Module, ABC):
    """A stem, a row of blocks with one prunable layer each, and a head."""

    kind: ClassVar[str]
    full_widths: ClassVar[tuple[int, ...]]
    map_axis: ClassVar[int]  # the axis along which a block's feature maps lie
    blocks: nn.ModuleList

    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side

    def forward(self, pixels: Tensor) -> Tensor:
        """(photos, side, side, 3) RGB bytes -> (photos, regions, channels)."""
        return self.finish(self.stem(pixels), 0)

    def stem(self, pixels: Tensor) -> Tensor:
        mean = torch.tensor(IMAGENET_MEAN, device=pixels.device) * 255
        scale = 1 / (torch.tensor(IMAGENET_DEVIATION, device=pixels.device) * 255)
        return ((pixels.float() - mean) * scale).permute(0, 3, 1, 2)

    def finish(self, flow: Tensor, first_block: int) -> Tensor:
        """The regions, given what flows into one block."""
        for block in list(self.blocks)[first_block:]:
            flow = block(flow)
        return self.head(flow)

    @abstractmethod
    def head(self, flow: Tensor) -> Tensor: ...

    @abstractmethod
    def layer(self, block: int) -> nn.Conv2d | nn.Linear:
        """The layer whose outputs are a block's feature maps."""

    @abstractmethod
    def activation(self, block: int) -> nn.Module:
        """The module that gives out those maps after their non-linearity."""

    @abstractmethod
    def multiply_adds(self, widths: Sequence[int]) -> int: ...

    @property
    @abstractmethod
    def channels(self) -> int: ...

    @property
    def widths(self) -> list[int]:
        return [len(self.layer(block).weight) for block in range(len(self.blocks))]


class VggBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, pooled: bool) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, padding=1)
        self.norm: nn.Module = nn.Identity()  # batch normalisation, only while recovering
        self.pool = nn.MaxPool2d(2) if pooled else nn.Identity()
        self.relu = nn.ReLU(inplace=True)

    def forward(self, flow: Tensor) -> Tensor:
        return self.after_conv(convolve(self.conv, flow) if self.training else self.conv(flow))

    def after_conv(self, sums: Tensor) -> Tensor:
        return self.pool(self.relu(self.norm(sums)))


class Vgg(Encoder):
    """VGG16's thirteen convolutions, at any widths."""

    kind = "vgg16"
    full_widths = (64, 64, 128, 128, 256, 256, 256, 512, 512, 512, 512, 512, 512)
    map_axis = 1
    POOLED = (1, 3, 6, 9)
    TORCHVISION_INDICES = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)

    def __init__(self, side: int, widths: Sequence[int] = full_widths) -> None:
        super().__init__(side)
        self.blocks = nn.ModuleList(
            VggBlock(inputs, outputs, block in self.POOLED)
            for block, (inputs, outputs) in enumerate(zip((3, *widths), widths, strict=False))
        )
        for block in range(len(widths)):
            nn.init.kaiming_normal_(self.layer(block).weight)
        self.to(memory_format=torch.channels_last)

    @classmethod
    def pretrained(cls, side: int, weights: str) -> "Vgg":
        encoder, tensors = cls(side), load_file(_weights_file(weights))
        for block, index in enumerate(cls.TORCHVISION_INDICES):
            layer = {name: tensors[f"features.{index}.{name}"] for name in ("weight", "bias")}
            encoder.layer(block).load_state_dict(layer)
        return encoder

    def head(self, flow: Tensor) -> Tensor:
        grid = flow.flatten(2).transpose(1, 2)
        return torch.cat([grid.mean(1, keepdim=True), grid], 1)

    def layer(self, block: int) -> nn.Conv2d:
        return self.get_submodule(f"blocks.{block}.conv")  # type: ignore[return-value]

    def activation(self, block: int) -> nn.Module:
        return self.get_submodule(f"blocks.{block}.relu")

    def positions(self) -> list[int]:
        """How many places each convolution is applied at."""
        halvings = (sum(pooled < block for pooled in self.POOLED) for block in range(13))
        return [(self.side >> count) ** 2 for count in halvings]

    def multiply_adds(self, widths: Sequence[int]) -> int:
        layers = zip(self.positions(), (3, *widths), widths, strict=False)
        return sum(9 * positions * inputs * outputs for positions, inputs, outputs in layers)

    @property
    def channels(self) -> int:
        return self.widths[-1]


class Dino(Encoder):
    """DINOv2-small. Its feature maps are the hidden channels of each block's MLP."""

    kind = "dinov2"
    full_widths = (1536,) * 12
    map_axis = 2
    ARCHITECTURE, PATCH, WIDTH = "vit_small_patch14_dinov2", 14, 384

    def __init__(self, side: int, widths: Sequence[int] = full_widths) -> None:
        super().__init__(side)
        self.vit = timm.create_model(
            self.ARCHITECTURE, img_size=side, depth=len(widths), init_values=1
        )
        for block, width in zip(self.blocks, widths, strict=True):
            block.set_submodule("mlp.fc1", nn.Linear(self.WIDTH, width))
            block.set_submodule("mlp.fc2", nn.Linear(width, self.WIDTH))

    @classmethod
    def pretrained(cls, side: int, weights: str) -> "Dino":
        encoder, tensors = cls(side), load_file(_weights_file(weights))
        grid = [side // cls.PATCH] * 2
        tensors["pos_embed"] = timm.layers.resample_abs_pos_embed(tensors["pos_embed"], grid)
        encoder.vit.load_state_dict(tensors)
        return encoder

    @property
    def blocks(self) -> nn.ModuleList:  # type: ignore[override]
        return self.vit.get_submodule("blocks")  # type: ignore[return-value]

    def stem(self, pixels: Tensor) -> Tensor:
        patches = self.vit.get_submodule("patch_embed")(super().stem(pixels))
        whole = self.vit.get_parameter("cls_token").expand(patches.shape[0], -1, -1)
        return torch.cat([whole, patches], 1) + self.vit.get_parameter("pos_embed")

    def head(self, flow: Tensor) -> Tensor:
        return self.vit.get_submodule("norm")(flow)

    def layer(self, block: int) -> nn.Linear:
        return self.blocks[block].get_submodule("mlp.fc1")  # type: ignore[return-value]

    def activation(self, block: int) -> nn.Module:
        return self.blocks[block].get_submodule("mlp.act")

    def multiply_adds(self, widths: Sequence[int]) -> int:
        tokens = (self.side // self.PATCH) ** 2 + 1
        attention = 4 * self.WIDTH + 2 * tokens
        per_token = 3 * self.PATCH**2 + sum(attention + 2 * width for width in widths)
        return tokens * self.WIDTH * per_token

    @property
    def channels(self) -> int:
        return self.WIDTH


ENCODERS: dict[str, type[Vgg] | type[Dino]] = {Vgg.kind: Vgg, Dino.kind: Dino}


def _weights_file(weights: str) -> str:
    """A safetensors file that the user names, or a model's name on the Hugging Face hub."""
    return weights if Path(weights).is_file() else hf_hub_download(weights, "model.safetensors")
