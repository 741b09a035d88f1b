"""VGG16 has no batch normalisation. It recovers faster with it, so it borrows it for a while."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from captioner.training.encoders import Encoder, VggBlock


@contextmanager
def batch_normalised(encoder: Encoder, pixels: Tensor) -> Iterator[None]:
    """Changes the regions only by a common factor, which the decoder ignores."""
    blocks = [block for block in encoder.blocks if isinstance(block, VggBlock)]
    with torch.no_grad():
        flow, scales = encoder.stem(pixels), torch.ones(3, device=pixels.device)
        for block in blocks:
            block.conv.weight *= scales[:, None, None]
            scales = _add_norm(block, flow, last=block is blocks[-1])
            flow = block(flow)
    yield
    for block in blocks:
        if isinstance(block.norm, nn.BatchNorm2d):
            block.conv = nn.utils.fuse_conv_bn_eval(block.conv.eval(), block.norm.eval())
            block.norm = nn.Identity()
    encoder.to(memory_format=torch.channels_last)


def _add_norm(block: VggBlock, flow: Tensor, last: bool) -> Tensor:
    """Gives filters unit length and maps unit spread, so that one learning rate suits every layer.

    Returns what each map was divided by.
    """
    conv = block.conv
    variance, mean = torch.var_mean(conv(flow), (0, 2, 3))
    lengths = conv.weight.flatten(1).norm(dim=1).clamp(min=1e-8)
    norm = nn.BatchNorm2d(len(mean), device=mean.device).eval()
    spread = (variance + norm.eps * lengths**2).sqrt()
    scales = spread.mean().expand_as(spread) if last else spread
    state = {
        "running_mean": (mean - conv.get_parameter("bias")) / lengths,
        "running_var": variance / lengths**2,
        "weight": spread / scales,
        "bias": mean / scales,
    }
    norm.load_state_dict(norm.state_dict() | state)
    conv.weight /= lengths[:, None, None, None]
    conv.bias = None
    block.norm = norm
    return scales
