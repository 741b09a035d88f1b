"""Measures what an int8 convolution costs beyond its multiply-adds, for a recipe's `[prune.cost]`.

benchmarks/no-avx python benchmarks/layer_cost.py
"""

import time

import numpy as np

from captioner.graph import open_graph
from captioner.training.encoders import Vgg
from captioner.training.quantise import encoder_graph
from pruning.cost import work

SIDE, NETWORKS, RUNS = 128, 24, 15


def fastest_ms(encoder: Vgg, pixels: np.ndarray) -> float:
    graph, times = open_graph(encoder_graph(encoder, [pixels]), threads=1), []
    for _ in range(RUNS):
        start = time.thread_time()
        graph.run(None, {"pixels": pixels[None]})
        times.append(time.thread_time() - start)
    return 1000 * min(times)


def main() -> None:
    rng = np.random.default_rng(0)
    pixels = rng.integers(256, size=(SIDE, SIDE, 3), dtype=np.uint8)
    amounts, times_ms = [], []
    for _ in range(NETWORKS):
        widths = [8 * int(rng.integers(1, full // 16 + 1)) for full in Vgg.full_widths]
        encoder = Vgg(SIDE, widths)
        amounts.append(work(encoder, widths))
        times_ms.append(fastest_ms(encoder, pixels))
    prices, *_ = np.linalg.lstsq(np.array(amounts, float), times_ms)
    error = np.abs(np.array(amounts) @ prices / times_ms - 1).mean()
    print(f"per_input = {prices[1] / prices[0]:.0f}\nper_output = {prices[2] / prices[0]:.0f}")
    print(f"# {prices[0] * 1e9:.1f} ms a billion on one thread; mean error of the fit {error:.1%}")


if __name__ == "__main__":
    main()
