"""How often the SSE, AVX2 and this processor's own kernels give the same answer.

    python benchmarks/agreement.py PHOTO...

Exact integer kernels leave only rounding in the float operations between them, which can tip a
near tie. Saturating kernels would instead move the confidence of most photos.
"""

import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

NO_AVX = str(Path(__file__).with_name("no-avx"))
KERNELS = {"SSE": [NO_AVX], "AVX2": ["env", "KEEP_AVX2=1", NO_AVX]}


def answers(prefix: list[str], look: str, photos: list[str]) -> list[dict[str, Any]]:
    command = [
        sys.executable,
        "-m",
        "device_app",
        "describe",
        "--json",
        "--quick",
        "--look",
        look,
        *photos,
    ]
    return list(map(json.loads, subprocess.check_output([*prefix, *command]).splitlines()))


def main(photos: list[str]) -> None:
    for look in ("glance", "close"):
        native = answers([], look, photos)
        for name, prefix in KERNELS.items():
            pairs = list(zip(native, answers(prefix, look, photos), strict=True))
            shares = (
                f"same {field} {statistics.fmean(a[field] == b[field] for a, b in pairs):.1%}"
                for field in ("caption", "spoken", "verdict")
            )
            moved = statistics.median(abs(a["confidence"] - b["confidence"]) for a, b in pairs)
            print(f"{look} with {name}: {', '.join(shares)}, median move in confidence {moved:.4f}")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
