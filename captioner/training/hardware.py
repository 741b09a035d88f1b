"""Where training runs, and at what precision."""

import torch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
NATIVE_BFLOAT16 = (
    torch.cuda.is_bf16_supported(including_emulation=False)
    if DEVICE.type == "cuda"
    else torch.cpu._is_avx512_bf16_supported()
)


def mixed_precision() -> torch.autocast:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=NATIVE_BFLOAT16)
